"""Raw tables: AutoKernelClassifier and pipelines, in onnxruntime."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skl2onnx
from numpy.testing import assert_allclose, assert_array_equal
from onnxruntime import InferenceSession
from scipy import sparse
from sklearn import preprocessing as pre
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.pipeline import make_pipeline, make_union

from svmlib import AutoKernelClassifier, KernelLogisticRegression, PlattSVM, SoftMarginSVM
from svmlib._fitting.learning import wide
from svmlib.export import onnx_inputs, to_onnx
from svmlib.kernels import Laplacian, Matern

pytestmark = pytest.mark.filterwarnings("ignore:Column", "ignore:Found unknown categories")


def table(seed, n_rows=120):
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 3
    noisy = y + rng.normal(size=(4, n_rows))
    X = pd.DataFrame(
        {
            "income ($)": 1e9 + noisy[0],
            "城市": np.array(["Oslo", "None", "台北", "Lima"])[noisy[1].astype(int) % 4],
            "label": pd.Categorical(noisy[2].astype(int)),
            "t0": rng.random(n_rows) < 0.3 + 0.2 * y,
            "when": pd.Timestamp("1969-12-01") + pd.to_timedelta((1e6 * noisy[3]).round(), "s"),
            "wait": pd.to_timedelta(rng.integers(100, size=n_rows), "min"),
            "": pd.array(rng.integers(5, size=n_rows), dtype="Int64"),
            "id": [f"row {seed} {n}" for n in range(n_rows)],
        }
    )
    for name in ["income ($)", "城市", "label", "when", ""]:
        X[name] = X[name].mask(rng.random(n_rows) < 0.1)
    return X, np.array(["low", "mid", "high"])[y]


@pytest.fixture
def new():
    X, _ = table(1)
    X.loc[3, "城市"], X.loc[4, "income ($)"], X.loc[5, "wait"] = "Atlantis", 1e9 + 50, pd.NaT
    return X


@pytest.fixture(scope="module")
def auto():
    return AutoKernelClassifier().fit(*table(0))


def test_raw_columns_are_named_inputs(auto, new, agrees):
    exported = agrees(auto, new)
    inputs = InferenceSession(exported.SerializeToString()).get_inputs()
    assert {each.name: each.type[7:-1] for each in inputs} == {
        "income ($)": "double",
        "城市": "string",
        "label_": "string",
        "t0": "double",
        "when": "double",
        "wait": "double",
        "_": "double",
    }


def test_columns_are_found_by_name(auto, new, agrees):
    exported = agrees(auto, new.drop(columns="id").iloc[:, ::-1])
    with pytest.raises(ValueError, match="lacks columns.*'wait'"):
        onnx_inputs(exported, new.drop(columns="wait"))


@pytest.mark.parametrize("missing", ["", "nan", None, np.nan, pd.NA])
def test_inputs_built_by_hand(auto, missing):
    session = InferenceSession(to_onnx(auto, table(0)[0]).SerializeToString())
    row = {"income ($)": np.nan, "城市": "None", "t0": 1.0, "when": 86_400.0, "wait": 60.0}
    feed = {
        name: np.array([[cell]] * 2, dtype=object if name == "城市" else float)
        for name, cell in (row | {"_": 2.0}).items()
    }
    feed["label_"] = np.array([[missing], ["1.0"]], dtype=object)
    frame = pd.DataFrame(row | {"when": "1970-01-02", "": 2, "label": [None, 1]})
    assert_allclose(session.run(None, feed)[1], auto.predict_proba(frame), atol=1e-9)


@pytest.mark.parametrize(
    "convert",
    [
        lambda X: X[["income ($)", "t0"]].to_numpy(float),
        lambda X: X[["income ($)", "城市"]].to_numpy(),
        lambda X: X[["城市"]],
        lambda X: X[["id"]],
        lambda X: X[["when", "t0", "城市"]].set_axis([1, "1", (2, "a")], axis=1),
        lambda X: X[["when"]].assign(when=X["when"].dt.tz_localize("Asia/Taipei")),
        lambda X: X[["when"]].assign(when=X["when"].dt.strftime("%Y-%m-%d")),
        lambda X: pl.DataFrame({"a": X["t0"].to_numpy(), "b": X["城市"].fillna("").tolist()}),
    ],
)
def test_other_tables(convert, new, agrees):
    X, y = table(0)
    agrees(AutoKernelClassifier().fit(convert(X), y == "low"), convert(new))


def test_cells_are_read_by_the_rules_of_the_model(agrees):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"code": rng.choice(["2", "No", "b"], 90), "day": "13/01/2020"})
    X["sum"] = [f"{n}.{n}00,50 €" for n in rng.integers(1, 9, 90)]
    X.loc[::2, "day"] = "01/02/2020"
    model = AutoKernelClassifier().fit(X, X["code"] == "2")
    new = pd.DataFrame({"CODE ": ["02", "  nO", "c"], "sum": "1.100", "day": "02/01/2020"})
    exported = agrees(model, X)
    session = InferenceSession(exported.SerializeToString())
    feed = onnx_inputs(exported, new)
    assert_allclose(session.run(None, feed)[1], model.predict_proba(new), atol=1e-9)
    by_hand = feed | {"code": np.array([["02"], ["NO "], ["c"]], dtype=object)}
    assert_allclose(session.run(None, by_hand)[1], model.predict_proba(new), atol=1e-9)


@pytest.mark.parametrize("columns", [["shop"], ["shop", "size"]])
def test_many_levels_and_an_unseen_one(columns, agrees):
    rng = np.random.default_rng(0)
    shops = np.arange(600) // 2
    X = pd.DataFrame({"shop": [f"shop {n}" for n in shops], "size": rng.normal(size=600)})[columns]
    model = AutoKernelClassifier().fit(X, shops % 2)
    assert model.score(X, shops % 2) == 1
    exported = agrees(model, pd.concat([X, X[:2].assign(shop=["kiosk", None])]))
    assert exported.ByteSize() < 100_000


@pytest.mark.parametrize("first", [0, 2], ids=["mixed", "only codes"])
@pytest.mark.parametrize(
    "kernel",
    [Laplacian(0.3, [0.7, 2]), *(Matern(0.3, nu, [0.7, 2]) for nu in (0.5, 2.5))],
    ids=str,
)
def test_a_kernel_on_codes(kernel, first, blobs, agrees):
    X, y, new = blobs()
    X, new = (np.hstack([rows[:, first:2], rows[:, 2:].round()]) for rows in (X, new))
    agrees(KernelLogisticRegression(kernel=kernel).fit(X, y), new)
    agrees(PlattSVM(kernel=kernel.with_widths([3.0] * X.shape[1])).fit(X, y), new)


def test_a_learned_kernel_in_another_estimator(auto, new, agrees):
    agrees(make_pipeline(PlattSVM(kernel=2 * auto.kernel_)).fit(*table(0)), new)


@pytest.mark.parametrize(
    "steps",
    [
        [pre.StandardScaler()],
        [pre.RobustScaler(), "passthrough", pre.PolynomialFeatures()],
        [pre.MinMaxScaler(), pre.FunctionTransformer(np.log1p)],
        [pre.StandardScaler(), make_union(PCA(2), SelectKBest(k=1)), pre.Normalizer()],
        [make_column_transformer((pre.StandardScaler(), slice(2)), remainder="passthrough")],
    ],
    ids=repr,
)
def test_steps_on_numbers_with_a_large_offset(steps, blobs, agrees):
    X, y, new = blobs(3)
    offset = [1.7e9, 0, 0, 0]
    model = make_pipeline(*steps, PlattSVM()).fit(X + offset, y)
    agrees(model, new + offset, atol=1e-6)


def test_a_step_that_skl2onnx_has_only_in_single_precision(blobs, agrees):
    X, y, new = blobs()
    agrees(make_pipeline(pre.PowerTransformer(), PlattSVM()).fit(X, y), new, atol=1e-5)


def test_a_pipeline_in_single_precision(blobs, agrees):
    X, y, new = blobs()
    X, new = (X + 1e4).astype(np.float32), (new + 1e4).astype(np.float32)
    agrees(make_pipeline(pre.StandardScaler(), PlattSVM()).fit(X, y), new, atol=1e-6)


@pytest.mark.parametrize(
    "steps",
    [
        [pre.OneHotEncoder(handle_unknown="ignore")],
        [pre.OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=3, drop="first")],
        [
            SimpleImputer(strategy="most_frequent"),
            pre.OneHotEncoder(handle_unknown="ignore", sparse_output=False),
        ],
        [pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=9), SimpleImputer()],
        [pre.TargetEncoder()],
    ],
    ids=repr,
)
@pytest.mark.parametrize("levels", [["城市", "label"], ["label"], ["t0", "城市"]], ids=repr)
def test_a_column_transformer(steps, levels, new, agrees):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector("income")),
        (make_pipeline(*steps), levels),
        ("passthrough", slice("t0", "t0")),
    )
    exported = agrees(make_pipeline(columns, KernelLogisticRegression()).fit(*table(0)), new)
    assert "id" not in [each.name for each in exported.graph.input]


def test_a_level_that_the_encoder_refuses_gives_nan(new):
    X, y = table(0)
    model = make_pipeline(pre.OneHotEncoder(), PlattSVM()).fit(X[["城市"]], y)
    exported = to_onnx(model, X[["城市"]])
    _, values = InferenceSession(exported.SerializeToString()).run(None, onnx_inputs(exported, new))
    assert_array_equal(np.isnan(values).any(axis=1), new["城市"] == "Atlantis")


def test_a_search_exports_its_best_model(blobs, agrees):
    X, y, new = blobs()
    agrees(GridSearchCV(SoftMarginSVM(), {"C": [0.1, 1]}, cv=2).fit(X, y), new)


@pytest.mark.parametrize("pos_label", [None, "no", "yes"])
@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        (PlattSVM, {"threshold": 0.2}),
        (PlattSVM, {"threshold": 0.9, "response_method": "decision_function"}),
        (SoftMarginSVM, {}),
    ],
)
def test_the_label_follows_a_fixed_threshold(estimator, options, pos_label, blobs, agrees):
    X, y, new = blobs()
    model = make_pipeline(pre.StandardScaler(), estimator()).fit(X, np.array(["no", "yes"])[y])
    agrees(FixedThresholdClassifier(FrozenEstimator(model), pos_label=pos_label, **options), new)


class Shifted(pre.StandardScaler):
    def transform(self, X):
        return super().transform(X) + 1


@pytest.mark.parametrize(
    ("step", "message"),
    [(pre.FunctionTransformer(np.sin), "Python code"), (Shifted(), "the step Shifted")],
)
def test_a_step_without_a_converter_is_named(step, message, blobs):
    X, y, _ = blobs()
    with pytest.raises(ValueError, match=message):
        to_onnx(make_pipeline(step, PlattSVM()).fit(X, y), X)


def test_a_graph_that_disagrees_is_not_returned(blobs):
    X, y, _ = blobs()
    scaler = pre.StandardScaler()
    model = make_pipeline(scaler, PlattSVM()).fit(X, y)
    scaler.transform = lambda X: X
    with pytest.raises(ValueError, match="differs from the fitted one"):
        to_onnx(model, X)


@pytest.mark.parametrize("estimator", [PlattSVM, KernelLogisticRegression, AutoKernelClassifier])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_skl2onnx_knows_the_estimators(estimator, dtype, blobs):
    X, y, new = blobs(3)
    model = make_pipeline(pre.StandardScaler(), estimator()).fit(X, np.array(list("abc"))[y])
    session = InferenceSession(skl2onnx.to_onnx(model, X.astype(dtype)).SerializeToString())
    label, probabilities = session.run(["label", "probabilities"], {"X": new.astype(dtype)})
    assert_array_equal(label, model.predict(new))
    assert_allclose(probabilities, model.predict_proba(new), atol=1e-5)


def test_skl2onnx_passes_text_to_a_learned_kernel():
    X, y = table(0)
    X = pd.DataFrame({"a": X["income ($)"], "b": X["城市"].fillna("?").astype(object)})
    model = AutoKernelClassifier().fit(X, y)
    session = InferenceSession(skl2onnx.to_onnx(model, X).SerializeToString())
    _, probabilities = session.run(None, {name: X[[name]].to_numpy() for name in X})
    assert_allclose(probabilities, model.predict_proba(X), atol=1e-9)


def test_infinity_in_a_learned_column_gives_nan(auto, new):
    exported = to_onnx(auto, new[:1])
    inputs = onnx_inputs(exported, new[:2])
    inputs["income ($)"][0] = np.inf
    _, probabilities = InferenceSession(exported.SerializeToString()).run(None, inputs)
    assert np.isnan(probabilities).all(axis=1).tolist() == [True, False]


def test_an_imputer_does_not_take_a_level_of_the_learned_kernel_for_missing(agrees):
    X = pd.DataFrame({"word": np.resize(["", "pan", "pan"], 60)}, dtype=object)
    model = make_pipeline(SimpleImputer(strategy="most_frequent"), AutoKernelClassifier())
    agrees(model.fit(X, X["word"] == "pan"), X)


@pytest.mark.parametrize("n_terms", [1, 3])
def test_the_linear_term_of_a_wide_table(n_terms, new, agrees, monkeypatch):
    def only_that_many(loss, lam, terms, has_linear, real=wide.Candidate):
        return real(loss if len(terms) + has_linear == n_terms else 1e9, lam, terms, has_linear)

    def widened(X):
        more = np.random.default_rng(0).poisson(0.5, (len(X), 64))
        return X.join(pd.DataFrame(more).add_prefix("count "))

    monkeypatch.setattr(wide, "Candidate", only_that_many)
    X, y = table(0)
    model = AutoKernelClassifier().fit(widened(X), y)
    assert len(model.kernel_.heights) == n_terms
    agrees(model, widened(new))


@pytest.mark.parametrize(("n_columns", "density"), [(10, 0.3), (150, 0.05), (600, 0.004)])
@pytest.mark.filterwarnings("ignore:Column")
def test_a_model_of_a_sparse_matrix(n_columns, density, agrees):
    rng = np.random.default_rng(0)
    X = sparse.random_array((200, n_columns), density=density, rng=rng, format="csr")
    X.data -= 0.3
    agrees(AutoKernelClassifier().fit(X[:150], X[:150].sum(axis=1) > 0.2), X[140:])


def test_a_model_of_rare_flags_beside_text(new, agrees):
    def widened(X):
        flags = np.random.default_rng(0).random((len(X), 100)) < 0.05
        return X.join(pd.DataFrame(flags * 1).add_prefix("flag "))

    X, y = table(0)
    model = AutoKernelClassifier().fit(widened(X), y)
    assert sparse.issparse(model.support_vectors_)
    agrees(model, widened(new))
