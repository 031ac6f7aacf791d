"""How large a table must be for regions, and how large its parts are, under a memory limit."""

from bisect import bisect_right

import numpy as np

from ..._data.training_set import TrainingSet
from ..._model.posterior import can_store
from ...learned_kernel.encoder import Category, Variable
from ...solvers.klr import newton, primal
from ...solvers.klr.likelihood import n_score_columns
from ..landmarks import ARRAYS_OF_SCORES

_MOST_EXACT_ROWS = 6000  # beyond this, regions are quicker and predict as well
# On validation rows, 2,000 gain 4 to 7% over 1,000 with many classes, and under 1% with few.
_REGION_ROWS, _ROWS_FOR_A_CLASS = (1000, 2000), 140
_SMOOTH_UNKNOWNS = 1000  # landmarks times scores; finer detail is left to the regions
_LANDMARKS_FOR_A_LEVEL = 3  # they are drawn by chance, which then misses one level in twenty
_MOST_LANDMARKS = 2000  # a factor's time is cubic in them
# Whatever the limit, since less makes no useful model.
_FEWEST_EXACT_ROWS, _FEWEST_REGION_ROWS, _FEWEST_LANDMARKS = 200, 50, 20


def most_exact_rows(data: TrainingSet, is_wide: bool, memory: float) -> int:
    """A wide table has too many columns for a region's rows, so it is exact while K has room."""
    for_scores = memory / (2 * 8 * ARRAYS_OF_SCORES * n_score_columns(len(data.classes)))
    # A triangle in double precision; or the matrices of leave-one-out, for half of the rows.
    for_kernel = np.sqrt(memory / 4) if is_wide else min(np.sqrt(memory / 16), _MOST_EXACT_ROWS)
    return int(max(min(for_kernel, for_scores), _FEWEST_EXACT_ROWS))


def region_rows(data: TrainingSet, memory: float) -> tuple[int, int]:
    """The usual number, and the most: at least twice that, with room for the variances."""
    bytes_for_a_pair = newton.bytes_needed(1, n_score_columns(len(data.classes)))
    most = int(
        np.clip(np.sqrt(memory / bytes_for_a_pair), 2 * _FEWEST_REGION_ROWS, _MOST_EXACT_ROWS)
    )
    wanted = np.clip(_ROWS_FOR_A_CLASS * len(data.classes), *_REGION_ROWS)
    return int(min(wanted, most // 2)), most


def smooth_landmarks(data: TrainingSet, variables: list[Variable], memory: float) -> int:
    """If there is room, they span a linear model: one for each variable, and some for each level.

    A region has too few rows of each level of a long category, so those are left to this fit.
    """
    n_rows, n_columns = len(data.rows), n_score_columns(len(data.classes))

    def is_too_many(count: int) -> bool:
        needed = 8 * n_rows * (count + ARRAYS_OF_SCORES * n_columns)
        needed += 2 * primal.bytes_needed(count, n_columns)
        return needed > memory or not can_store(count, n_columns, joint=False)

    n_levels = sum(len(each.levels) for each in variables if isinstance(each, Category))
    for_levels = min(_LANDMARKS_FOR_A_LEVEL * n_levels, _MOST_LANDMARKS // n_columns)
    wanted = max(_SMOOTH_UNKNOWNS // max(n_columns, 3), len(variables), for_levels)
    wanted = min(wanted, n_rows // 3, _MOST_LANDMARKS)
    return max(bisect_right(range(wanted + 1), False, key=is_too_many) - 1, _FEWEST_LANDMARKS)
