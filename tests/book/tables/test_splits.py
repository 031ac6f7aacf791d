"""One rule governs the test rows and the folds."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from benchmarks.tables import generated as dependent_tables
from svmlib.book import tables
from tests.book.tables.wines import CLEAN, changed, stops

MIXED = CLEAN.sample(frac=1, random_state=0).assign(visit=np.arange(60) * 7 % 15)


def all_pairs(table):
    train, test, folds = tables.split(table)
    assert sorted([*train, *test]) == list(range(60)) and 8 <= len(test) <= 20 and len(folds) > 1
    pairs = [(train, test), *((train[fitted], train[held]) for fitted, held in folds)]
    assert all(set(table.y[fitted]) == set(table.y) and len(held) for fitted, held in pairs)
    return pairs


def test_no_group_is_divided():
    table = tables.read(MIXED, "kind", group="visit")
    assert "visit" not in table.X
    for fitted, held in all_pairs(table):
        assert not set(table.groups[fitted]) & set(table.groups[held])


def test_held_out_rows_are_later():
    table = tables.read(MIXED, "kind", time="visit")
    for fitted, held in all_pairs(table):
        assert table.times[fitted].max() < table.times[held].min()


@pytest.mark.parametrize("row", range(0, 60, 15))
def test_a_class_of_one_row_always_trains(row):
    assert len(all_pairs(tables.read(changed("kind", [row], "blue"), "kind"))) == 4


@pytest.mark.parametrize(
    ("visit", "setting", "message"),
    [
        (range(60), "time", "earlier rows lack 'pink'"),
        (1, "time", "too few different values"),
        (1, "group", "too few different values"),
        (CLEAN["kind"], "group", "too few different values"),
    ],
    ids=range(4),
)
def test_says_why_no_split_exists(visit, setting, message):
    table = tables.read(CLEAN.assign(visit=visit), "kind", **{setting: "visit"})
    with stops(message):
        tables.split(table)


def generated(X, y, **columns):
    return tables.read(pd.DataFrame(X).rename(columns=str).assign(label=y, **columns), "label")


def test_an_identifier_that_is_no_input_still_keeps_patients_whole():
    X, y = dependent_tables.subjects(600, 0, spread=1, shuffled=False)
    rows = np.random.default_rng(0).permutation(600)
    patient = np.random.default_rng(1).permutation(120)[rows // 5]
    table = generated(X[rows], y[rows], patient_id=patient)
    train, test, folds = tables.split(table)
    assert table.held_out_by == "subjects" and "patient_id" not in table.X
    for fitted, held in [(train, test), *((train[a], train[b]) for a, b in folds)]:
        assert len(held) > 100 and not set(patient[fitted]) & set(patient[held])


def test_rows_in_order_of_time_are_tested_on_later_ones():
    table = generated(*dependent_tables.days(600, 0))
    train, test, folds = tables.split(table)
    assert table.held_out_by == "time" and train.max() < test.min()
    assert all(fitted.max() < held.min() for fitted, held in folds)


@pytest.mark.parametrize("way", ["copies", "interpolation"])
def test_added_rows_do_not_give_the_test_rows_away(way):
    X, y, _ = dependent_tables.balanced(*dependent_tables.independent(400, 0, -2.5), way)
    table = generated(X, y)
    train, test, _ = tables.split(table)
    assert table.held_out_by == way and (way == "copies" or test.max() < 400)
    assert cdist(X[train], X[test]).min() > 0.3


def test_no_training_row_was_interpolated_from_a_test_row():
    X, y, _ = dependent_tables.balanced(
        *dependent_tables.independent(400, 0, -2.5), "interpolation"
    )
    train, test, _ = tables.split(generated(X, y))
    added, real = X[train[train >= 400]], X[:400]
    # A row that lies between two parents is no detour on the way from one to the other.
    detours = cdist(added, X[test])[:, :, None] + cdist(added, real)[:, None] - cdist(X[test], real)
    assert detours.min() > 1e-9
