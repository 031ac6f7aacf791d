"""How much the fitted probabilities depend on each column."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any, cast

import numpy as np

from ..._gram.distance import ColumnwiseGram
from ..._model import links
from ..._model.expansion import Expansion
from ..._threads import parallel_map, slices
from ...kernels import Kernel, Linear, Sum
from ...learned_kernel.kernel import TableKernel
from .sample import Sample

_FEWEST_ROWS, _MOST_ROWS = 64, 500  # the importances are means over this many random rows
_WORK = 2e9  # over columns times vectors times features, it gives the number of rows
_WORK_OF_A_VALUE = 100  # its exponentials and roots, counted in features
_VALUES_AT_ONCE = 2**17  # 1 MB, so that the distances stay in the processor's cache


def importances(kernel: TableKernel, expansion: Expansion, rows: Sample, seed: int) -> np.ndarray:
    """The mean squared change in the probabilities when a column takes another row's value.

    The shares sum to 1. They are Sobol's total indices, normalized.
    """
    n_vectors, width = expansion.vectors.shape
    variables_of = defaultdict(list)
    for index, variable in enumerate(kernel.encoder.variables):
        variables_of[variable.column].append(index)
    change = np.zeros(len(kernel.encoder.kinds))
    if variables_of:
        work = len(variables_of) * n_vectors * (width + _WORK_OF_A_VALUE)
        shape = 2, int(np.clip(_WORK / work, _FEWEST_ROWS, _MOST_ROWS))
        drawn = np.random.default_rng(seed).choice(
            len(rows.weight), shape, p=rows.weight / rows.weight.sum()
        )
        own, other = (kernel.features(rows.positions[each]) for each in drawn)

        def changes(part: slice) -> list[float]:
            swaps = [[], *variables_of.values()]
            matrices = _swapped(kernel, expansion.vectors, own[part], other[part], swaps)
            results = (_probabilities(K, expansion) for K in matrices)
            before = next(results)
            return [np.sum((after - before) ** 2) for after in results]

        parts = slices(len(own), max(_VALUES_AT_ONCE // n_vectors, 1))
        change[list(variables_of)] = np.sum(parallel_map(changes, parts), axis=0)
    return change / change.sum() if change.any() else np.full(len(change), 1 / len(change))


def _swapped(
    kernel: TableKernel,
    vectors: np.ndarray,
    own: np.ndarray,
    other: np.ndarray,
    swaps: list[list[int]],
) -> Iterator[np.ndarray]:
    """For each list of variables, the kernel of the own rows with the others' values of those.

    Only their shares of the distances are computed anew, or the time would be quadratic in columns.
    """
    terms, linear, unswapped = [], [], np.zeros((len(own), len(vectors)))
    for (scale, term, span), heights in zip(_terms_of(kernel.kernel), kernel.heights):
        if isinstance(term, Linear):  # a category has several features there
            features = np.split(span, np.cumsum([height[0].size for height in heights]))
            linear.append((scale, features))
            unswapped += scale * own[:, span] @ vectors[:, span].T
            continue
        gram = cast(ColumnwiseGram, term.gram(own[:, span], vectors[:, span]))
        terms.append((scale, gram, other[:, span], gram.distances(gram.X, gram.Y)))
    for variables in swaps:
        K = unswapped.copy()
        for scale, features in linear:
            for j in variables:
                K += (
                    scale
                    * (other[:, features[j]] - own[:, features[j]])
                    @ vectors[:, features[j]].T
                )
        for scale, gram, others, distances in terms:
            moved = distances + sum(
                gram.share_of(j, others) - gram.share_of(j, gram.X) for j in variables
            )
            K += scale * gram.values_at(np.abs(moved, out=moved))  # rounding can pass 0
        yield K


def _terms_of(kernel: Any) -> list[tuple[float, Kernel, np.ndarray]]:
    """Each scale, kernel and span of a sum of ``Scaled(OnColumns(kernel, span), scale)``."""
    if isinstance(kernel, Sum):
        return _terms_of(kernel.first) + _terms_of(kernel.second)
    return [(kernel.scale, kernel.kernel.kernel, kernel.kernel.columns)]


def _probabilities(K: np.ndarray, expansion: Expansion) -> np.ndarray:
    scores = links.with_exact_ties(K @ expansion.beta.T + expansion.bias)
    return np.exp(links.log_probabilities(scores))
