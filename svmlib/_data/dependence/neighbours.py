"""Near copies, and subjects that nothing marks but the closeness of their rows.

Near rows share their label in any table that can be learned. Three things tell a cluster from that.
Its rows are closer together than the spacing of the others would allow. Or the labels differ
suddenly beyond it, whereas a boundary lies between two rows at most in proportion to their
distance. And rows that are nearest in some columns are close in the other columns too.
"""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, ward
from scipy.linalg import pinv
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from ..._budget import at_once
from ..._threads import slices
from .points import significance

_INDEX_BITS = 12  # rows are compared within parts of 4,096, which makes the time linear
# The neighbours of a sample, the probes, are enough to show whether there are clusters.
_FEWEST_PROBES, _ROWS_FOR_A_PROBE, _MOST_PROBES = 160, 4, 2000
_MOST_NEIGHBOURS = 64  # a cluster shows only if some of a row's neighbours lie outside it
_SURE = 3.5  # standard errors; chance gives that to one table in 4,000
_GAP = 1.6  # the next row is this many times as far away as the last of a row's near copies
_MOST_LINKS = 5  # two rows are linked if each is among this many nearest of the other
_N_REGIONS = 15  # three for each of five folds
_ROUNDING = 1e-3  # of a distance in single precision

# Each of these lies between its values on tables with and without clusters.
# How often the nearest row has another label, over how often the farther ones do:
_LESS, _MUCH_LESS = 0.7, 0.2
# How often the farther ones do, over how often random rows do; for two classes, and for more:
_LIKE_STRANGERS = 0.82, 0.9
_VERY_LIKE_STRANGERS = 0.85  # where the spacing shows nothing
# The growth of the distance from one neighbour to the next, over that among the farther ones:
_LONG_STEP, _VERY_LONG_STEP = 1.5, 2.2
# The power of the distance with which labels differ more often; for two classes, and for more:
_SUDDEN = 0.65, 1.2
_CLOSE, _VERY_CLOSE = 0.9, 0.75  # see _closeness_elsewhere


class Nearest(NamedTuple):
    """Some rows, the probes, with their K nearest others."""

    rows: np.ndarray
    """(P,)"""
    others: np.ndarray
    """(P, K), the nearest first."""
    distances: np.ndarray
    """(P, K)"""


