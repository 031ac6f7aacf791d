"""AutoKernelClassifier on tables as people have them."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from svmlib import AutoKernelClassifier

pytestmark = pytest.mark.filterwarnings("error")

rng = np.random.default_rng(0)
N = 150
X = pd.DataFrame(
    {
        "income": np.where(rng.random(N) < 0.2, np.nan, rng.normal(3000, 500, N)),
        "code": pd.Categorical(rng.integers(1, 4, N)),
        "town": rng.choice(["Oslo", "Lima", None], N),
        "member": rng.random(N) < 0.5,
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(900, size=N), "D"),
        "constant": 1.0,
        "empty": None,
    }
)
y = np.where(X.income.isna() | (X.code == 2) ^ (rng.random(N) < 0.1), "yes", "no")
ROW = {"income": 2500.0, "code": 2, "town": "Oslo", "member": True, "joined": "2021-03-04"}


@pytest.fixture(scope="module")
def model():
    return AutoKernelClassifier().fit(X, y)


def chance(model, **changes):
    return model.predict_proba(pd.DataFrame([ROW | changes]))[0, 1]


@pytest.mark.parametrize("column", ROW)
def test_every_kind_of_missing_value_gives_one_probability(model, column):
    found = [chance(model, **{column: gap}) for gap in (np.nan, None, pd.NA, pd.NaT)]
    assert np.ptp(found) == 0


def test_a_missing_value_and_a_code_carry_information(model):
    assert chance(model, code=1) < 0.3 < 0.7 < chance(model, code=1, income=None)
    assert chance(model, code=2) == chance(model, code=2.0) == chance(model, code="2.0") > 0.7
    assert model.feature_importances_[-2:].tolist() == [0, 0]


def test_a_row_does_not_depend_on_its_neighbours_or_its_frame(model):
    expected = model.predict_proba(X)
    rows = json.loads(X.to_json(orient="records", date_format="iso", double_precision=15))
    alone = [model.predict_proba(pd.DataFrame([row]))[0] for row in rows[:20]]
    assert_allclose(alone, expected[:20], atol=1e-9)
    holes = X[X.member].sort_values("income")
    assert_allclose(model.predict_proba(holes), expected[holes.index], atol=1e-12)
    periods = X.assign(joined=X.joined.dt.to_period("D"))
    for same in (periods, X.convert_dtypes(), X.astype(object), X.iloc[:, ::-1].assign(extra=1)):
        assert_allclose(model.predict_proba(same), expected, atol=1e-12)


def test_polars_arrays_and_lists_give_the_same_model(model):
    plain = X.assign(code=X.code.astype(str).radd("c")).astype(object)
    plain = plain.where(plain.notna(), None)
    frame = pl.DataFrame(plain.to_dict("list")).with_columns(
        pl.col("town").cast(pl.Categorical), pl.col("joined").cast(pl.Date)
    )
    for same in (frame, plain.to_numpy(), plain.to_numpy().tolist()):
        found = AutoKernelClassifier().fit(same, y).predict_proba(same)
        assert_allclose(found, model.predict_proba(X), atol=1e-6)


def test_one_warning_names_the_unfamiliar_columns(model):
    with pytest.warns(UserWarning, match="'income'.*far outside.*'town'.*'Rome'") as caught:
        assert 0 < chance(model, town="Rome", income=1e300) < 1
    assert len(caught) == 1
    with pytest.warns(UserWarning, match=r"Columns \['joined'\] hold unfamiliar values too"):
        chance(model, income=-1e9, code=9, town="Rome", joined="1900-01-01")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"income": np.inf}, "'income' holds infinity"),
        ({"income": "?"}, "'income' should hold numbers, but holds '\\?'"),
        ({"joined": "soon"}, "'joined' should hold dates"),
    ],
)
def test_a_bad_cell_is_named(model, change, message):
    with pytest.raises(ValueError, match=message):
        chance(model, **change)


def test_bad_tables_are_named(model):
    with pytest.raises(ValueError, match="lacks.*'town'"):
        model.predict(X.drop(columns="town"))
    with pytest.raises(ValueError, match="'constant' holds infinity in row 0"):
        AutoKernelClassifier().fit(X.assign(constant=-np.inf), y)
    with pytest.raises(ValueError, match="missing label.*row 3"):
        AutoKernelClassifier().fit(X, pd.Series(y).mask(np.arange(N) == 3))
    with pytest.raises(ValueError, match="More than one column is named 'town'"):
        AutoKernelClassifier().fit(X[["town", "town"]], y)


@pytest.mark.parametrize(
    ("rows", "advice"),
    [
        (X.to_dict("records"), r"DataFrame\(rows\)"),
        (X.to_dict("records")[0], r"DataFrame\(rows\)"),
        (pl.LazyFrame({"income": [1.0]}), r"collect\(\)"),
    ],
)
def test_what_is_not_yet_a_table_gets_advice(model, rows, advice):
    with pytest.raises(TypeError, match=advice):
        model.predict(rows)
    with pytest.raises(TypeError, match=advice):
        AutoKernelClassifier().fit(rows, y)


def test_an_identifier_is_dropped_with_a_warning(model):
    with pytest.warns(UserWarning, match="'id' is dropped"):
        fitted = AutoKernelClassifier().fit(X.assign(id=[f"n{n}" for n in range(N)]), y)
    assert_allclose(fitted.predict_proba(X.assign(id="new")), model.predict_proba(X))


def test_a_question_mark_among_numbers_is_missing():
    model = AutoKernelClassifier().fit(pd.DataFrame({"age": ["?", *np.arange(N - 1) % 30]}), y)
    assert model.columns_.loc["age"].tolist() == ["number", "decimal point, missing if ?", 1]


def test_a_table_without_information_gives_the_base_rate():
    fitted = AutoKernelClassifier().fit(X[["constant", "empty"]], y)
    assert_allclose(fitted.predict_proba(X)[:, 1], np.mean(y == "yes"))


def test_the_day_of_the_week_is_found():
    days = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=400, tz="UTC")})
    weekend = days.day.dt.day_of_week >= 5
    fitted = AutoKernelClassifier().fit(days[:300], weekend[:300])
    assert fitted.score(days[300:], weekend[300:]) == 1
