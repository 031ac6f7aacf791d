"""A category is one column of codes, however many levels it has and whatever the labels are."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from svmlib import AutoKernelClassifier
from svmlib.book.tables import AsNumbers

SHOPS = pd.DataFrame({"shop": [f"shop {n // 2:03}" for n in range(1500)]})
FLIPS = np.random.default_rng(0).integers(2, size=1500)


@pytest.fixture(scope="module")
def model():
    return AutoKernelClassifier().fit(SHOPS, FLIPS)


def test_an_unseen_level_gets_the_base_rate_of_coin_flips(model):
    with pytest.warns(UserWarning, match="a level that training lacked"):
        chance = model.predict_proba(pd.DataFrame({"shop": ["kiosk"]}))[0, 1]
    assert chance == pytest.approx(FLIPS.mean(), abs=0.01)


def test_labels_do_not_decide_the_coding(model):
    shuffled = np.random.default_rng(1).permutation(FLIPS)
    other = AutoKernelClassifier().fit(SHOPS, shuffled)
    assert_array_equal(other.kernel_.encode(SHOPS), model.kernel_.encode(SHOPS))
    assert_array_equal(*(AsNumbers().fit_transform(SHOPS, y) for y in (FLIPS, shuffled)))


def test_all_levels_are_told_apart_in_the_width_of_two_levels(model):
    encoded = model.kernel_.encode(SHOPS)
    of_two = AutoKernelClassifier().fit(SHOPS[:4], [0, 1, 0, 1]).kernel_.encode(SHOPS[:4])
    assert encoded.shape[1] == model.support_vectors_.shape[1] == of_two.shape[1]
    assert len(np.unique(encoded, axis=0)) == 750


def test_an_unseen_level_is_as_far_from_each_level_as_they_are_from_each_other(model):
    with pytest.warns(UserWarning, match="a level that training lacked"):
        unseen = model.kernel_(pd.DataFrame({"shop": ["kiosk"]}), SHOPS)
    assert_allclose(unseen, model.kernel_(SHOPS[:1], SHOPS[-1:]).item())


def test_as_numbers_takes_the_200_commonest_levels_and_then_goes_by_name():
    frame = pd.concat([SHOPS[::-1], SHOPS[-1:]])
    matrix = AsNumbers().fit_transform(frame, np.append(FLIPS, 0))
    expected = ["shop 749", *SHOPS["shop"].unique()[:199]]
    assert_array_equal(matrix, frame.to_numpy() == np.array(expected))
