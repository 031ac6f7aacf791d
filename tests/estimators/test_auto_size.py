"""``AutoKernelClassifier`` keeps to its memory limit, and its work is linear in the columns."""

import tracemalloc
from copy import deepcopy
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from tqdm import tqdm

from svmlib import AutoKernelClassifier, KernelLogisticRegression, _budget, _threads
from svmlib._data.dependence import neighbours
from svmlib._fitting import progress
from svmlib._fitting.learning import importance, wide
from svmlib._fitting.learning.ascent import Method
from svmlib.learned_kernel.kernel import TableKernel


class Quick(AutoKernelClassifier):
    _method = Method(steps=2)  # further steps take no more memory


def with_labels(X, signal, n_classes=2):
    noisy = signal + np.random.default_rng(1).normal(size=len(X))
    return X, noisy.argsort().argsort() * n_classes // len(X)


def levels(n_rows):
    codes = np.random.default_rng(0).integers(100, size=(n_rows, 5))
    names = np.array([f"level {code}" for code in range(100)], object)
    return with_labels(pd.DataFrame(names[codes]), np.sin(codes).sum(axis=1))


def numbers(n_rows, n_columns=5, n_classes=2, gaps=0.0):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns))
    return with_labels(np.where(rng.random(X.shape) < gaps, np.nan, X), X[:, 0], n_classes)


def clusters(n_rows):
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_rows // 8, 6))[rng.integers(n_rows // 8, size=n_rows)]
    return with_labels(centres[:, 1:] + 0.03 * rng.normal(size=(n_rows, 5)), 9 * centres[:, 0])


def megabytes(function, *arguments):
    """The peak, apart from the input and the result."""
    tracemalloc.start()
    try:
        result = function(*arguments)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    parts = result if isinstance(result, tuple) else [result]
    return (peak - sum(getattr(part, "nbytes", 0) for part in parts)) / 2**20


@pytest.fixture(autouse=True)
def _many_threads(monkeypatch):
    monkeypatch.setattr(_threads, "_allowed_threads", lambda: 8)


@pytest.fixture(scope="module", autouse=True)
def _compiled():
    Quick().fit(*levels(100))
    Quick().fit(*numbers(100))


@pytest.mark.parametrize(
    ("table", "limit"),
    [
        pytest.param(lambda: levels(50_000), 50, id="levels"),
        pytest.param(lambda: numbers(6000, 12, gaps=0.1), 30, id="gaps"),
        pytest.param(lambda: clusters(5000), 30, id="clusters"),
        pytest.param(lambda: numbers(2700, n_classes=12), 30, id="exact-with-classes"),
        pytest.param(lambda: numbers(9000, n_classes=40), 25, id="scores-beyond-the-limit"),
    ],
)
def test_a_fit_keeps_to_the_limit(table, limit):
    assert megabytes(Quick(memory_limit=limit).fit, *table()) < 1.2 * limit


@pytest.mark.parametrize(
    ("table", "method"),
    [
        (levels, "predict_proba"),
        (partial(numbers, n_columns=15, gaps=0.1), "decision_function"),
        (partial(numbers, n_columns=15, gaps=0.1), "latent_mean_and_variance"),
        (partial(numbers, n_classes=50), "predict"),
        (partial(numbers, n_classes=50), "predict_proba"),
    ],
)
@pytest.mark.filterwarnings("ignore:Column")
def test_prediction_keeps_to_the_limit(table, method):
    model = Quick(memory_limit=30).fit(*table(100))
    assert megabytes(getattr(model, method), table(50_000)[0]) < 30


def test_parts_change_neither_the_predictions_nor_the_warning():
    X, y = numbers(300, n_classes=3, gaps=0.1)
    whole = Quick().fit(X, y)
    parted = deepcopy(whole).set_params(memory_limit=6)
    new = np.tile(X, (20, 1))
    assert_array_equal(parted.predict(new), whole.predict(new))
    assert_allclose(parted.predict_proba(new), whole.predict_proba(new), atol=1e-12)
    assert_allclose(*(m.latent_mean_and_variance(new) for m in (parted, whole)), atol=1e-9)
    new[[0, -1], [0, 1]] = 1e6
    with pytest.warns(UserWarning, match="Column 0.*Column 1") as caught:
        parted.predict(new)
    assert len(caught) == 1


