"""What the playground computes, and that each scene shows what its section says."""

import json
import re
import subprocess
import sys
from itertools import product

import numpy as np
import pytest
from editions import labels
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVC

import svmlib
from svmlib.book.playground import (
    EDGE,
    KERNELS,
    MOST_POINTS,
    OPENING,
    PROBLEMS,
    SCENES,
    models,
    picture,
    problems,
    sample,
    svms,
)
from tests.book.pages import CHAPTERS, LECTURE, ROOT, prose

REGULARIZATION, LOSSES, PLATT, SPAN, SPARSITY = (prepared.scene for prepared in SCENES.values())
GRID = problems.grid(models.SIDE)
AS_IN_SVC = {
    "linear": {"kernel": "linear"},
    "polynomial": {"kernel": "poly", "degree": 2, "coef0": 1},
    "gaussian": {"kernel": "rbf"},
}
X, Y = np.array(OPENING.points)[:, :2], np.array(OPENING.points)[:, 2]


@pytest.fixture(autouse=True)
def no_earlier_fit():
    models.latest_fit.cache_clear()


def changed(scene, **changes):
    return picture(**scene | changes)


def moved(scene, n, place):
    points = [*scene["points"]]
    points[n] = [*place, points[n][2]]
    return changed(scene, points=points)


def other_samples(scene):
    """The scene, then what "New sample" makes of it."""
    size = len(scene["points"])
    return [scene, *(scene | {"points": sample(scene["problem"], size, n)} for n in range(20))]


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_svm_is_scikit_learns(kernel):
    svm = picture(OPENING.points, kernel, 0.7, 3)["svm"]
    theirs = SVC(C=3, gamma=0.7, tol=1e-8, **AS_IN_SVC[kernel]).fit(X, Y)
    assert_allclose(svm["scores"], theirs.decision_function(GRID), atol=0.02)
    assert_allclose(svm["margins"], Y * theirs.decision_function(X), atol=0.01)
    assert np.flatnonzero(svm["beta"]).tolist() == sorted(theirs.support_)
    assert svm["hinge_loss"] == pytest.approx(
        np.maximum(1 - Y * theirs.decision_function(X), 0).mean(), abs=1e-3
    )


@pytest.mark.parametrize("kernel", KERNELS)
def test_klr_is_the_estimators(kernel):
    klr = picture(OPENING.points, kernel, 0.7, 3)["klr"]
    theirs = svmlib.KernelLogisticRegression(lam=1 / 6, gamma=0.7, tol=1e-12, **AS_IN_SVC[kernel])
    assert_allclose(klr["scores"], theirs.fit(X, Y).decision_function(GRID), atol=1e-3)


def test_linear_klr_is_scikit_learns_logistic_regression_with_the_same_c():
    klr = picture(OPENING.points, "linear", 1, 3)["klr"]
    theirs = LogisticRegression(C=3, tol=1e-10).fit(X, Y)
    assert_allclose(klr["scores"], theirs.decision_function(GRID), atol=1e-3)
    assert klr["norm"] == pytest.approx(np.linalg.norm(theirs.coef_), abs=1e-3)


def test_platt_scaling_fits_smoothed_targets_on_held_out_scores():
    platt = picture(**OPENING.scene)["platt"]
    folds = PredefinedSplit(svms.fold_numbers(X, Y))
    s = cross_val_predict(SVC(C=5, gamma=1), X, Y, cv=folds, method="decision_function")
    assert folds.get_n_splits() == 5
    assert_allclose(platt["held_out"], s, atol=0.05)

    q = np.where(Y > 0, (sum(Y > 0) + 1) / (sum(Y > 0) + 2), 1 / (sum(Y < 0) + 2))
    theirs = LogisticRegression(C=1e9, tol=1e-10)
    theirs.fit(np.r_[s, s][:, None], np.repeat([1, -1], len(s)), sample_weight=np.r_[q, 1 - q])
    assert_allclose([platt["A"], platt["B"]], [*theirs.coef_[0], *theirs.intercept_], atol=0.02)


def test_copies_of_a_point_are_held_out_together():
    folds = svms.fold_numbers(np.r_[X[:13], X[:13]], np.r_[Y[:13], Y[:13]])
    assert folds[:13].tolist() == folds[13:].tolist()


