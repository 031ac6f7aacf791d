"""Each step agrees with the model on rows unlike the sample, or is refused by name."""

from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from onnxruntime import InferenceSession
from skl2onnx.sklapi import CastTransformer
from sklearn import cluster, decomposition
from sklearn import feature_selection as selection
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsTransformer, NeighborhoodComponentsAnalysis
from sklearn.pipeline import make_pipeline, make_union
from sklearn.random_projection import GaussianRandomProjection
from sklearn.tree import DecisionTreeClassifier

from svmlib import AutoKernelClassifier, KernelLogisticRegression, PlattSVM, SoftMarginSVM
from svmlib.export import onnx_inputs, to_onnx
from svmlib.export._steps import WRITERS

pytestmark = pytest.mark.filterwarnings("ignore")

rng = np.random.default_rng(0)
y = np.arange(60) % 2
X = np.column_stack([rng.lognormal(y), rng.integers(1, 5, 60) + y, rng.uniform(1, 3, 60)])
ODD = [np.nan, np.inf, -np.inf, 0, -1, 1e-20, -40, 300]
NEW = np.vstack(
    [
        X[:12],
        *(np.full(3, value) for value in ODD),
        *(np.where(np.arange(3) == column, value, X[0]) for value in ODD for column in range(3)),
    ]
)

STEPS = [
    pre.StandardScaler(),
    pre.StandardScaler(with_mean=False),
    pre.StandardScaler(with_std=False),
    pre.RobustScaler(unit_variance=True, copy=False),
    pre.RobustScaler(with_centering=False),
    pre.RobustScaler(with_scaling=False),
    pre.MinMaxScaler(),
    pre.MinMaxScaler((-2, 3), clip=True),
    pre.MaxAbsScaler(),
    *([pre.MaxAbsScaler(clip=True)] if "clip" in pre.MaxAbsScaler().get_params() else []),
    *(pre.Normalizer(norm) for norm in ("l1", "l2", "max")),
    pre.Binarizer(threshold=2),
    pre.PowerTransformer(),
    pre.PowerTransformer(standardize=False),
    pre.PowerTransformer("box-cox"),
    pre.QuantileTransformer(n_quantiles=16),
    pre.KBinsDiscretizer(),
    pre.KBinsDiscretizer([2, 4, 8], encode="ordinal", strategy="uniform", dtype=np.float32),
    pre.PolynomialFeatures((2, 3), interaction_only=True),
    *(pre.FunctionTransformer(f) for f in (np.abs, np.log, np.log1p, np.sqrt)),
    make_pipeline(pre.MinMaxScaler(), pre.FunctionTransformer(np.exp), pre.MinMaxScaler(clip=True)),
    pre.FunctionTransformer(validate=True),
    CastTransformer(),
    CastTransformer(dtype=np.float64),
    TfidfTransformer(),
    TfidfTransformer(norm="l1", use_idf=False, sublinear_tf=True),
    decomposition.PCA(1, whiten=True),
    decomposition.IncrementalPCA(2),
    decomposition.TruncatedSVD(2),
    *(decomposition.KernelPCA(2, kernel=k) for k in ("linear", "rbf", "poly", "cosine")),
    decomposition.KernelPCA(2, kernel="sigmoid", gamma=0.05),
    GaussianRandomProjection(2, random_state=0),
    NeighborhoodComponentsAnalysis(max_iter=2),
    cluster.KMeans(3, random_state=0),
    cluster.MiniBatchKMeans(3, random_state=0),
    selection.SelectKBest(k=1),
    selection.SelectPercentile(percentile=50),
    selection.SelectFdr(),
    selection.SelectFpr(),
    selection.SelectFwe(),
    selection.GenericUnivariateSelect(mode="k_best", param=2),
    selection.VarianceThreshold(0.5),
    selection.RFE(LogisticRegression()),
    selection.RFECV(LogisticRegression(), cv=2),
    selection.SelectFromModel(DecisionTreeClassifier(random_state=0)),
    selection.SequentialFeatureSelector(LogisticRegression(), cv=2),
    make_union(selection.SelectKBest(k=0), "passthrough"),
    SimpleImputer(),
    SimpleImputer(missing_values=0, strategy="most_frequent"),
    SimpleImputer(strategy="constant", fill_value=np.nan, keep_empty_features=True),
    *(
        make_column_transformer((encoder, [1]), remainder="passthrough", sparse_threshold=0)
        for encoder in (
            pre.OneHotEncoder(drop="first"),
            pre.OneHotEncoder(handle_unknown="ignore"),
            pre.OrdinalEncoder(),
            pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan),
            pre.TargetEncoder(),
        )
    ),
    make_pipeline(pre.StandardScaler(), pre.PolynomialFeatures(3), pre.KBinsDiscretizer(7)),
    make_pipeline(pre.MinMaxScaler(), pre.QuantileTransformer(n_quantiles=60)),
]


def name(step):
    return " ".join(repr(step).split())


