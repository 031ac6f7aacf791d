"""One column decides the label. However it is written, the model is that of the clean column."""

import pickle
from io import StringIO

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from svmlib import AutoKernelClassifier

N = 120
RNG = np.random.default_rng(0)
STEPS = RNG.permutation(N)
Y = STEPS >= N / 2
DAYS = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(3 * STEPS, "D"))
AMOUNTS = pd.Series(900.5 + 25 * STEPS)


def frame(cells):
    return pd.DataFrame({"c": cells})


def fitted(cells, y=Y, **options):
    return AutoKernelClassifier().fit(frame(cells), y, **options)


def said(model, cells):
    return model.predict_proba(frame(cells))[:, 1]


def european(value):
    return f"{value:,.2f}".translate(str.maketrans(".,", ",."))


@pytest.fixture(scope="module")
def on_days():
    probabilities = said(fitted(DAYS), DAYS)
    assert np.mean((probabilities > 0.5) == Y) > 0.95  # they are evenly spaced, like row numbers
    return probabilities


@pytest.fixture(scope="module")
def on_amounts():
    probabilities = said(fitted(AMOUNTS), AMOUNTS)
    assert np.mean((probabilities > 0.5) == Y) > 0.95
    return probabilities


@pytest.mark.parametrize("form", ["%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%b %d, %Y", "%Y年%m月%d日"])
def test_dates_keep_their_order_of_day_and_month(form, on_days):
    written = DAYS.dt.strftime(form)
    model = fitted(written)
    assert model.columns_.loc["c", "read_as"] == "date"
    doubtful = DAYS.dt.day <= 12
    assert_allclose(said(model, written[doubtful]), on_days[doubtful])
    assert_allclose(said(model, DAYS), on_days)


def test_a_date_in_the_other_order_is_refused():
    with pytest.raises(ValueError, match="'c' should hold dates with the month first.*24/03"):
        said(fitted(DAYS.dt.strftime("%m/%d/%Y")), ["24/03/2020"])


def test_a_date_of_zeros_is_missing():
    written = DAYS.dt.strftime("%Y-%m-%d").mask(STEPS == 7, "0000-00-00")
    assert fitted(written).columns_.loc["c"].tolist() == ["date", "no zone", 1]


def test_two_digit_years_of_an_unknown_century():
    with pytest.raises(ValueError, match="'c' has two-digit years: '13/01/99'"):
        fitted(DAYS.dt.strftime("%d/%m/%y").mask(STEPS == 7, "13/01/99"))


def test_times_with_and_without_a_zone_are_not_mixed():
    tokyo = DAYS.dt.tz_localize("Asia/Tokyo")
    model = fitted(tokyo)
    assert_allclose(said(model, tokyo.dt.tz_convert("UTC")), said(model, tokyo))
    with pytest.raises(ValueError, match="'c' has times in the zone Asia/Tokyo"):
        said(model, DAYS)
    with pytest.raises(ValueError, match="'c' had no time zone.*Asia/Tokyo"):
        said(fitted(DAYS), tokyo)


@pytest.mark.parametrize(
    "write",
    ["{}%".format, "${:,.2f}".format, "{} kg".format, european, lambda x: f"{european(x)} €"],
    ids=["percent", "dollars", "unit", "decimal comma", "euros"],
)
def test_numbers_as_people_write_them(write, on_amounts):
    model = fitted(AMOUNTS.map(write))
    assert_allclose(said(model, AMOUNTS.map(write)), on_amounts)
    assert_allclose(said(model, AMOUNTS), on_amounts)


def test_the_mark_of_training_holds_for_new_rows():
    model = fitted(AMOUNTS.map(european))
    assert_allclose(said(model, ["1.100", "3.100"]), said(model, [1100, 3100]))
    with pytest.raises(ValueError, match="'c' holds '1.100', whose mark"):
        model.predict_proba(pd.read_csv(StringIO("c\n1.100")))


@pytest.mark.parametrize("cell", ["$(5.00)", "–5", "-5 lbs.", "-5,00 kr.", "CAD -5", "5-"])
def test_more_ways_to_write_minus_five(cell):
    model = fitted([cell, cell.replace("5", "7")] * 60)
    assert model.kernel_.encoder.variables[0].knots.tolist() == [-7, -5]


def test_another_unit_is_refused():
    with pytest.raises(ValueError, match="'c' holds '5 lb', but its other numbers are in 'kg'"):
        said(fitted(AMOUNTS.map("{} kg".format)), ["5 lb"])


@pytest.mark.parametrize(
    "cells",
    [
        np.where(Y, "071", "0071"),
        pd.Categorical([None, *(2**60 + Y[1:]).tolist()]),
        pd.array([None, *(2**60 + Y[1:]).tolist()], dtype="Int64"),
        pd.Categorical(np.where(Y, "NA", None)),
        np.where(Y, "NA", ""),
        np.where(Y, "Aa", "AA"),
    ],
    ids=["zeros", "large codes", "large integers", "declared NA", "NA", "case"],
)
def test_levels_that_look_alike(cells):
    assert np.abs(said(fitted(cells), cells) - Y)[1:].max() < 0.1


def test_a_level_none_that_pandas_reads_as_missing():
    cells = np.where(Y, "None", np.where(STEPS % 2, "oak", "elm"))
    model = fitted(cells)
    new = pd.read_csv(StringIO(frame(cells).assign(other=1).to_csv()))
    assert new["c"].isna().any()
    assert_allclose(model.predict_proba(new)[:, 1], said(model, cells))


def test_headers_and_levels_in_another_case_and_with_spaces():
    model = fitted(np.where(Y, "Yes", "No"))
    new = pd.DataFrame({" C ": ["No ", "YES", "\N{NO-BREAK SPACE}no"]})
    assert_allclose(model.predict_proba(new)[:, 1], said(model, ["No", "Yes", "No"]))


def test_a_masked_cell_is_missing():
    X = np.ma.array(np.where(STEPS % 9, AMOUNTS, 1e9), mask=STEPS % 9 == 0)[:, None]
    masked, plain = (AutoKernelClassifier().fit(own, Y) for own in (X, X.filled(np.nan)))
    assert_allclose(masked.predict_proba(X), plain.predict_proba(X.filled(np.nan)))


def test_a_word_among_numbers_counts_only_if_its_row_does(on_amounts):
    cells, y = [*AMOUNTS, "pending"], [*Y, True]
    model = fitted(cells, y, sample_weight=[1] * N + [0])
    assert_allclose(said(model, AMOUNTS), on_amounts)
    with pytest.raises(ValueError, match="'c' should hold numbers.*'pending'.*na_values"):
        fitted(cells, y)


def test_an_ignored_column_leaves_no_cell_in_the_model():
    X = frame(AMOUNTS).assign(name=[f"secret {n}" for n in STEPS], firm="secret firm", fee=7654321)
    with pytest.warns(UserWarning, match="'name' is dropped"):
        model = AutoKernelClassifier().fit(X, Y)
    assert model.columns_["read_as"].tolist() == ["number", "ignored", "ignored", "ignored"]
    saved = pickle.dumps(model)
    assert b"secret" not in saved and np.array(7654321.0, ">f8").tobytes() not in saved


@pytest.mark.parametrize("shape", [(20, 1_000_000), (3_000_000, 100)])
def test_a_table_past_the_limits_is_refused(shape):
    with pytest.raises(ValueError, match="limit is 100,000 columns and 200,000,000 cells"):
        AutoKernelClassifier().fit(np.broadcast_to(0.0, shape), np.arange(shape[0]) % 2)
