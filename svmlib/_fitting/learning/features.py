"""The features of one term of the kernel, as a differentiable function of widths and warps.

A number's feature is piecewise linear in its position. Each interval between knots has a fixed
rise, which is divided by the variable's width and multiplied by the slope of its warp.
A category keeps its codes. Two different ones lie a fixed step apart, divided by its width.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ...learned_kernel.encoder import Category, Number, Variable
from .sample import Sample

WARP_POINTS = 16  # the log slope is linear between this many ranks
_WARP_LENGTH = 0.25  # log slopes at ranks this far apart have the correlation 1/e
_SOFT_LIMIT = 3.0  # standard deviations; an outlier would otherwise be far from every other row
_RANK_SHARE = 0.4  # a share of the rank spreads the crowded end of a skewed column
_TAIL = 0.005  # this share at each end does not set the standard deviation
# Two values are as far apart as a typical pair of rows is in a continuous column.
_RANK_STEP, _STANDARD_STEP = 0.5, 1.5


class Layout(NamedTuple):
    """Where the rows of a block lie among the knots and levels."""

    interpolation: sparse.csr_array
    """From the heights of all knots to the numbers' features, row after row."""
    codes: np.ndarray
    """Shape (n_rows, n_categories), in single precision."""


class FeatureMap:
    def __init__(self, variables: list[Variable], sample: Sample, on_ranks: bool) -> None:
        """The encoder puts numbers before categories."""
        numbers = [variable for variable in variables if isinstance(variable, Number)]
        self._n_levels = [len(v.levels) for v in variables if isinstance(v, Category)]
        self.n_numbers, self.n_variables = len(numbers), len(variables)
        self._n_knots = np.array([len(number.knots) for number in numbers], dtype=int)
        self._rises = np.zeros((len(numbers), self._n_knots.max(initial=1)))
        self._basis = np.zeros((*self._rises.shape, WARP_POINTS))
        for index, number in enumerate(numbers):
            mass = _mass_at_knots(sample.positions[:, index], sample.weight, len(number.knots))
            ranks = np.cumsum(mass) - mass / 2
            heights = ranks if on_ranks else _standardized(number.knots, mass, ranks)
            self._rises[index, 1 : len(mass)] = np.diff(heights)
            if len(mass) > 2:
                self._basis[index, 1 : len(mass)] = _warp_basis((ranks[1:] + ranks[:-1]) / 2)
        self._step = _RANK_STEP if on_ranks else _STANDARD_STEP

    def layout(self, positions: np.ndarray) -> Layout:
        own = positions[:, : self.n_numbers]
        below = np.minimum(own.astype(int), self._n_knots - 2)
        beyond = (own - below).ravel()
        knot = (below + self._rises.shape[1] * np.arange(self.n_numbers)).ravel()
        entries = np.column_stack([1 - beyond, beyond]), np.column_stack([knot, knot + 1])
        interpolation = sparse.csr_array(
            (entries[0].ravel(), entries[1].ravel(), 2 * np.arange(own.size + 1)),
            shape=(own.size, self._rises.size),
        )
        return Layout(
            interpolation, np.array(positions[:, self.n_numbers :], np.float32, order="C")
        )

    def move_to(self, log_factors: np.ndarray, warps: np.ndarray) -> None:
        """Set the log of 1 / width (n_variables,) and the warps (n_numbers, WARP_POINTS)."""
        log_slopes = np.einsum("vkp,vp->vk", self._basis, warps)
        self._moved = self._rises * np.exp(log_factors[: self.n_numbers, None] + log_slopes)
        self.code_distances = self._step * np.exp(log_factors[self.n_numbers :])

    def features(self, layout: Layout) -> np.ndarray:
        """Shape (n_rows, n_numbers), in single precision."""
        numbers = layout.interpolation @ np.cumsum(self._moved, axis=1).ravel()
        numbers = numbers.reshape(len(layout.codes), self.n_numbers)
        return (numbers - numbers.mean(axis=0)).astype(np.float32)

    def gradient(
        self, layout: Layout, by_feature: np.ndarray, by_log_distance: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """From the gradient in features and log ``code_distances`` to that for ``move_to``."""
        by_height = layout.interpolation.T @ by_feature.ravel()
        by_rise = np.cumsum(by_height.reshape(self._rises.shape)[:, ::-1], axis=1)[:, ::-1]
        by_log_slope = by_rise * self._moved
        by_log_factor = np.append(by_log_slope.sum(axis=1), by_log_distance)
        return by_log_factor, np.einsum("vkp,vk->vp", self._basis, by_log_slope)

    def heights(self) -> list[np.ndarray]:
        """As ``TableKernel`` takes them."""
        numbers = [np.cumsum(rises[:count]) for rises, count in zip(self._moved, self._n_knots)]
        return numbers + [np.vstack([np.arange(count)[:, None], -1.0]) for count in self._n_levels]


def _mass_at_knots(positions: np.ndarray, weight: np.ndarray, n_knots: int) -> np.ndarray:
    """Each row's share of the weight, divided between the two knots beside it."""
    below = np.minimum(positions.astype(int), n_knots - 2)
    upper = weight * (positions - below)
    mass = np.bincount(below, weight - upper, n_knots) + np.bincount(below + 1, upper, n_knots)
    return mass / mass.sum()


def _standardized(knots: np.ndarray, mass: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    if len(knots) == 2 or mass.max() == 1:
        return np.linspace(0, _STANDARD_STEP, len(knots))
    low, high = knots[np.searchsorted(np.cumsum(mass), [_TAIL, 1 - _TAIL])]
    low, high = (low, high) if low < high else knots[[0, -1]]
    # The result must not depend on the rounding of a change of units.
    z = np.clip((knots - low) / (high - low), -1e6, 1e6).astype(np.float32).astype(float)
    inner = np.clip(z, 0, 1)
    z = (z - mass @ inner) / _deviation(inner, mass)
    z /= np.hypot(1, z / _SOFT_LIMIT)
    z = (1 - _RANK_SHARE) * z / _deviation(z, mass) + _RANK_SHARE * ranks / _deviation(ranks, mass)
    return z / _deviation(z, mass)


def _deviation(values: np.ndarray, mass: np.ndarray) -> float:
    return float(np.sqrt(mass @ (values - mass @ values) ** 2))


def _warp_basis(ranks: np.ndarray) -> np.ndarray:
    """Functions of the rank whose sum with standard normal factors is the prior of a log slope."""
    grid = (np.arange(WARP_POINTS) + 0.5) / WARP_POINTS
    values, vectors = np.linalg.eigh(np.exp(-np.abs(grid[:, None] - grid) / _WARP_LENGTH))
    root = (vectors * np.sqrt(values)) @ vectors.T
    return np.column_stack([np.interp(ranks, grid, function) for function in root])
