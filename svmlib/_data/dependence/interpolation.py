"""Rows that lie on the segment between two others of their class, as SMOTE makes them."""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ..._budget import at_once
from ..._threads import slices
from .neighbours import Nearest
from .points import Points

_TINY = 1e-100  # spares equal rows a division by zero
_FINEST = 1e-6  # of a column's range; single precision keeps that much
_MOST_COLUMNS = 12  # chance does not put three rows on a line in so many
_SINE = 0.15  # of the widest angle with a segment, or a row beside another would be between two
# The first look tests one row in twelve, against the nearest fortieth of the rows, to stay cheap.
_FEWEST_PROBES, _ROWS_FOR_A_PROBE, _ROWS_FOR_A_NEIGHBOUR = 40, 12, 40
# A class was oversampled if this share and this number of its rows lie on segments, and this many
# times the share in the class with the fewest, which shows what chance does.
_LEAST_SHARE, _FEWEST_ROWS, _TIMES_CHANCE = 0.1, 5, 5
_MOST_PARALLEL = 0.1  # of a class's segments; even six real rows have fifteen between them
# Rounded points in a segment's bounding box, for each that is on it. With fewer, chance hits it.
_FEWEST_BESIDE = 20
_MOST_COMPARED = 100  # segments; they show that share well enough
_PAIRS_IN_A_ROUND, _PAIRS_AT_ONCE = 5e7, 2**19  # of candidate ends; they bound time and memory
_ROUNDS = 3  # each drops the rows that the last found, which brings the ends of a segment nearer


