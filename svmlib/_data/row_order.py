"""The steps of a Dask graph that move rows, and whether they repeat. It imports Dask.

Dask has no public way to ask this, so the answers come from its expressions and its tasks' names.
"""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import dask
import pandas as pd
from dask._task_spec import Alias, DataNode
from dask.base import tokenize
from dask.dataframe.dask_expr import _expr, _merge, _shuffle, new_collection
from dask.dataframe.dask_expr.io import FromGraph, FromPandas
from dask.dataframe.dask_expr.io._delayed import FromDelayed
from dask.dataframe.dask_expr.io.parquet import ReadParquet
from dask.delayed import Delayed

from .._checks import is_lazy
from .partitions import is_lazy_frame

# These leave a partition's rows in the order in which they happened to arrive.
_RACES = (_shuffle.DiskShuffle, _shuffle.P2PShuffle, _merge.HashJoinP2P)
_RACING_TASKS = re.compile("zpartd-|shuffle-transfer-|hash-join-transfer-")
# These follow the partitions, and Dask fuses those of Parquet by the columns that are asked for.
_REGROUPS = (_shuffle.SimpleShuffle, _merge.BroadcastJoin, _merge.BlockwiseMerge)
_REGROUPING_TASKS = re.compile("split-.*(task|simple)shuffle-|inter-broadcastjoin-")
_SORTS = (_shuffle.SetIndex, _shuffle.SortValues)
_LOCAL_MOVES = (_shuffle.SortIndexBlockwise, _shuffle.SortValuesBlockwise, _expr.Sample)

_SHUFFLE = "a shuffle, as in merge, drop_duplicates or a sort with ties"
_SORT = "a sort or a sample"
_FROM_PANDAS = "dd.from_pandas, which sorts by the index unless sort=False"


@dataclass(frozen=True)
class Move:
    """A step that may change the order of rows. Equal steps run once in one computation."""

    name: str
    cause: str
    repeats: bool = True
    """Whether every computation gives the same order."""
    source: str | None = None
    """For ``dd.from_pandas``, a token of the sorted index."""

    @property
    def is_a_guess(self) -> bool:
        """Finished tasks show that an index is sorted, but not who sorted it."""
        return self.name == self.source


@dataclass
class Order:
    moves: set[Move] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)
    """A token of each sorted pandas index that the rows started with."""

    def moves_apart(self, other: "Order") -> list[Move]:
        """The steps that only one of the two has taken, those that do not repeat first."""
        moves = self.moves ^ other.moves
        explained = {move.source for move in moves if move.is_a_guess}
        explained &= self.sources & other.sources
        apart = (move for move in moves if move.source not in explained)
        return sorted(apart, key=lambda move: (move.repeats, move.cause))


def order_of(rows: Any, *, read_keys: bool) -> Order:
    """With ``read_keys``, each sort's keys are computed to see what it does. Else it is a move."""
    order = Order()
    if not is_lazy(rows):
        if isinstance(rows, pd.Series | pd.DataFrame) and rows.index.is_monotonic_increasing:
            order.sources.add(_token(rows.index))
    elif is_lazy_frame(rows):
        # Lowering finds the divisions of sorts. Found on demand, they can deadlock a local cluster.
        rows.expr.lower_completely()
        _add_steps(order, rows.expr, read_keys)
    else:
        _add_tasks(order, rows.__dask_graph__())
    return order


def refuse_changing_order(X: Any) -> None:
    """Raise unless a result without an index can be set beside the rows of X."""
    for move in order_of(X, read_keys=True).moves:
        if not move.repeats:
            raise ValueError(
                "The order of the rows of X can change each time it is computed, so predictions "
                f"could not be matched to them. They went through {move.cause}. Call "
                "table = table.persist() before taking any columns, or predict inside "
                "table.map_partitions, beside each row's key."
            )


def _add_steps(order: Order, last: Any, read_keys: bool) -> None:
    steps, seen = [last], set()
    while steps:
        step = steps.pop()
        if step._name in seen:
            continue
        seen.add(step._name)
        if isinstance(step, _SORTS) and (not read_keys or _has_unique_keys(step)):
            if read_keys and _is_sorted_already(step):
                steps.append(step.frame)
            else:  # the keys alone decide the order, whatever came before
                order.moves.add(Move(step._name, _SORT))
        elif isinstance(step, FromPandas):
            _add_pandas(order, step)
        elif isinstance(step, FromGraph | FromDelayed):
            _add_tasks(order, step.__dask_graph__())
        elif (lowered := step._lower()) is not None and lowered._name != step._name:
            steps.append(lowered)
        else:
            if move := _move_of(step):
                order.moves.add(move)
            steps.extend(_ordering_inputs(step))


