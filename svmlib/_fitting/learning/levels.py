"""How far apart the levels of a category are, in units of the category's own distance.

At first any two levels are equally far apart, like the corners of one-hot coding. A large table can
show that some are alike, as neighbouring sizes or regions are. There the corners move: each level
of a short category has a learned place, which becomes its features. Other categories keep codes.
"""

from collections.abc import Callable

import numpy as np

_MOST_LEVELS, _MOST_IN_ALL = 24, 120  # each is a further feature in every kernel value


class Levels:
    """The categories of one term. Distances are sums of ``|differences| ** power``."""

    def __init__(self, counts: list[int], power: int, can_move: bool) -> None:
        self._counts, self._power = np.array(counts, int), power
        # Two levels have only their distance to learn, and the shortest categories come first.
        short = [j for j in np.argsort(counts, kind="stable") if 2 < counts[j] <= _MOST_LEVELS]
        short = [j for j, n in zip(short, np.cumsum(self._counts[short])) if n <= _MOST_IN_ALL]
        self.has_codes = ~np.isin(np.arange(len(counts)), short if can_move else [])
        sizes = self._counts[~self.has_codes] + 1  # the last place is that of unseen levels
        self._starts = np.cumsum(sizes) - sizes
        self._spans = [slice(start, start + size) for start, size in zip(self._starts, sizes)]
        self.shape = int(sizes.sum()), int(sizes.max(initial=1))
        """Of the moves: a row for each level that has a place."""

    def add(
        self, D: np.ndarray, codes: np.ndarray, costs: np.ndarray, moves: np.ndarray
    ) -> Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]:
        """Add each category's share to the distances D, times its cost.

        Return the function from a symmetric H to the gradient of ``Σ H · D``, in the logarithms
        of the costs and in the moves.
        """
        from ..._gram.loops import add_hamming, hamming_sums

        plain = np.ascontiguousarray(codes[:, self.has_codes])
        plain_T, placed = np.ascontiguousarray(plain.T), np.flatnonzero(~self.has_codes)
        if plain.size:  # a table of numbers need not wait for these loops to compile
            add_hamming(D, plain, plain_T, costs[self.has_codes].astype(D.dtype))
        one_hot = np.zeros((len(D), len(moves)), D.dtype)
        np.put_along_axis(one_hot, self._starts + codes[:, placed].astype(int), 1, axis=1)
        steps = [places[:, None] - places for places in self._places(moves)]
        between = np.zeros((len(moves), len(moves)), D.dtype)
        for j, span, step in zip(placed, self._spans, steps):
            between[span, span] = costs[j] * (np.abs(step) ** self._power).sum(axis=2)
        if len(placed):
            D += one_hot @ between @ one_hot.T

        def gradient(H: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            by_log_cost, by_move = np.zeros(len(costs)), np.zeros(moves.shape)
            if plain.size:
                by_log_cost[self.has_codes] = costs[self.has_codes] * hamming_sums(
                    H, plain, plain_T
                )
            sums = one_hot.T @ (H @ one_hot)  # of H, over each pair of levels
            for j, span, step in zip(placed, self._spans, steps):
                by_log_cost[j] = np.vdot(sums[span, span], between[span, span])
                slopes = 2 * step if self._power == 2 else np.sign(step)
                by_place = 2 * costs[j] * np.einsum("ab,abf->af", sums[span, span], slopes)
                by_move[span, : len(step)] = by_place / 2 ** (1 / self._power)
            return by_log_cost, by_move

        return gradient

    def heights(self, distances: np.ndarray, moves: np.ndarray) -> list[np.ndarray]:
        """As ``TableKernel`` takes them."""
        places = iter(self._places(moves))
        return [
            np.vstack([np.arange(count)[:, None], -1.0]) if has_codes else distance * next(places)
            for count, has_codes, distance in zip(self._counts, self.has_codes, distances)
        ]

    @property
    def is_code(self) -> np.ndarray:
        """For each of their features."""
        return np.repeat(self.has_codes, np.where(self.has_codes, 1, self._counts + 1))

    def _places(self, moves: np.ndarray) -> list[np.ndarray]:
        """Before any move, they lie 1 apart."""
        own = (moves[span, : span.stop - span.start] for span in self._spans)
        return [(np.eye(len(move)) + move) / 2 ** (1 / self._power) for move in own]
