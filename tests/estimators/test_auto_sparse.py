"""``AutoKernelClassifier`` keeps a sparse matrix sparse, and fits it as it would the dense copy."""

import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from svmlib import AutoKernelClassifier, KernelLogisticRegression
from svmlib._fitting.learning.ascent import Method
from svmlib._tables import cells
from svmlib.learned_kernel import encoder

pytestmark = pytest.mark.filterwarnings("ignore:Column")


class Quick(AutoKernelClassifier):
    _method = Method(steps=10)


def awkward(n_columns, n_rows=240):
    """Rare values of both signs, flags, counts, gaps, full columns, and empty rows and columns."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < 0.06)
    X[:, 0], X[:, 1], X[:, 2] = rng.normal(size=n_rows), rng.random(n_rows) < 0.95, 0
    X[:, 3] = np.where(rng.random(n_rows) < 0.3, 0, rng.normal(5, 1, n_rows))
    X[:, 4::3] = np.ceil(np.abs(X[:, 4::3]))
    X[::17] = 0
    y = np.digitize(X[:, 0] + X[:, 4:40].sum(axis=1) / 2 + rng.normal(0, 0.3, n_rows), [0, 1])
    X[5::9, 5], X[::2, 6] = np.nan, np.nan
    return X, y


@pytest.fixture(scope="module", params=[12, 150], ids=["narrow", "wide"])
def fits(request):
    X, y = awkward(request.param)
    weight = np.arange(180) % 4
    models = [Quick().fit(table, y[:180], weight) for table in (X[:180], sparse.csr_array(X[:180]))]
    return *models, X[180:]


def test_a_sparse_matrix_gives_the_model_of_its_dense_copy(fits):
    dense, model, new = fits
    assert sparse.issparse(model.support_vectors_)
    pd.testing.assert_frame_equal(model.columns_, dense.columns_)
    assert_allclose(model.feature_importances_, dense.feature_importances_, atol=1e-6)
    expected = dense.latent_mean_and_variance(new)
    for each in (dense, model):
        for rows in (new, sparse.csr_array(new)):
            assert_allclose(each.latent_mean_and_variance(rows), expected, rtol=1e-4, atol=1e-5)


def test_sparse_features_give_the_model_that_dense_ones_would(monkeypatch):
    X, y = awkward(150)
    frame = pd.DataFrame(X).rename(columns=str).assign(text=list("abc") * 80)
    model = Quick().fit(frame, y)
    monkeypatch.setattr("svmlib._gram.split._FEWEST_COLUMNS", 10**6)
    plain = Quick().fit(frame, y)
    assert sparse.issparse(model.support_vectors_)
    assert not sparse.issparse(plain.support_vectors_)
    assert_allclose(model.predict_proba(frame), plain.predict_proba(frame), atol=1e-3)
    assert_allclose(model.feature_importances_, plain.feature_importances_, atol=1e-3)


@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "bsr", "dia"])
@pytest.mark.filterwarnings("ignore::scipy.sparse.SparseEfficiencyWarning")
def test_every_format_is_read(fits, form):
    _, model, new = fits
    for kind in (sparse.coo_array, sparse.coo_matrix):
        assert_allclose(model.predict_proba(kind(new).asformat(form)), model.predict_proba(new))


def test_stored_zeros_and_repeated_entries_count_as_their_values_and_are_left_alone():
    X, y = awkward(12)
    rows, columns = (np.repeat(index.ravel(), 2) for index in np.indices(X.shape))
    matrix = sparse.csr_array((X[rows, columns] / 2, columns, 24 * np.arange(len(X) + 1)))
    assert_allclose(
        Quick().fit(matrix, y).predict_proba(matrix), Quick().fit(X, y).predict_proba(X), atol=1e-5
    )
    assert_array_equal(matrix.data, X[rows, columns] / 2)


@pytest.mark.parametrize("dtype", [bool, np.int8, np.float32])
def test_any_type_of_number_is_read(dtype):
    X, y = awkward(100)
    X = (X > 0).astype(dtype)
    assert_allclose(
        *(Quick().fit(t, y).predict_proba(t) for t in (X, sparse.csr_array(X))), atol=1e-5
    )


def test_a_matrix_without_entries_gives_the_base_rate():
    model = Quick().fit(sparse.csr_array((40, 5)), np.arange(40) % 4 == 0)
    assert_allclose(model.predict_proba(sparse.eye_array(5)), [[0.75, 0.25]] * 5, atol=1e-6)


def test_errors_and_warnings_are_those_of_the_dense_copy(fits):
    _, model, new = fits
    far, infinite = new.copy(), new.copy()
    far[3, 4], infinite[7, 3] = 1e3, np.inf
    with pytest.warns(UserWarning, match=r"Column 4 holds 1000.0, far outside"):
        model.predict(sparse.csr_array(far[3:4]))
    for method in (model.predict, lambda X: Quick().fit(X, np.arange(60) % 2)):
        with pytest.raises(ValueError, match="Column 3 holds infinity in row 7"):
            method(sparse.csr_array(infinite))
    with pytest.raises(ValueError, match="X has 11 features"):
        model.predict(sparse.csr_array(new[:, :11]))


def test_a_rare_word_may_be_as_frequent_as_others_were_without_a_warning(recwarn):
    X = sparse.csr_array(np.eye(100) * np.arange(1, 101))
    Quick().fit(X, np.arange(100) % 2).predict(X[:, ::-1])
    assert not recwarn.list


def test_the_limit_on_cells_counts_stored_entries(monkeypatch):
    X, y = awkward(150)
    monkeypatch.setattr(cells, "MOST_CELLS", np.count_nonzero(X))
    Quick().fit(sparse.csr_array(X), y)
    monkeypatch.setattr(cells, "MOST_CELLS", np.count_nonzero(X) - 1)
    with pytest.raises(ValueError, match="stored cells"):
        Quick().fit(sparse.csr_array(X), y)


def test_zeros_count_as_cells_in_columns_that_training_had_filled(monkeypatch):
    X = np.random.default_rng(0).normal(size=(40, 5))
    model = Quick().fit(X, X[:, 0] > 0)
    monkeypatch.setattr(cells, "MOST_CELLS", 1000)
    with pytest.raises(ValueError, match="1,500 stored cells"):
        model.predict(sparse.csr_array((300, 5)))


def test_the_kernel_is_stored_without_its_preparations_and_serves_other_estimators(fits):
    _, model, new = fits
    expected, loaded = model.predict_proba(sparse.csr_array(new)), pickle.loads(pickle.dumps(model))
    assert set(vars(loaded.kernel_.encoder)) == set(encoder.Encoder.__dataclass_fields__)
    assert set(vars(loaded.kernel_)) == {"encoder", "heights", "kernel"}
    assert_allclose(loaded.predict_proba(new), expected)
    other = KernelLogisticRegression(kernel=model.kernel_).fit(
        sparse.csr_array(new), expected[:, 0] > 0.5
    )
    assert_allclose(other.predict_proba(new), other.predict_proba(sparse.csr_array(new)))


def test_memory_follows_the_stored_entries():
    rng = np.random.default_rng(0)
    X = sparse.random_array((500, 30_000), density=2e-4, rng=rng, format="csr")  # dense, 114 MB
    Quick().fit(*awkward(150))  # compile
    tracemalloc.start()
    try:
        model = Quick().fit(X, rng.integers(2, size=500))
        model.latent_mean_and_variance(X)
        assert tracemalloc.get_traced_memory()[1] < 60 * 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("kind", ["rows", "copies", "subjects", "numbering"])
def test_dependence_is_found_beside_many_rare_flags(kind):
    rng = np.random.default_rng(0)
    subject = rng.permutation(600) // (6 if kind == "subjects" else 1)
    X = (rng.random((600, 200)) < 0.02) * 1.0
    X[:, 150], y = rng.normal(size=600)[subject], rng.integers(2, size=600)[subject]
    if kind == "copies":
        X, y = X[subject // 2], y[subject // 2]
    if kind == "numbering":
        X[:, 100], y = np.arange(600), np.sort(y)
    model = Quick().fit(sparse.csr_array(X), y)
    assert model.held_out_by_ == kind
    assert (model.columns_["read_as"][100] == "ignored") == (kind == "numbering")