def answers(model, rows):
    """NaN for each row that the model refuses."""
    method = getattr(model, "predict_proba", None) or model.decision_function
    result = np.full((len(rows), *method(rows[:1].copy()).shape[1:]), np.nan)
    for index in range(len(rows)):
        with suppress(ValueError):
            result[index] = method(rows[index : index + 1].copy())[0]
    return result


def assert_same(model, rows, atol=1e-8):
    """The sample is the first row."""
    exported = to_onnx(model, rows[:1].copy())
    inputs = {"X": rows} if isinstance(rows, np.ndarray) else onnx_inputs(exported, rows)
    _, found = InferenceSession(exported.SerializeToString()).run(None, inputs)
    assert_allclose(found, answers(model, rows), rtol=0, atol=atol)


@pytest.mark.parametrize("step", STEPS, ids=name)
@pytest.mark.parametrize(("dtype", "atol"), [(np.float64, 1e-7), (np.float32, 1e-5)])
def test_rows_unlike_the_sample(step, dtype, atol):
    # The imputer accepts a NaN that the step gives, so only a true refusal reaches the output.
    model = make_pipeline(clone(step), SimpleImputer(), KernelLogisticRegression())
    assert_same(model.fit(X.astype(dtype), y), NEW.astype(dtype), atol)


def test_every_exported_step_is_tried():
    assert set(WRITERS) <= set(map(type, STEPS))


@pytest.mark.parametrize("estimator", [AutoKernelClassifier, PlattSVM, SoftMarginSVM])
@pytest.mark.parametrize(
    "step", ["passthrough", pre.PowerTransformer(), pre.Binarizer(threshold=2)], ids=name
)
def test_missing_infinite_and_huge_numbers_before_each_kind_of_estimator(step, estimator):
    model = clone(make_pipeline(step, estimator())).fit(X, y)
    assert_same(model, np.vstack([NEW, [1, 1, 1e120]]))


def test_a_number_too_large_for_the_type_of_the_bins():
    model = make_pipeline(pre.KBinsDiscretizer(dtype=np.float32), PlattSVM()).fit(X, y)
    assert_same(model, np.array([X[0], [1, 1, 1e60]]))


@pytest.mark.parametrize("output", ["default", "pandas"])
def test_a_selector_that_gives_frames_accepts_nan_in_a_dropped_column(output):
    model = make_pipeline(selection.SelectKBest(k=1), PlattSVM()).set_output(transform=output)
    rows = pd.DataFrame(NEW[~np.isinf(NEW).any(axis=1)], columns=list("abc"))
    assert_same(model.fit(pd.DataFrame(X, columns=list("abc")), y), rows)


def text(cells):
    return pd.DataFrame({"city": cells}, dtype=object)


@pytest.mark.parametrize(
    "steps",
    [
        [pre.OrdinalEncoder(), AutoKernelClassifier()],
        [pre.OneHotEncoder(max_categories=1), SimpleImputer(add_indicator=True), PlattSVM()],
        [
            SimpleImputer(missing_values="?", strategy="most_frequent"),
            pre.OneHotEncoder(handle_unknown="ignore"),
            PlattSVM(),
        ],
    ],
    ids=name,
)
def test_refused_text_gives_nan(steps):
    model = make_pipeline(*steps).fit(text(np.array(["Lima", "Oslo"])[y]), y)
    assert_same(model, text(["Lima", "Oslo", "Atlantis", "?", np.nan]))


@pytest.mark.parametrize("last", [[pre.OneHotEncoder(), PlattSVM()], [AutoKernelClassifier()]])
def test_an_imputer_leaves_a_level_that_looks_missing(last):
    model = make_pipeline(SimpleImputer(strategy="most_frequent"), *last)
    model.fit(text(["Lima", ""] * 25 + ["Lima"] * 10), y)
    assert_same(model, text(["Lima", "", np.nan]))


class Shifted(pre.Normalizer):
    def transform(self, X):
        return super().transform(X) + np.isnan(X)


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Shifted()], "the step Shifted"),
        ([KNeighborsTransformer()], "the step KNeighborsTransformer"),
        ([make_union(pre.StandardScaler(), KNNImputer())], "the step KNNImputer"),
        ([pre.QuantileTransformer(output_distribution="normal")], "QuantileTransformer"),
        ([decomposition.KernelPCA(kernel=np.dot)], "KernelPCA"),
        ([pre.FunctionTransformer(np.abs, kw_args={"dtype": "f4"})], "FunctionTransformer"),
        *(
            ([pre.FunctionTransformer(np.log), pre.StandardScaler(), step], "after FunctionTr")
            for step in (pre.KBinsDiscretizer(), pre.QuantileTransformer(), pre.OrdinalEncoder())
        ),
    ],
    ids=name,
)
def test_other_steps_are_refused_by_name(steps, message):
    with pytest.raises(ValueError, match=message):
        to_onnx(make_pipeline(*steps, KernelLogisticRegression()).fit(X, y), X[:1])
