"""The two terms of the learned kernel, and their gradients in scales, widths and warps.

A term is ``scale * kernel(features)``, in single precision. A number's feature is piecewise linear
in its position: each interval between knots has a fixed rise, which is divided by the variable's
width and multiplied by the slope of its warp. A category keeps its codes, and two different ones
lie a fixed distance apart, divided by its width.

``Kernel.gradient`` would serve for the widths, as in chapter 9. A warp needs the gradient in every
feature of every row, which costs the same one pass over the pairs.
"""

from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from ...kernels import Kernel, Laplacian, Matern
from ...learned_kernel.encoder import Category, Number, Variable
from .sample import Sample

_START_SCALE = 4.0  # a variance of the scores: each term moves the log-odds by about ±2
_WARP_POINTS = 16  # the log slope is linear between this many ranks
_WARP_LENGTH = 0.25  # log slopes at ranks this far apart have the correlation 1/e
_SOFT_LIMIT = 3.0  # standard deviations; an outlier would otherwise be far from every other row
_RANK_SHARE = 0.4  # a share of the rank spreads the crowded end of a skewed column
_TAIL = 0.005  # this share at each end does not set the standard deviation

Parameters = dict[str, np.ndarray]
Backward = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Layout(NamedTuple):
    """Where some rows lie among the knots and levels. It is the same for both terms."""

    interpolation: sparse.csr_array
    """From the heights of all knots to the numbers' features, row after row."""
    codes: np.ndarray
    """Shape (n_rows, n_categories)."""


class Term:
    """``scale * kernel`` on the features. At 0, each parameter is at the centre of its prior."""

    on_ranks: ClassVar[bool]
    level_distance: ClassVar[float]
    """Between two levels: that of a typical pair of rows in a continuous column."""
    warp_share: ClassVar[float]
    """Of the method's ``warp_sd``."""

    def __init__(self, variables: list[Variable], sample: Sample, warp_sd: float) -> None:
        """The encoder puts numbers before categories."""
        numbers = [variable for variable in variables if isinstance(variable, Number)]
        self._n_knots = np.array([len(number.knots) for number in numbers], dtype=int)
        self._n_levels = [len(v.levels) for v in variables if isinstance(v, Category)]
        self._start_rises = np.zeros((len(numbers), self._n_knots.max(initial=1)))
        self._basis = np.zeros((*self._start_rises.shape, _WARP_POINTS))
        self._medians = [int(np.searchsorted(number.knots, number.median)) for number in numbers]
        for index, number in enumerate(numbers):
            mass = _mass_at_knots(sample.positions[:, index], sample.weight, len(number.knots))
            ranks = np.cumsum(mass) - mass / 2
            heights = ranks if self.on_ranks else _standardized(number.knots, mass, ranks)
            self._start_rises[index, 1 : len(mass)] = np.diff(heights)
            if len(mass) > 2:
                self._basis[index, 1 : len(mass)] = _warp_basis((ranks[1:] + ranks[:-1]) / 2)
        self._warp_sd = warp_sd * self.warp_share
        self.parameters: Parameters = {  # chapter 9's ψ: all are logarithms
            "scale": np.zeros(1),
            "common_width": np.zeros(1),
            "widths": np.zeros(len(variables)),
            "warps": np.zeros((len(numbers), _WARP_POINTS)),
        }
        self.update()

    def update(self) -> None:
        """Take up a change of ``parameters``."""
        psi, n_numbers = self.parameters, len(self._n_knots)
        self.scale = _START_SCALE * float(np.exp(psi["scale"][0]))
        start = np.log(self.start_factor(len(psi["widths"])))
        log_factors = start - psi["common_width"] - psi["widths"]  # a factor is 1 / width
        log_slopes = np.einsum("vkp,vp->vk", self._basis, self._warp_sd * psi["warps"])
        self._rises = self._start_rises * np.exp(log_factors[:n_numbers, None] + log_slopes)
        self._code_distances = self.level_distance * np.exp(log_factors[n_numbers:])

    def layout(self, positions: np.ndarray) -> Layout:
        """From the encoder's positions (n_rows, n_variables)."""
        numbers, codes = np.hsplit(positions, [len(self._n_knots)])
        below = np.minimum(numbers.astype(int), self._n_knots - 2)
        beyond = (numbers - below).ravel()
        knot = (below + self._rises.shape[1] * np.arange(len(self._n_knots))).ravel()
        shares, knots = np.column_stack([1 - beyond, beyond]), np.column_stack([knot, knot + 1])
        interpolation = sparse.csr_array(
            (shares.ravel(), knots.ravel(), 2 * np.arange(numbers.size + 1)),
            shape=(numbers.size, self._rises.size),
        )
        return Layout(interpolation, np.array(codes, np.float32, order="C"))

    def matrix(self, layout: Layout) -> tuple[np.ndarray, Callable[[np.ndarray], Parameters]]:
        """K, and the function from a symmetric G to ``Σ G · ∂K`` for each parameter."""
        U = layout.interpolation @ np.cumsum(self._rises, axis=1).ravel()
        U = U.reshape(len(layout.codes), len(self._n_knots))
        U = (U - U.mean(axis=0)).astype(np.float32)
        K, backward = self.values(U, layout.codes)

        def gradient(G: np.ndarray) -> Parameters:
            # The chain rule, back from the features to the knots' heights and to the rises.
            by_feature, by_log_code_distance = backward(G)
            by_height = (layout.interpolation.T @ by_feature.ravel()).reshape(self._rises.shape)
            by_log_rise = np.cumsum(by_height[:, ::-1], axis=1)[:, ::-1] * self._rises
            by_log_width = -np.append(by_log_rise.sum(axis=1), by_log_code_distance)
            return {
                "scale": np.einsum("ij,ij->i", G, K).sum(keepdims=True, dtype=float),
                "common_width": by_log_width.sum(keepdims=True),
                "widths": by_log_width,
                "warps": self._warp_sd * np.einsum("vkp,vk->vp", self._basis, by_log_rise),
            }

        return K, gradient

    def heights(self) -> list[np.ndarray]:
        """As ``TableKernel`` takes them."""
        numbers = [np.cumsum(rises[:count]) for rises, count in zip(self._rises, self._n_knots)]
        return numbers + [np.vstack([np.arange(count)[:, None], -1.0]) for count in self._n_levels]

    @property
    def kernel(self) -> Kernel:
        """On the features that ``heights`` gives."""
        raise NotImplementedError

    def start_factor(self, n_variables: int) -> float:
        """1 / width at which a typical pair of rows has a correlation of about 0.6."""
        raise NotImplementedError

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        """K, and the function from G to the gradient of ``Σ G · K`` in U and log code distances."""
        raise NotImplementedError