def parents_of(points: Points, labels: np.ndarray, nearest: Nearest) -> np.ndarray | None:
    """The two rows (2, N) that each row lies between, or itself twice. None if no row does."""
    if (n_columns := min(points.is_measured.sum(), _MOST_COLUMNS)) < 2:
        return None
    # The new rows may have been rounded like the others, so count in units of the last digit.
    used = np.argsort(-points.n_values * points.is_measured, kind="stable")[:n_columns]
    gaps = np.diff(points.ordered[used])
    finest = np.where(gaps > 0, gaps, np.inf).min(axis=1) / gaps.sum(axis=1)
    digits = points.values[:, used] / np.maximum(finest, _FINEST)

    # A few rows are enough to see that there is nothing, but not to be sure of something.
    step = max(len(nearest.rows) // max(_FEWEST_PROBES, len(labels) // _ROWS_FOR_A_PROBE), 1)
    if not _oversampled_classes(digits, labels, Nearest(*(a[::step] for a in nearest))).size:
        return None
    parents = None
    for label in _oversampled_classes(digits, labels, nearest):
        rows = np.flatnonzero(labels == label)
        ends = _ends(digits[rows], points.coordinates[rows])
        if len(np.unique(ends)) >= _FEWEST_ROWS:  # or the class itself is a line
            parents = np.tile(np.arange(len(labels)), (2, 1)) if parents is None else parents
            parents[:, rows] = rows[ends]
    return parents


def _oversampled_classes(digits: np.ndarray, labels: np.ndarray, nearest: Nearest) -> np.ndarray:
    """Chance puts rows on segments too, but in every class, and more rows beside them."""
    others = nearest.others[:, : max(len(labels) // _ROWS_FOR_A_NEIGHBOUR, 8)]
    (offset, pair), own = _between(digits, nearest.rows, others), labels[nearest.rows]
    n_on = np.bincount(own, offset < 1)
    if n_on.max() < _FEWEST_ROWS:
        return np.empty(0, int)
    n_probes, n_near = np.bincount(own), np.bincount(own, offset < 2**2)
    share = n_on / np.maximum(n_probes, 1)
    least = max(_LEAST_SHARE, _TIMES_CHANCE * share[n_probes >= _FEWEST_ROWS].min())
    found = np.flatnonzero((share >= least) & (n_on >= _FEWEST_ROWS) & (n_on > 3 * (n_near - n_on)))
    segments = digits[pair[0]] - digits[pair[1]]
    return found[[_point_every_way(segments[(offset < 1) & (own == label)]) for label in found]]


def _point_every_way(segments: np.ndarray) -> bool:
    """Whether most of the segments (S, d) are parallel to no axis, and to few others.

    Real rows lie on lines too, if they differ in just one column or in two that are proportional,
    perhaps in one class only. But such lines are parallel, and those between neighbours are not.
    """
    others = segments[:: len(segments) // _MOST_COMPARED + 1]
    uu, vv = (segments**2).sum(axis=1)[:, None], (others**2).sum(axis=1)
    shorter = np.minimum(uu, vv)
    off_line = shorter - (segments @ others.T) ** 2 / np.maximum(uu, vv)
    # Both ends are rounded, which moves a segment up to twice as far as a row.
    is_parallel = off_line < np.minimum(_SINE**2 * shorter, 2**2 * segments.shape[1] / 2)
    is_rare = is_parallel.sum(axis=1) <= max(_MOST_PARALLEL * len(others), _FEWEST_ROWS)
    sides = 1 + np.abs(segments)
    is_oblique = sides.prod(axis=1) / sides.max(axis=1) > _FEWEST_BESIDE
    return bool(np.mean(is_rare & is_oblique) > 0.5)


def _ends(digits: np.ndarray, Z: np.ndarray) -> np.ndarray:
    """``parents_of`` within one class. The candidates are the nearest rows in Z."""
    itself = parents = np.tile(np.arange(len(Z)), (2, 1))
    ends, most = itself[0], max(int(np.sqrt(_PAIRS_IN_A_ROUND / len(Z))), 32)
    for _ in range(_ROUNDS):
        search = NearestNeighbors(n_neighbors=min(most, len(ends))).fit(Z[ends])
        offset, pair = _between(
            digits, itself[0], ends[search.kneighbors(Z, return_distance=False)]
        )
        parents = np.where(offset < 1, pair, itself)
        ends = np.flatnonzero(parents[0] == parents[1])
    # Beside an end, rounding hides the angle. Such a row is a near copy of that end.
    search = NearestNeighbors(radius=np.sqrt(digits.shape[1] / 12) / _SINE).fit(digits[ends])
    for end, close in zip(ends, search.radius_neighbors(return_distance=False)):
        if parents[0, end] == end:
            parents[:, ends[close][ends[close] > end]] = end
    return parents[0][parents]  # a parent that proved to be interpolated gives way to its own


def _between(
    digits: np.ndarray, rows: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """How nearly each of the rows (R,) lies between two of its others (R, K), and those two.

    The first is the squared distance from their segment, over what rounding can cause.
    """
    n_pairs = others.shape[1] ** 2
    parts = slices(len(rows), at_once(_PAIRS_AT_ONCE // n_pairs + 1, 5 * 8 * n_pairs))
    offsets, pairs = zip(*(_block_between(digits, rows[part], others[part]) for part in parts))
    return np.concatenate(offsets), np.hstack(pairs)


def _block_between(
    digits: np.ndarray, rows: np.ndarray, others: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    rays = digits[others] - digits[rows, None]
    uv = rays @ rays.transpose(0, 2, 1)
    uu = np.einsum("nkk->nk", uv)
    # Cutting a digit off moves a row by a squared distance of ⅓ on average.
    allowed = np.minimum(_SINE**2 * uu, digits.shape[1] / 2) + _TINY
    uu, vv = uu[:, :, None], uu[:, None]
    offset = (uu * vv - uv**2) / (uu + vv - 2 * uv + _TINY)
    offset /= np.minimum(allowed[:, :, None], allowed[:, None])
    offset = np.where(uv < 0, offset, np.inf).reshape(len(rows), -1)
    each, best = np.arange(len(rows)), offset.argmin(axis=1)
    return offset[each, best], others[each, np.divmod(best, others.shape[1])]
