"""From the reader's costs to a threshold."""

from numbers import Real
from typing import Any

import numpy as np

from ._settings import stop
from ._table import Table


def threshold(table: Table, costs: Any) -> float:
    """The Bayes threshold for the costs of a false positive and a false negative. None is 0.5."""
    if costs is None:
        return 0.5
    is_pair = isinstance(costs, tuple | list) and len(costs) == 2
    if not (is_pair and all(isinstance(cost, Real) and 0 < float(cost) < np.inf for cost in costs)):
        stop(f"COSTS must be two positive numbers, such as (1, 3), not {costs!r}.")
    if table.positive is None:
        stop("COSTS needs a positive class, and there are more than two classes. Set POSITIVE.")
    return costs[0] / sum(costs)