def test_the_distance_to_eta_is_that_on_other_new_points():
    new, _, eta = svmlib.datasets.make_moons(20_000, seed=77)
    result = picture(**OPENING.scene)
    s = SVC(C=5, gamma=1).fit(X, Y).decision_function(new)
    klr = svmlib.KernelLogisticRegression(lam=0.1, gamma=1).fit(X, Y)
    estimates = {
        "theta": expit(s),
        "platt": expit(result["platt"]["A"] * s + result["platt"]["B"]),
        "klr": klr.predict_proba(new)[:, 1],
    }
    expected = {name: np.sqrt(np.mean((g - eta(new)) ** 2)) for name, g in estimates.items()}
    assert result["distances"] == pytest.approx(expected, abs=0.01)


def test_eta_is_on_the_grid_row_by_row_from_the_bottom_left():
    x2, x1 = np.mgrid[-EDGE : EDGE : models.SIDE * 1j, -EDGE : EDGE : models.SIDE * 1j]
    eta = picture([], "linear", 1, 1, "fan")["eta"]
    assert_allclose(expit(eta), expit(2 * x2 * np.exp(x1)).ravel(), atol=2e-3)


@pytest.mark.parametrize("problem", PROBLEMS)
def test_a_sample_has_its_size_and_lies_in_the_square(problem):
    for size in (10, MOST_POINTS, problems.TEST_SIZE):
        points = np.array(sample(problem, size, 3))
        assert points.shape == (size, 3) and np.abs(points).max() <= EDGE
        assert (points == points.round(2)).all()


def test_a_fit_in_many_calls_ends_where_one_call_ends():
    calls = [picture(**OPENING.scene, steps=50)]
    while calls[-1]["smo"] == "running":
        calls.append(picture(**OPENING.scene, steps=50))
    models.latest_fit.cache_clear()
    assert len(calls) > 3 and calls[-1] == picture(**OPENING.scene)


def test_smo_stops_at_its_limit_and_says_so(monkeypatch):
    monkeypatch.setattr(svms, "MOST_STEPS", 100)
    assert picture(OPENING.points, "linear", 1, 1000)["smo"] == "stopped"


@pytest.mark.parametrize("points", [[], [[0, 0, 1]], [[0, 0, -1], [1, 1, -1]]])
def test_no_model_is_fitted_to_fewer_than_two_classes(points):
    result = picture(points, "gaussian", 1, 1, "moons")
    assert [result[name] for name in ("svm", "platt", "klr", "distances")] == [None, None, None, {}]


def test_two_points_give_the_hard_margin_and_nothing_to_hold_out():
    result = picture([[-0.5, 0, -1], [0.5, 0, 1]], "linear", 1, 100)
    assert_allclose(result["svm"]["scores"], 2 * GRID[:, 0], atol=1e-4)
    assert result["platt"] is None


@pytest.mark.parametrize("kernel", KERNELS)
def test_points_in_one_place_give_klr_their_share_of_positives(kernel):
    klr = picture([[1, 1, 1]] * 3 + [[1, 1, -1]], kernel, 1, 1)["klr"]
    assert_allclose(expit(klr["scores"]), 0.75, atol=1e-4)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kernel", KERNELS)
def test_awkward_scenes_give_finite_numbers(kernel):
    rng = np.random.default_rng(0)
    sizes, spreads = (2, 4, 9, 40), (0, 0.01, 1, 100)
    for size, spread, gamma, C in product(sizes, spreads, (0.05, 20), (0.01, 1000)):
        places = (rng.integers(-1, 2, 2) + spread * rng.normal(size=(size, 2))).clip(-EDGE, EDGE)
        points = np.c_[places.round(2), [-1, 1, *rng.choice([-1, 1], size - 2)]].tolist()
        result = picture(points, kernel, gamma, C, "fan", steps=500)
        json.dumps(result, allow_nan=False)
        assert np.abs([result["svm"]["beta"], result["klr"]["beta"]]).max() <= C * 1.001