def nearest_rows(Z: np.ndarray, of_all: bool = False) -> Nearest:
    """A sample of the rows can show that there are clusters, and it takes all to find them."""
    n_probes = min(max(len(Z) // _ROWS_FOR_A_PROBE, _FEWEST_PROBES), _MOST_PROBES, len(Z))
    n_probes = len(Z) if of_all else n_probes
    count, found = min(len(Z) // 8, _MOST_NEIGHBOURS), []
    for part in _parts(Z, np.arange(len(Z))):
        size = -(-n_probes * len(part) // len(Z))
        # (z, 1, |z|²) times (−2z', |z'|², 1) is the squared distance.
        right = np.ones((len(part), Z.shape[1] + 2), np.float32)
        right[:, :-2] = Z if len(part) == len(Z) else Z[part]
        right[:, -1] = np.einsum("nj,nj->n", right[:, :-2], right[:, :-2])
        for block in slices(size, at_once(size, 2 * 4 * len(part))):
            probes = np.r_[block] * len(part) // size
            left = -2 * right[probes]
            left[:, -2], left[:, -1] = right[probes, -1], 1
            squared = left @ right.T
            squared[np.arange(len(probes)), probes] = np.inf
            # With each row's index in the last bits of its distance, one quick sort orders both.
            packed, mask = np.abs(squared, out=squared).view(np.int32), 2**_INDEX_BITS - 1
            packed &= ~mask
            packed |= np.arange(len(part), dtype=np.int32)
            packed.sort()
            first = packed[:, :count].copy()
            found.append((part[probes], part[first & mask], np.sqrt(first.view(np.float32))))
    return Nearest(*map(np.concatenate, zip(*found)))


def has_clusters(Z: np.ndarray, labels: np.ndarray, nearest: Nearest) -> bool:
    """Whether a row's label can be read from a few rows that belong with it."""
    sizes = np.bincount(labels)
    # Beyond this, rows differ in their labels only because a class has run out.
    count = min(nearest.others.shape[1], max(np.sort(sizes)[-2] // 2, 4))
    differs = labels[nearest.others[:, :count]] != labels[nearest.rows, None]
    farther = slice(count * 3 // 4, count)
    near, far = differs[:, 0].mean(), differs[:, farther].mean()
    by_chance = 1 - sizes[labels[nearest.rows]].mean() / len(labels)
    like_strangers = far > _LIKE_STRANGERS[len(sizes) > 2] * by_chance
    if near >= (_LESS if like_strangers else _MUCH_LESS) * far:
        return False
    if significance(differs[:, farther].mean(axis=1) - differs[:, 0]) < _SURE:
        return False

    logs = np.log(nearest.distances[:, :count] + _ROUNDING).mean(axis=0)
    step = _longest_step(logs)
    if near < _MUCH_LESS * far and step > _VERY_LONG_STEP:
        return True
    if not like_strangers:
        return False
    if step > _LONG_STEP:  # columns with few values make long steps too
        return _closeness_elsewhere(Z, farther) < _VERY_CLOSE
    smooth = far * np.exp(_SUDDEN[len(sizes) > 2] * (logs[0] - logs[farther].mean()))
    is_sudden = near < smooth and far > _VERY_LIKE_STRANGERS * by_chance
    return bool(is_sudden and _closeness_elsewhere(Z, farther) < _CLOSE)


def near_copies(labels: np.ndarray, nearest: Nearest) -> np.ndarray:
    """An id for each set of rows of one class that are far closer together than to the rest."""
    is_gap = nearest.distances[:, 1:] > _GAP * nearest.distances[:, :-1] + 10 * _ROUNDING
    differs = np.cumsum(labels[nearest.others[:, :-1]] != labels[nearest.rows, None], axis=1) > 0
    before_a_gap = np.cumsum((is_gap & ~differs)[:, ::-1], axis=1)[:, ::-1] > 0
    return _components(nearest, before_a_gap)


def neighbourhoods(Z: np.ndarray, labels: np.ndarray, nearest: Nearest) -> np.ndarray:
    """A few regions, each of many whole clusters. Chains of near rows of one class stay whole."""
    for n_links in range(_MOST_LINKS, 0, -1):  # as many as leave no chain larger than a region
        others, near = nearest.others[:, :n_links], np.empty((len(Z), n_links), int)
        near[nearest.rows] = others
        is_linked = (near[others] == nearest.rows[:, None, None]).any(axis=2)
        is_linked[:, 0] = True
        chain = _components(nearest, is_linked & (labels[others] == labels[nearest.rows, None]))
        if np.bincount(chain).max() <= len(Z) / _N_REGIONS:
            break
    sums = np.zeros((chain.max() + 1, Z.shape[1]))
    np.add.at(sums, chain, Z)
    centres = (sums / np.bincount(chain)[:, None])[chain]
    centres = np.arcsinh(centres)  # or outliers would take most of the regions
    group = np.empty(len(Z), int)
    for number, part in enumerate(_parts(centres, np.arange(len(Z)))):
        group[part] = number * _N_REGIONS + fcluster(ward(centres[part]), _N_REGIONS, "maxclust")
    return group


def across_borders(group: np.ndarray, nearest: Nearest) -> np.ndarray:
    """For each row, the nearest other group among its few nearest rows, or else its own."""
    near, across = group[nearest.others[:, : _MOST_LINKS + 1]], np.empty_like(group)
    first_other = (near != group[nearest.rows, None]).argmax(axis=1)
    across[nearest.rows] = near[np.arange(len(near)), first_other]
    return across


def _components(nearest: Nearest, is_linked: np.ndarray) -> np.ndarray:
    row, rank = is_linked.nonzero()
    links = np.ones(len(row)), (nearest.rows[row], nearest.others[row, rank])
    return connected_components(csr_array(links, (len(nearest.rows),) * 2), directed=False)[1]


def _longest_step(logs: np.ndarray) -> float:
    """From the mean log distances. Among independent rows, each doubling of the rank adds alike."""
    ranks = 2 ** np.arange(int(np.log2(len(logs))) + 1)
    expected = np.cumsum(np.append(0, 1 / np.arange(1, len(logs))))[ranks - 1]
    steps = np.diff(logs[ranks - 1]) / np.diff(expected)
    usual = min(steps[-1], np.median(steps))
    return float(steps.max() / usual) if usual > 0 else 0.0


def _closeness_elsewhere(Z: np.ndarray, farther: slice) -> float:
    """How far the nearest row is in columns that did not choose it, over how far other rows are.

    What the choosing columns explain linearly is taken out. Independent rows then give about 1.
    """
    Z = Z[:, Z.any(axis=0)]
    n_parts, near, far = min(Z.shape[1], 6), 0.0, 0.0
    sample = Z[:: len(Z) // 2**_INDEX_BITS + 1]
    for part in range(n_parts if n_parts > 1 else 0):
        is_hidden = np.arange(Z.shape[1]) % n_parts == part
        inputs = sample[:, ~is_hidden] - sample[:, ~is_hidden].mean(axis=0)
        # The order of the products avoids a slope for each pair of columns in a wide table.
        explained = np.linalg.multi_dot([Z[:, ~is_hidden], pinv(inputs), sample[:, is_hidden]])
        rows, others, _ = nearest_rows(Z[:, ~is_hidden])
        for rest in (Z[:, is_hidden] - explained).T:
            near += np.abs(rest[others[:, 0]] - rest[rows]).mean()
            far += np.abs(rest[others[:, farther]] - rest[rows, None]).mean()
    return near / far if far > _ROUNDING else 1.0


def _parts(Z: np.ndarray, rows: np.ndarray) -> list[np.ndarray]:
    """Halve the rows across their longest direction, until each part is small enough."""
    if len(rows) <= 2**_INDEX_BITS:
        return [rows]
    sample = Z[rows[:: len(rows) // 256]]
    direction = np.linalg.svd(sample - sample.mean(axis=0), full_matrices=False)[2][0]
    halves = np.array_split(rows[np.argsort(Z[rows] @ direction, kind="stable")], 2)
    return [part for half in halves for part in _parts(Z, np.sort(half))]