def test_a_fit_by_parts_is_the_fit_of_all_rows():
    X, y = numbers(3000, n_classes=6)
    model = KernelLogisticRegression(n_landmarks=20, tol=1e-12, memory_limit=1)
    whole = model.fit(X, y).predict_proba(X)
    with _budget.limited_to(2**20):
        assert_allclose(model.fit(X, y).predict_proba(X), whole, atol=1e-4)


@pytest.mark.parametrize("n_further", [0, 70], ids=["narrow", "with-a-linear-term"])
def test_importances_are_those_of_swapping_a_column(monkeypatch, n_further):
    monkeypatch.setattr(importance, "_SHARE_OF_LEARNING", 1e3)
    X, y = levels(200)
    X = X.iloc[:, :2].map(lambda level: level[-1] + "th").assign(x=numbers(200, gaps=0.2)[0][:, 0])
    X = X.join(pd.DataFrame(numbers(200, n_further + 1)[0][:, 1:]).add_prefix("z"))
    encoded, features = [], TableKernel.features
    monkeypatch.setattr(TableKernel, "features", lambda k, p: encoded.append(p) or features(k, p))

    def favouring_all_terms(loss, lam, terms, has_linear, candidate=wide.Candidate):
        return candidate(loss if terms and has_linear else np.inf, lam, terms, has_linear)

    monkeypatch.setattr(wide, "Candidate", favouring_all_terms)
    model = Quick().fit(X, y)
    assert len(model.kernel_.heights) == (3 if n_further else 2)
    *others, own, other = encoded
    assert len(others) <= 2  # no column has the table encoded anew

    def probabilities(positions):
        scores = model._scores(features(model.kernel_, positions))
        return 1 / (1 + np.exp(-scores))

    columns = np.array([variable.column for variable in model.kernel_.encoder.variables])
    swapped = np.array(
        [probabilities(np.where(columns == j, other, own)) for j in range(X.shape[1])]
    )
    change = ((swapped - probabilities(own)) ** 2).sum(axis=1)
    assert_allclose(model.feature_importances_, change / change.sum(), rtol=1e-7)


def test_a_wide_table_gets_a_sample_of_the_swaps_and_much_the_same_importances(monkeypatch):
    X = numbers(150, 300)[0]
    X, y = with_labels(X, X[:, :3] @ [4, 3, 2])
    counts, scores = [], importance.swapped_scores

    def counted(expansion, swaps):
        counts.append(len(swaps.rows))
        return scores(expansion, swaps)

    monkeypatch.setattr(importance, "swapped_scores", counted)
    sampled = AutoKernelClassifier().fit(X, y).feature_importances_
    assert sum(counts) < 100 * X.shape[1]
    monkeypatch.setattr(importance, "_SHARE_OF_LEARNING", 1e3)
    whole = AutoKernelClassifier().fit(X, y).feature_importances_
    assert_allclose(sampled, whole, atol=0.02)
    assert sampled[3:].sum() == pytest.approx(whole[3:].sum(), rel=0.25)
    assert sampled.min() > 0


def test_the_bar_is_not_full_before_the_importances_are_done(monkeypatch):
    bars, shares, scores = [], [], importance.swapped_scores

    def watched(expansion, swaps):
        shares.append(bars[0].n / bars[0].total)
        return scores(expansion, swaps)

    monkeypatch.setattr(progress, "tqdm", lambda **k: bars.append(tqdm(**k)) or bars[0])
    monkeypatch.setattr(importance, "swapped_scores", watched)
    Quick(verbose=True).fit(*numbers(200))
    assert max(shares) < 0.99
    assert bars[0].n == pytest.approx(bars[0].total)


def test_the_search_for_clusters_holds_nothing_for_each_pair_of_columns():
    Z = np.random.default_rng(0).normal(size=(40, 5000))
    assert megabytes(neighbours._closeness_elsewhere, Z, slice(3, 5)) < 15
