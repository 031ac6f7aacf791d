"""The two terms of the learned kernel, and their gradients in scales, widths and warps.

A term is ``scale * kernel(features)``, in single precision. A number's feature is piecewise linear
in its position: each interval between knots has a fixed rise, which is divided by the variable's
width and multiplied by the slope of its warp. The distances between a category's levels are those
of ``levels.py``, divided by its width.

``Kernel.gradient`` would serve for the widths, as in chapter 9. A warp needs the gradient in every
feature of every row, which costs the same one pass over the pairs. A feature is 0 at its
number's origin whatever the parameters are, so a sparse column needs only its stored entries.
"""

from collections.abc import Callable
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import sparse

from ..._budget import at_once
from ..._gram import tables
from ..._gram.split import Split, split_up
from ..._gram.tables import Table
from ..._threads import slices
from ...kernels import Kernel, Laplacian, Matern
from ...learned_kernel.encoder import Category, Encoder
from ...learned_kernel.knots import Knots
from .levels import Levels
from .sample import Sample

START_SCALE = 4.0  # a variance of the scores: each term moves the log-odds by about ±2
_WARP_POINTS = 16  # the log slope is linear between this many ranks
_WARP_LENGTH = 0.25  # log slopes at ranks this far apart have the correlation 1/e
_SOFT_LIMIT = 3.0  # standard deviations; an outlier would otherwise be far from every other row
_RANK_SHARE = 0.4  # a share of the rank spreads the crowded end of a skewed column
_TAIL = 0.005  # this share at each end does not set the standard deviation
_ROUNDING = 1e-10  # of a sum of shares

Parameters = dict[str, np.ndarray]
Backward = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray, np.ndarray]]


class Layout(NamedTuple):
    """Where some rows lie among the knots and levels. It is the same for all terms."""

    numbers: Split
    """Their positions. The features have the same entries."""
    interpolation: sparse.csr_array
    """From the heights of all knots to those entries."""
    codes: np.ndarray
    """Shape (n_rows, n_categories)."""


class Part(NamedTuple):
    """A term as it is stored: ``scale * kernel`` on the features that these heights give."""

    heights: list[np.ndarray]
    kernel: Kernel
    scale: float
    order: np.ndarray | slice = slice(None)
    """In which the kernel takes the features."""


