"""Whether a table gets the exact model, and otherwise how many landmarks."""

from bisect import bisect_right

from ..._data.training_set import TrainingSet
from ...solvers.klr import primal
from ..landmarks import ARRAYS_OF_SCORES

_FEWEST_LANDMARKS = 20
# A factor's time is cubic in the landmarks, and there is one for each column of scores. This many
# for one column keep a fit of 100,000 rows within minutes.
_MOST_LANDMARKS = 3600


def affordable_landmarks(data: TrainingSet, memory: float) -> int | None:
    """None if the kernel matrix fits. Otherwise as many as have room for their kernel values."""
    n_rows, n_columns = len(data.rows), 1 if len(data.classes) == 2 else len(data.classes)
    # A triangle in double precision. With many classes, the solver's arrays of scores take more.
    if max(4 * n_rows, 2 * 8 * ARRAYS_OF_SCORES * n_columns) * n_rows <= memory:
        return None

    def needed(count: int) -> int:
        return 8 * n_rows * (count + ARRAYS_OF_SCORES * n_columns) + primal.bytes_needed(
            count, n_columns
        )

    most = min(n_rows, int(_MOST_LANDMARKS / n_columns ** (1 / 3)))
    return max(bisect_right(range(most), memory, key=needed) - 1, _FEWEST_LANDMARKS)
