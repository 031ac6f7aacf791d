"""The gradients of kernel learning against differences, and its parts against plain versions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from svmlib import KernelLogisticRegression, kernels
from svmlib._fitting.learning.ascent import table_kernel
from svmlib._fitting.learning.sample import Sample
from svmlib._fitting.learning.terms import Rough, Smooth
from svmlib._tables.cells import columns_of
from svmlib.learned_kernel.training import fitted_encoder
from svmlib.solvers.klr.evidence import evidence, held_out_fit

rng = np.random.default_rng(0)
N = 60
POINTS = rng.normal(size=(N, 5))
LABELS = (POINTS[:, 0] + rng.logistic(size=N) > 0).astype(int)


def sample_of(positions):
    return Sample(positions.astype(np.float32), LABELS, *np.ones((3, N)), np.empty((N, 0)))


def test_a_folds_gain_is_that_of_a_fit_and_has_its_gradient():
    weight, is_test = rng.choice([0.5, 1, 3], N), np.arange(N) % 3 == 0

    def at(K):
        return held_out_fit(K, LABELS, weight * ~is_test, weight * is_test, None, 1e-20)

    K, change = 5 * kernels.rbf(POINTS, gamma=0.2), kernels.laplacian(POINTS, gamma=0.5)
    fit = KernelLogisticRegression(0.5, "precomputed").fit(K, LABELS, weight * ~is_test)
    shares = np.bincount(LABELS, weight * ~is_test) / weight[~is_test].sum()
    gains = (fit.predict_log_proba(K) - np.log(shares))[np.arange(N), LABELS]
    assert at(K).gain == pytest.approx(gains @ (weight * is_test), abs=1e-3)
    left, right = at(K).factors.T
    slope = (at(K + 1e-4 * change).gain - at(K - 1e-4 * change).gain) / 2e-4
    assert left @ change @ right == pytest.approx(slope, rel=1e-5)


@pytest.mark.parametrize("share", [0.3, 1])
def test_the_gradient_with_leave_one_out(share):
    weight = rng.choice([0.5, 1, 3], N)

    def at(K):
        return evidence(K, LABELS, weight, tol=1e-20, held_out_share=share)

    K, change = 5 * kernels.rbf(POINTS, gamma=0.2), kernels.laplacian(POINTS, gamma=0.5)
    ends = [at(K + step * change) for step in (1e-4, -1e-4)]
    up, down = ((1 - share) * end.value - share * end.held_out_loss for end in ends)
    assert np.vdot(at(K).gradient, change) == pytest.approx((up - down) / 2e-4, rel=1e-5)


def test_leave_one_out_leaves_out_one_unit_of_weight():
    K, weight = kernels.rbf(POINTS, gamma=0.2), 1.0 + np.arange(N) % 3
    total = 0.0
    for row in range(N):
        fit = KernelLogisticRegression(0.5, "precomputed").fit(K, LABELS, weight - np.eye(N)[row])
        total -= weight[row] * fit.predict_log_proba(K[[row]])[0, LABELS[row]]
    assert evidence(K, LABELS, weight).held_out_loss == pytest.approx(total, rel=0.005)


@pytest.mark.parametrize("kind", [Rough, Smooth])
@pytest.mark.parametrize("moves_levels", [False, True])
def test_a_term_matches_its_kernel_object_and_has_its_gradient(kind, moves_levels):
    frame = pd.DataFrame(POINTS).mask(POINTS > 1.8).assign(text=list("abc") * 20)
    frame["shop"] = [f"shop {n // 2}" for n in range(N)]
    frame["size"], frame["side"] = rng.choice(list("SMLXY"), N), rng.choice(list("lr"), N)
    encoder = fitted_encoder(columns_of(frame), True, LABELS, np.ones(N))
    rows = sample_of(encoder.positions(frame))
    term = kind(encoder, rows, 1.0, moves_levels)
    assert len(term.parameters["moves"]) == (4 + 6) * moves_levels
    for value in term.parameters.values():
        value += 0.3 * rng.normal(size=value.shape)

    def plain():
        term.update()
        kernel = table_kernel(encoder, [term.part()])
        return kernel.kernel(kernel.features(rows.positions))

    expected = plain()
    K, gradient = term.matrix(term.layout(rows.positions))
    assert_allclose(K, expected, rtol=1e-5)
    G = rng.normal(size=(N, N)).astype(np.float32)
    for name, slope in gradient(G + G.T).items():
        step = 1e-6 * rng.normal(size=slope.shape)
        term.parameters[name] += step
        assert np.vdot(G + G.T, plain() - expected) == pytest.approx(np.vdot(slope, step), rel=1e-3)
        term.parameters[name] -= step


@pytest.mark.parametrize(
    ("kind", "plain", "height"),
    [(Rough, kernels.Laplacian(1), 0.25), (Smooth, kernels.Matern(0.5), 1.5 / np.sqrt(2))],
)
def test_a_term_on_categories_equals_its_kernel_on_indicators(kind, plain, height):
    frame = pd.DataFrame({count: [f"level {n % count}" for n in range(N)] for count in range(2, 8)})
    encoder = fitted_encoder(columns_of(frame), True, LABELS, np.ones(N))
    rows = sample_of(encoder.positions(frame))
    term, widths = kind(encoder, rows, warp_sd=1.0), np.linspace(0.5, 2, 6)
    term.parameters["widths"] += np.log(widths)
    term.update()
    heights = height * term.start_factor(6) / widths
    indicators = (rows.positions[:, :, None] == np.arange(7)) * heights[:, None]
    K = term.matrix(term.layout(rows.positions))[0]
    assert_allclose(K, term.scale * plain(indicators.reshape(len(K), -1)), rtol=1e-5)
    assert term.layout(rows.positions).codes.shape == (N, 6)


@pytest.mark.parametrize("kernel", [kernels.Laplacian(0.3), kernels.Matern(0.3)], ids=str)
def test_compiled_distances_match_scipys(kernel):
    gram = kernel.gram(POINTS[:7], POINTS)
    gram.compiled = True
    assert_allclose(gram.whole(), kernel(POINTS[:7], POINTS), rtol=1e-13)