class Term:
    """``scale * kernel`` on the features. At 0, each parameter is at the centre of its prior."""

    on_ranks: ClassVar[bool]
    power: ClassVar[int]
    """Of the differences that add up to a distance."""
    level_distance: ClassVar[float]
    """Between two levels: that of a typical pair of rows in a continuous column."""
    warp_share: ClassVar[float]
    """Of the method's ``warp_sd``."""

    def __init__(
        self, encoder: Encoder, sample: Sample, warp_sd: float, moves_levels: bool = False
    ) -> None:
        """The encoder puts numbers before categories."""
        variables, knots = encoder.variables, encoder.knots
        self._knots = knots
        n_levels = [len(v.levels) for v in variables if isinstance(v, Category)]
        self._levels = Levels(n_levels, self.power, moves_levels)
        mass = mass_at_knots(knots, sample.positions[:, : len(knots)], sample.weight)
        ranks = knots.running_sums(mass) - mass / 2
        # A knot's rise is that of the interval below it, so the first knot has none.
        heights = ranks if self.on_ranks else _standardized(knots, mass, ranks)
        self._start_rises = np.diff(heights, prepend=0)
        self._start_rises[knots.first] = 0
        self._from_grid = _from_grid(knots, (ranks + np.roll(ranks, 1)) / 2)
        self._warp_sd = warp_sd * self.warp_share
        self.parameters: Parameters = {  # chapter 9's ψ: all but the moves are logarithms
            "scale": np.zeros(1),
            "common_width": np.zeros(1),
            "widths": np.zeros(len(variables)),
            "warps": np.zeros((len(knots), _WARP_POINTS)),
            "moves": np.zeros(self._levels.shape),
        }
        self.update()

    def update(self) -> None:
        """Take up a change of ``parameters``."""
        psi, n_numbers = self.parameters, len(self._knots)
        self.scale = START_SCALE * float(np.exp(psi["scale"][0]))
        start = np.log(self.start_factor(len(psi["widths"])))
        log_factors = start - psi["common_width"] - psi["widths"]  # a factor is 1 / width
        self._log_factors = log_factors[:n_numbers]
        self._code_distances = self.level_distance * np.exp(log_factors[n_numbers:])

    def _rises(self) -> np.ndarray:
        """By knot. They are not kept, since a wide table has many knots and a term in each fold."""
        on_grid = self.parameters["warps"] @ (self._warp_sd * _warp_root())
        log_slopes = self._from_grid @ on_grid.ravel()
        log_slopes += np.repeat(self._log_factors, self._knots.counts)
        return self._start_rises * np.exp(log_slopes, out=log_slopes)

    def layout(self, positions: Table) -> Layout:
        """From the encoder's positions (n_rows, n_variables)."""
        numbers, codes = positions[:, : len(self._knots)], positions[:, len(self._knots) :]
        (split,), order = split_up(numbers)
        below, beyond = self._knots.beside(split.entries, split.by_column(order))
        interpolation = _interpolation(below, beyond, len(self._start_rises))
        return Layout(split, interpolation, np.array(tables.dense(codes), np.float32, order="C"))

    def matrix(self, layout: Layout) -> tuple[np.ndarray, Callable[[np.ndarray], Parameters]]:
        """K, and the function from a symmetric G to ``Σ G · ∂K`` for each parameter."""
        knots, rises = self._knots, self._rises()

        def centred(entries: np.ndarray) -> np.ndarray:
            """In its full columns, so that single precision keeps their digits."""
            full = entries[: layout.numbers.full.size].reshape(layout.numbers.full.shape)
            full -= full.mean(axis=0)
            return entries

        entries = centred(layout.interpolation @ knots.from_origin(np.cumsum(rises)))
        entries = entries.astype(np.float32)
        K, backward = self.values(layout.numbers.with_entries(entries), layout.codes)

        def gradient(G: np.ndarray) -> Parameters:
            # The chain rule, back from the features to the knots' heights and to the rises.
            by_entry, by_log_code_distance, by_move = backward(G)
            by_height = layout.interpolation.T @ centred(by_entry.astype(float))
            by_height[knots.origin] -= knots.sums(by_height)
            # Each number's share now sums to 0, so one running sum serves all numbers.
            by_log_rise = np.cumsum(by_height[::-1])[::-1] * rises
            by_log_width = -np.append(knots.sums(by_log_rise), by_log_code_distance)
            by_grid = (self._from_grid.T @ by_log_rise).reshape(-1, _WARP_POINTS)
            return {
                "scale": np.einsum("ij,ij->i", G, K).sum(keepdims=True, dtype=float),
                "common_width": by_log_width.sum(keepdims=True),
                "widths": by_log_width,
                "warps": by_grid @ (self._warp_sd * _warp_root()),
                "moves": by_move,
            }

        return K, gradient

    def part(self) -> Part:
        is_code = np.append(np.zeros(len(self._knots), bool), self._levels.is_code)
        return Part(self.heights(), self.kernel, self.scale, np.argsort(is_code, kind="stable"))

    def heights(self) -> list[np.ndarray]:
        """As ``TableKernel`` takes them."""
        of_levels = self._levels.heights(self._code_distances, self.parameters["moves"])
        return self._knots.apart(self._knots.from_origin(np.cumsum(self._rises()))) + of_levels

    @property
    def kernel(self) -> Kernel:
        """On the features that ``heights`` gives."""
        raise NotImplementedError

    def start_factor(self, n_variables: int) -> float:
        """1 / width at which a typical pair of rows has a correlation of about 0.6."""
        raise NotImplementedError

    def values(self, U: Split, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        """K, and the function from G to the gradient of ``Σ G · K``.

        That is in the entries of U, in the log code distances, and in the levels' moves.
        """
        raise NotImplementedError


class Rough(Term):
    """The Laplacian kernel on ranks. It makes steps and additive effects, as trees do."""

    on_ranks, power, level_distance, warp_share = True, 1, 0.5, 1.0

    @property
    def kernel(self) -> Kernel:
        return Laplacian(1.0, self._code_distances[self._levels.has_codes])

    def start_factor(self, n_variables: int) -> float:
        return 1.5 / n_variables

    def values(self, U: Split, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        from ..._gram.loops import exp_in_place

        K = U.distances(U, squared=False)
        of_levels = self._levels.add(K, codes, self._code_distances, self.parameters["moves"])
        exp_in_place(np.negative(K, out=K))
        K *= self.scale

        def backward(G: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            H = G * K
            by_log_cost, by_move = of_levels(H)
            return -2 * U.signed_sums(H), -by_log_cost, -by_move

        return K, backward


class Smooth(Term):
    """The Matérn kernel on standardized values. It makes oblique boundaries, as trees cannot."""

    on_ranks, power, level_distance, warp_share = False, 2, 1.5, 1 / 3

    @property
    def kernel(self) -> Kernel:
        return Matern(0.5, 2.5, self._code_distances[self._levels.has_codes])

    def start_factor(self, n_variables: int) -> float:
        return 0.42 / np.sqrt(n_variables)

    def values(self, U: Split, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        from ..._gram.loops import exp_in_place

        # K = a (1 + ρ + ρ²/3) exp(−ρ), computed in place. At first, t is ρ².
        V = U.with_entries(U.entries * np.float32(np.sqrt(5)))
        t = V.distances(V, squared=True)
        costs = 5 * self._code_distances**2
        of_levels = self._levels.add(t, codes, costs, self.parameters["moves"])
        K = t / 3
        decay = np.negative(np.sqrt(t, out=t))
        exp_in_place(decay)
        decay *= self.scale
        t += 1
        t *= decay  # from here on it is −6/5 of the slope of K in the squared distance
        K *= decay
        K += t

        def backward(G: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            H = G * t
            pull = U.weighted_sums(H) - U.by_row(H.sum(axis=1)) * U.entries
            by_log_cost, by_move = of_levels(H)
            return 10 / 3 * pull, -by_log_cost / 3, -by_move / 6

        return K, backward


def _interpolation(below: np.ndarray, beyond: np.ndarray, length: int) -> sparse.csr_array:
    """The matrix that takes ``length`` heights to those a share ``beyond`` the places ``below``."""
    shares, places = np.repeat(beyond, 2), np.repeat(below.astype(np.int32), 2)
    np.subtract(1, beyond, out=shares[::2])
    places[1::2] += 1
    starts = np.arange(0, len(places) + 1, 2, dtype=np.int32)
    return sparse.csr_array((shares, places, starts), (len(below), length))


def mass_at_knots(knots: Knots, positions: Table, weight: np.ndarray) -> np.ndarray:
    """Each row's share of the weight, divided between the two knots beside it."""
    mass, share = np.zeros(len(knots.owner)), weight / weight.sum()
    bytes_each = 100 * tables.n_filled(positions).sum() / len(share)
    for rows in slices(len(share), at_once(len(share), bytes_each)):
        cells = sparse.coo_array(positions[rows])
        mass += share[rows][cells.row] @ _interpolation(
            *knots.beside(cells.data, cells.col), len(mass)
        )
    mass[knots.origin] += 1 - knots.sums(mass)  # that of the zeros
    return np.where(mass > _ROUNDING, mass, 0)


def _standardized(knots: Knots, mass: np.ndarray, ranks: np.ndarray) -> np.ndarray:
    """The knots' heights: a mixture of standard scores and ranks, with variance 1."""
    owner, values = knots.owner, knots.values

    def mean(by_knot: np.ndarray) -> np.ndarray:
        return knots.sums(mass * by_knot)[owner]

    def deviation(by_knot: np.ndarray) -> np.ndarray:
        variance = mean((by_knot - mean(by_knot)) ** 2)
        return np.sqrt(np.where(variance > 0, variance, 1))

    def quantile(share: float) -> np.ndarray:
        return knots.first + knots.sums(ranks + mass / 2 < share - _ROUNDING).astype(int)

    low, high = quantile(_TAIL), quantile(1 - _TAIL)
    low, high = values[np.where(low < high, [low, high], [knots.first, knots.last])][:, owner]
    # The result must not depend on the rounding of a change of units.
    z = np.clip((values - low) / (high - low), -1e6, 1e6).astype(np.float32).astype(float)
    inner = np.clip(z, 0, 1)
    z = (z - mean(inner)) / deviation(inner)
    z /= np.hypot(1, z / _SOFT_LIMIT)
    z = (1 - _RANK_SHARE) * z / deviation(z) + _RANK_SHARE * ranks / deviation(ranks)
    # Two values are two levels, and one value in all of the sample has no spread.
    is_even = (knots.counts == 2) | (knots.sums(mass > 0) == 1)
    even = (np.arange(len(owner)) - knots.first[owner]) / (knots.counts - 1)[owner]
    return np.where(is_even[owner], Smooth.level_distance * even, z / deviation(z))


def _from_grid(knots: Knots, ranks: np.ndarray) -> sparse.csr_array:
    """From each number's log slopes on a grid of ranks to those at these ranks, by knot."""
    places = np.clip(ranks * _WARP_POINTS - 0.5, 0, _WARP_POINTS - 1)
    below = np.minimum(places.astype(int), _WARP_POINTS - 2)
    matrix = _interpolation(
        below + _WARP_POINTS * knots.owner, places - below, _WARP_POINTS * len(knots)
    )
    matrix.data *= np.repeat(knots.counts[knots.owner] > 2, 2)  # one interval has nothing to warp
    return matrix


@cache
def _warp_root() -> np.ndarray:
    """Standard normal factors times this symmetric matrix are the prior of the log slopes."""
    grid = (np.arange(_WARP_POINTS) + 0.5) / _WARP_POINTS
    values, vectors = np.linalg.eigh(np.exp(-np.abs(grid[:, None] - grid) / _WARP_LENGTH))
    return (vectors * np.sqrt(values)) @ vectors.T
