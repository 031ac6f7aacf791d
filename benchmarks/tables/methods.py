"""Each method takes training rows, their labels and test rows, and gives test probabilities."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegressionCV
from sklearn.model_selection import GridSearchCV, ParameterSampler, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from svmlib import AutoKernelClassifier, KernelLogisticRegressionCV
from svmlib._fitting.learning.terms import Rough, Smooth

Predictor = Callable[[pd.DataFrame, np.ndarray, pd.DataFrame], np.ndarray]

_MOST_TREES, _LEARNING_RATE = 3000, 0.05
_LIGHTGBM_SETTINGS = {
    "colsample_bytree": [0.3, 0.5, 0.8, 1],
    "extra_trees": [False, True],
    "min_child_samples": [2, 5, 10, 20, 40],
    "num_leaves": [3, 6, 12, 24, 48],
    "reg_lambda": [0.01, 1, 5],
    "subsample": [0.7, 1],
}


def auto(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame, **changes: Any) -> np.ndarray:
    """``changes`` are arguments of the estimator, or parts of its method of learning."""
    model = AutoKernelClassifier()
    model.set_params(**{name: changes.pop(name) for name in model.get_params().keys() & changes})
    model._method = model._method._replace(**changes)
    return model.fit(X, y).predict_proba(test)


def lightgbm(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """The best of twelve random settings by five folds. Its five models are averaged."""
    X, test = _with_categories(X, test)
    boosted = partial(_boosted, patience=50, n_estimators=_MOST_TREES, learning_rate=_LEARNING_RATE)
    candidates = (
        [boosted(*fold, subsample_freq=1, **settings) for fold in _folds(X, y)]
        for settings in ParameterSampler(_LIGHTGBM_SETTINGS, 12, random_state=0)
    )
    return _averaged(min(candidates, key=lambda models: sum(map(_held_out_loss, models))), test)


def lightgbm_of_two_sizes(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """A search that a wide or large table can afford: one fold chooses small or large trees."""
    X, test = _with_categories(X, test)
    boosted = partial(
        _boosted,
        patience=30,
        n_estimators=1500,
        learning_rate=0.07,
        reg_lambda=1,
        min_child_samples=10,
        colsample_bytree=0.3 if X.shape[1] > 150 else 0.8,
    )
    first, *others = _folds(X, y)
    best = min((boosted(*first, num_leaves=leaves) for leaves in (8, 96)), key=_held_out_loss)
    return _averaged([best, *(boosted(*fold, num_leaves=best.num_leaves) for fold in others)], test)


def lightgbm_of_large_trees(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """One model, for some 100,000 rows of numbers. The first tenth stops the boosting."""
    cut = len(y) // 10
    model = _boosted(
        (X[cut:], y[cut:]),
        (X[:cut], y[:cut]),
        patience=50,
        n_estimators=_MOST_TREES,
        learning_rate=_LEARNING_RATE,
        num_leaves=127,
        reg_lambda=1,
    )
    return model.predict_proba(test)


def catboost(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """The average of five models, each stopped by the fold that it did not train on."""
    from catboost import CatBoostClassifier

    text = _text_columns(X)

    def filled(frame: pd.DataFrame) -> pd.DataFrame:  # CatBoost refuses missing text
        return frame.assign(**{name: frame[name].astype(object).fillna("?") for name in text})

    booster = partial(
        CatBoostClassifier,
        iterations=_MOST_TREES,
        learning_rate=_LEARNING_RATE,
        early_stopping_rounds=100,
        cat_features=text,
        one_hot_max_size=10,
        thread_count=1,
        verbose=0,
        allow_writing_files=False,
    )
    models = [booster().fit(*train, eval_set=held_out) for train, held_out in _folds(filled(X), y)]
    return _averaged(models, filled(test))


def klr(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """The Gaussian kernel with one width, which five folds choose together with λ."""
    gammas = [factor / X.shape[1] for factor in (0.03, 0.1, 0.3, 1, 3)]
    return _on_numbers(KernelLogisticRegressionCV(gammas=gammas, cv=5), X, y, test)


def logistic(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    return _on_numbers(LogisticRegressionCV(scoring="neg_log_loss", max_iter=500), X, y, test)


def svc(X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    """scikit-learn's Gaussian SVM with Platt scaling. Three folds choose C."""
    calibrated = CalibratedClassifierCV(SVC(), cv=3, ensemble=False)
    tuned = GridSearchCV(calibrated, {"estimator__C": [1, 10]}, cv=3, scoring="neg_log_loss")
    return _on_numbers(tuned, X, y, test)


def _on_numbers(model: Any, X: pd.DataFrame, y: np.ndarray, test: pd.DataFrame) -> np.ndarray:
    return make_pipeline(to_numbers(X), model).fit(X, y).predict_proba(test)


def to_numbers(X: pd.DataFrame) -> ColumnTransformer:
    numbers = make_pipeline(SimpleImputer(strategy="median", add_indicator=True), StandardScaler())
    text = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    return ColumnTransformer(
        [("numbers", numbers, list(X.select_dtypes("number")))], remainder=text
    )


def _boosted(train: Any, held_out: Any, /, *, patience: int, **settings: Any) -> Any:
    """LightGBM, stopped when ``patience`` rounds have not lowered the held-out loss."""
    from lightgbm import LGBMClassifier, early_stopping

    model: Any = LGBMClassifier(n_jobs=1, verbose=-1, **settings)
    stop = early_stopping(patience, verbose=False)
    return model.fit(*train, eval_set=[held_out], callbacks=[stop])


def _held_out_loss(model: Any) -> float:
    return min(model.best_score_["valid_0"].values())


def _with_categories(X: pd.DataFrame, test: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    levels = {name: pd.CategoricalDtype(X[name].dropna().unique()) for name in _text_columns(X)}
    return X.astype(levels), test.astype(levels)


def _text_columns(X: pd.DataFrame) -> list[str]:
    return list(X.select_dtypes(exclude="number"))


def _folds(X: pd.DataFrame, y: np.ndarray) -> list[list[tuple[pd.DataFrame, np.ndarray]]]:
    splits = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    return [[(X.iloc[rows], y[rows]) for rows in split] for split in splits]


def _averaged(models: list[Any], test: pd.DataFrame) -> np.ndarray:
    return np.mean([model.predict_proba(test) for model in models], axis=0)


METHODS: dict[str, Predictor] = {
    method.__name__: method for method in (auto, lightgbm, catboost, klr, logistic)
}
ABLATIONS: dict[str, Predictor] = {
    "no-rough-term": partial(auto, terms=(Smooth,)),
    "no-smooth-term": partial(auto, terms=(Rough,)),
    "no-warps": partial(auto, warp_sd=0.0),
    "evidence-only": partial(auto, held_out_share=0.0),
    "wide-scale-prior": partial(auto, scale_sd=3.0),
}