def test_it_needs_only_numpy():
    program = """
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn", "numba", "pandas", "matplotlib", "joblib"]))
from svmlib.book.playground import PROBLEMS, picture, sample
for problem in PROBLEMS:
    picture(sample(problem, 20, 0), "gaussian", 1, 1, problem)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_larger_c_gives_longer_weights_and_a_smaller_loss():
    for scene in other_samples(REGULARIZATION):
        before, after = (changed(scene, C=C)["svm"] for C in (scene["C"], 10))
        assert after["norm"] > 1.5 * before["norm"]
        assert after["hinge_loss"] < before["hinge_loss"]


def test_the_two_losses_give_similar_boundaries_and_an_outlier_shortens_both_weights():
    for scene in other_samples(LOSSES):
        result = picture(**scene)
        assert np.mean(np.sign(result["svm"]["scores"]) == np.sign(result["klr"]["scores"])) > 0.9

    before = picture(**LOSSES)
    for n in np.flatnonzero(np.array(LOSSES["points"])[:, 2] > 0):
        after = moved(LOSSES, n, (-2.3, -2.3))
        for name in ("svm", "klr"):
            assert after[name]["margins"][n] < -2
            assert after[name]["norm"] < 0.8 * before[name]["norm"]


def test_platt_scaling_is_closer_to_eta_and_hardly_fades_with_c():
    for scene in other_samples(PLATT):
        for C in (1, 0.2):
            result = changed(scene, C=C)
            assert result["platt"]["A"] > 1.5
            assert result["distances"]["platt"] < result["distances"]["theta"]

    result = changed(PLATT, C=0.2)
    s = np.array(result["svm"]["scores"])
    assert expit(s).max() < 0.8
    assert expit(result["platt"]["A"] * s + result["platt"]["B"]).max() > 0.95
    assert expit(result["klr"]["scores"]).max() < 0.8
    distances = changed(PLATT, C=10)["distances"]
    assert abs(distances["klr"] - distances["platt"]) < 0.02


def test_the_weights_lie_along_the_line_until_a_support_vector_leaves_it():
    across = np.array([-0.6, 0.8])
    assert_allclose(np.array(SPAN["points"])[:, :2] @ across, 0, atol=1e-12)
    result = picture(**SPAN)
    for name in ("svm", "klr"):
        scores = np.reshape(result[name]["scores"], (models.SIDE, models.SIDE))
        slope = np.array([scores[0, -1] - scores[0, 0], scores[-1, 0] - scores[0, 0]])
        assert abs(slope @ across) < 1e-4 * np.linalg.norm(slope)

    for n in np.flatnonzero(result["svm"]["beta"]):
        after = moved(SPAN, n, SPAN["points"][n][:2] + across)
        for name in ("svm", "klr"):
            assert abs(after[name]["beta"][n]) > 0.1 * after[name]["norm"]  # w's part across


def test_only_klr_notices_the_removal_of_points_that_are_no_support_vectors():
    before = picture(**SPARSITY)
    assert np.count_nonzero(before["svm"]["beta"]) == pytest.approx(80 / 3, abs=3)
    assert np.count_nonzero(before["klr"]["beta"]) == 80
    for n in np.flatnonzero(np.equal(before["svm"]["beta"], 0))[:10]:
        after = changed(SPARSITY, points=np.delete(SPARSITY["points"], n, axis=0).tolist())
        assert_allclose(after["svm"]["scores"], before["svm"]["scores"], atol=0.01)
        assert after["klr"]["scores"] != before["klr"]["scores"]


def test_each_scene_has_its_section_and_a_link_from_the_lecture():
    headings = re.findall(r"(?m)^## (.+)", prose(CHAPTERS / "playground.ipynb"))
    assert [heading for heading in headings if heading in SCENES] == list(SCENES)
    links = re.findall(r"\(playground\.ipynb#(\S+)\)", prose(LECTURE))
    assert [link.replace("-", " ") for link in links] == list(SCENES)


def test_the_page_states_the_limits_that_the_code_has():
    text = prose(CHAPTERS / "playground.ipynb")
    assert f"at most {MOST_POINTS} points" in text
    assert f"{problems.TEST_SIZE:,} new points" in text


def test_every_label_of_the_widget_is_translated():
    scripts = (ROOT / "_ext" / "static" / "doing" / "playground").glob("*.js")
    used = {
        label for file in scripts for label in re.findall(r'_\("(.+?)"\)', file.read_text("utf-8"))
    }
    assert len(used) > 50 and used - set(labels("zh-Hans")) == set()
    for label in used:
        assert set(re.findall(r"{\d}", label)) == set(re.findall(r"{\d}", labels("zh-Hans")[label]))
