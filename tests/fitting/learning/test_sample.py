"""A part of a sample must look like a sample of observations, also where points repeat."""

import numpy as np
import pytest
from scipy.special import expit, rel_entr

from svmlib import AutoKernelClassifier
from svmlib._fitting.learning.sample import Sample


def sample_of(counts):
    """From a table (points, classes) of counts. A point's position is its number."""
    labels, points = np.nonzero(counts.T)
    own = counts[points, labels].astype(float)
    return Sample(
        points[:, None].astype(np.float32), labels, own, own, own, np.empty((len(own), 0))
    )


def counts_of(sample, shape):
    counts = np.zeros(shape)
    counts[sample.positions[:, 0].astype(int), sample.labels] = sample.counts
    return counts


def test_blocks_share_out_whole_points_and_each_has_the_rare_class():
    rng = np.random.default_rng(0)
    counts = rng.poisson([4, 3, 0.02], (600, 3))
    blocks = [counts_of(block, counts.shape) for block in sample_of(counts).blocks(200, rng)]
    assert len(blocks) == 6
    np.testing.assert_array_equal(sum(blocks), counts)
    assert sum(block.any(axis=1) for block in blocks).max() == 1
    assert np.ptp([np.count_nonzero(block[:, 2]) for block in blocks]) <= 1


@pytest.mark.parametrize("means", [(6, 6), (40, 0.5), (2, 0.3)])
def test_labels_of_pure_noise_are_still_noise_in_a_subsample(means):
    rng = np.random.default_rng(0)
    counts = rng.poisson(means, (4000, 2))
    part = sample_of(counts).at_most(1500, rng)
    assert 1490 < len(part.labels) <= 1500
    np.testing.assert_allclose([part.weight, part.user_weight], [part.counts] * 2)
    kept = counts_of(part, counts.shape)
    kept = kept[kept.any(axis=1)]
    expected = np.outer(kept.sum(axis=1), kept.sum(axis=0)) / kept.sum()
    pearson = np.sum((kept - expected) ** 2 / expected) / len(kept)
    assert pearson == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("seed", range(5))
def test_a_subsample_of_counts_loses_no_class(seed):
    counts = np.tile([500, 300, 0], (1000, 1))
    counts[7, 2] = 1
    part = sample_of(counts).at_most(20, np.random.default_rng(seed))
    assert set(part.labels) == {0, 1, 2}


def test_a_table_of_counts_in_several_blocks_gives_the_true_rates():
    rng = np.random.default_rng(0)
    grid = np.indices((7,) * 4).reshape(4, -1).T
    truth, n = expit(np.sin(grid[:, 0])), 1 + rng.poisson(6, len(grid))
    yes = rng.binomial(n, truth)
    X, y, weight = np.vstack([grid, grid]), np.repeat([0, 1], len(grid)), np.append(n - yes, yes)
    p = AutoKernelClassifier().fit(X, y, sample_weight=weight).predict_proba(grid)[:, 1]
    assert np.mean(rel_entr(truth, p) + rel_entr(1 - truth, 1 - p)) < 0.001