def _ordering_inputs(step: Any) -> list[Any]:
    """Without what is only looked up, such as a small table or the means of the columns."""
    if isinstance(step, _expr.Isin):
        return [step.frame]
    if _is_a_lookup(step) and step.right.npartitions == 1:
        small = order_of(new_collection(step.right), read_keys=False)
        if all(move.repeats for move in small.moves):
            return [step.left]
    inputs = step.dependencies()
    return inputs[:1] + [e for e in inputs[1:] if e.npartitions > 1 or e.ndim >= step.ndim]


def _move_of(step: Any) -> Move | None:
    if isinstance(step, _RACES):
        return Move(step._name, _SHUFFLE, repeats=False)
    if isinstance(step, _REGROUPS) and not _is_a_lookup(step):
        may_fuse = any(read.npartitions > 1 for read in step.find_operations(ReadParquet))
        return Move(step._name, _SHUFFLE, repeats=not may_fuse)
    return Move(step._name, _SORT) if isinstance(step, _LOCAL_MOVES) else None


def _is_a_lookup(step: Any) -> bool:
    """A merge that keeps the order of its left side."""
    if not isinstance(step, _merge.BlockwiseMerge):
        return False
    on_sorted_indexes = step.merge_indexed_left and step.merge_indexed_right
    in_small_table = step.right.npartitions == 1 and step.how in ("left", "inner", "leftsemi")
    return on_sorted_indexes or in_small_table


def _keys_of(sort: Any) -> Any:
    keys = sort.other if isinstance(sort, _shuffle.SetIndex) else sort.frame[sort.by]
    return new_collection(keys.lower_completely() if _follows_a_sort(keys) else keys)


def _follows_a_sort(step: Any) -> bool:
    """Optimized anew, that sort would have to find its divisions again."""
    return any(isinstance(earlier, _SORTS) for earlier in step.walk())


def _has_unique_keys(sort: Any) -> bool:
    keys = _keys_of(sort)
    return len(keys.drop_duplicates()) == len(keys)


def _is_sorted_already(sort: Any) -> bool:
    is_index = isinstance(sort, _shuffle.SetIndex)
    return is_index and bool(_keys_of(sort).is_monotonic_increasing.compute())


def _add_pandas(order: Order, step: Any) -> None:
    given, index = step.operand("frame").index, step.frame.index
    if index.is_monotonic_increasing:
        order.sources.add(_token(index))
    if step.sort and not given.is_monotonic_increasing:
        # Equal indexes are sorted alike, even where they have ties.
        order.moves.add(Move(_token(given), _FROM_PANDAS, source=_token(index)))


def _add_tasks(order: Order, graph: Mapping[Any, Any]) -> None:
    """For an array or a persisted frame, whose expressions are gone."""
    keys_by_name = defaultdict(list)
    for key in graph:
        keys_by_name[str(key[0] if isinstance(key, tuple) else key)].append(key)
    may_fuse = any("read_parquet" in name for name in keys_by_name)
    for name, keys in keys_by_name.items():
        if _RACING_TASKS.search(name):
            order.moves.add(Move(name, _SHUFFLE, repeats=False))
        elif _REGROUPING_TASKS.search(name):
            order.moves.add(Move(name, _SHUFFLE, repeats=not may_fuse))
        elif re.fullmatch("frompandas-[0-9a-f]+", name) and not _is_alias(graph[keys[0]]):
            first, *others = dask.compute(*(_index_at(key, graph[key]) for key in sorted(keys)))
            index = first.append(others)
            if index.is_monotonic_increasing:
                order.sources.add(token := _token(index))
                if not isinstance(first, pd.RangeIndex):
                    order.moves.add(Move(token, _FROM_PANDAS, source=token))


def _is_alias(task: Any) -> bool:
    return isinstance(task, Alias | tuple)  # Dask 2025.1 gives the bare key


def _index_at(key: Any, task: Any) -> Any:
    """Delayed if a worker holds the partition."""
    value = task.value if isinstance(task, DataNode) else task
    is_here = isinstance(value, pd.Series | pd.DataFrame)
    return value.index if is_here else Delayed(key, {key: task}).index


def _token(index: pd.Index) -> str:
    return tokenize(pd.util.hash_pandas_object(index).to_numpy())