class Rough(Term):
    """The Laplacian kernel on ranks. It makes steps and additive effects, as trees do."""

    on_ranks, level_distance, warp_share = True, 0.5, 1.0

    @property
    def kernel(self) -> Kernel:
        return Laplacian(1.0, self._code_distances)

    def start_factor(self, n_variables: int) -> float:
        return 1.5 / n_variables

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        from ..._gram.loops import exp_in_place, signed_sums, summed_differences

        U_T = np.ascontiguousarray(U.T)
        K = summed_differences(U, U_T, False)
        by_log_cost = _add_code_costs(K, codes, self._code_distances)
        exp_in_place(np.negative(K, out=K))
        K *= self.scale

        def backward(G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            H = G * K
            return -2 * signed_sums(H, U, U_T), -by_log_cost(H)

        return K, backward


class Smooth(Term):
    """The Matérn kernel on standardized values. It makes oblique boundaries, as trees cannot."""

    on_ranks, level_distance, warp_share = False, 1.5, 1 / 3

    @property
    def kernel(self) -> Kernel:
        return Matern(0.5, 2.5, self._code_distances)

    def start_factor(self, n_variables: int) -> float:
        return 0.42 / np.sqrt(n_variables)

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        from ..._gram.loops import exp_in_place, summed_differences

        # K = a (1 + ρ + ρ²/3) exp(−ρ), computed in place. At first, t is ρ².
        V = U * np.float32(np.sqrt(5))
        t = summed_differences(V, np.ascontiguousarray(V.T), True)
        by_log_cost = _add_code_costs(t, codes, 5 * self._code_distances**2)
        K = t / 3
        decay = np.negative(np.sqrt(t, out=t))
        exp_in_place(decay)
        decay *= self.scale
        t += 1
        t *= decay  # from here on it is −6/5 of the slope of K in the squared distance
        K *= decay
        K += t

        def backward(G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            H = G * t
            return 10 / 3 * (H @ U - H.sum(axis=1, keepdims=True) * U), -by_log_cost(H) / 3

        return K, backward


def _add_code_costs(
    D: np.ndarray, codes: np.ndarray, costs: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Add each column's cost to D where codes differ. Return H ↦ ``∂(Σ H · D) / ∂ log costs``."""
    from ..._gram.loops import add_hamming, hamming_sums

    if not len(costs):  # a table of numbers need not wait for these loops to compile
        return lambda H: costs
    codes_T = np.ascontiguousarray(codes.T)
    add_hamming(D, codes, codes_T, costs.astype(D.dtype))
    return lambda H: costs * hamming_sums(H, codes, codes_T)


def _mass_at_knots(positions: np.ndarray, weight: np.ndarray, n_knots: int) -> np.ndarray:
    """Each row's share of the weight, divided between the two knots beside it."""
    below = np.minimum(positions.astype(int), n_knots - 2)
    upper = weight * (positions - below)
    mass = np.bincount(below, weight - upper, n_knots) + np.bincount(below + 1, upper, n_knots)
    return mass / mass.sum()


def _standardized(knots: np.ndarray, mass: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The knots' heights: a mixture of standard scores and ranks, with variance 1."""
    if len(knots) == 2 or mass.max() == 1:
        return np.linspace(0, Smooth.level_distance, len(knots))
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
    grid = (np.arange(_WARP_POINTS) + 0.5) / _WARP_POINTS
    values, vectors = np.linalg.eigh(np.exp(-np.abs(grid[:, None] - grid) / _WARP_LENGTH))
    root = (vectors * np.sqrt(values)) @ vectors.T
    return np.column_stack([np.interp(ranks, grid, function) for function in root])
