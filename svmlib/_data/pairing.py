"""Gives each row of X its own label and weight, or refuses. It imports Dask.

Rows are paired by position if the same steps moved them on both sides, and the indexes do not
object. They are paired by key if each side has a fixed order and both have the same unique keys.
"""

from typing import Any, NamedTuple

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.dataframe.dask_expr._expr import are_co_aligned
from dask.delayed import delayed

from .._checks import is_lazy
from .._gram import tables
from .partitions import is_lazy_frame, known_lengths, row_partitions, with_rows_as_computed
from .row_order import Move, order_of

_OTHER_ORDER = "their indexes have the same values in different orders"


class _Keys(NamedTuple):
    """What the client learns of an index, in a size that does not grow with it."""

    names: tuple[Any, ...]
    is_unique: bool
    """Within each partition."""
    is_default: bool
    """It only counts the rows, whichever they are."""
    values: int
    """A digest that ignores the order."""
    sequence: int


class _Survey(NamedTuple):
    """The length and the index of one partition."""

    length: int
    keys: _Keys | None


class _Layout(NamedTuple):
    """The partitions of a table or a column, their lengths, and its whole index."""

    parts: list[Any]
    lengths: list[int]
    keys: _Keys | None


def aligned_partitions(X: Any, **columns: Any) -> list[tuple[Any, ...]]:
    """For each partition of X, it and the same rows of each column. Compute them together.

    A column is a collection, a sequence in memory, a single number or None.
    """
    table, *others = with_rows_as_computed(X, *columns.values())
    parts = _parts(table)
    aligned = [parts]
    for (name, given), column in zip(columns.items(), others):
        if not is_lazy(column) and np.ndim(column) == 0:
            aligned.append([column] * len(parts))
            continue
        if _was_sorted_by_dask(X, given):
            given, column = dd.from_pandas(given), given.sort_index()
        moves = _moves_apart(X, given)
        if moves and not moves[0].repeats:
            raise _refusal(name, moves)
        if not moves and _share_partitions(table, column):
            aligned.append([delayed(_checked)(name, *both) for both in zip(parts, _parts(column))])
        else:
            aligned.append(_matched(name, table, column, moves))
    return list(zip(*aligned))


def collected_beside(X: Any, **columns: Any) -> list[Any]:
    """The columns in memory, for an X that is there already."""
    lazy = {name: column for name, column in columns.items() if is_lazy(column)}
    ((_, *parts),) = aligned_partitions(X, **lazy)
    return list((columns | dict(zip(lazy, dask.compute(*parts)))).values())


def _is_pandas(rows: Any) -> bool:
    return isinstance(rows, pd.Series | pd.DataFrame)


def _parts(rows: Any) -> list[Any]:
    return row_partitions(rows) if is_lazy(rows) else [rows]


def _was_sorted_by_dask(X: Any, column: Any) -> bool:
    """Whether X came through ``dd.from_pandas`` with the index that the column still has."""
    if not _is_pandas(column) or column.index.is_monotonic_increasing:
        return False
    order = order_of(X, read_keys=False)
    if not any(move.source for move in order.moves):
        return False
    return not order.moves_apart(order_of(dd.from_pandas(column), read_keys=False))


def _moves_apart(X: Any, column: Any) -> list[Move]:
    def apart(read_keys: bool) -> list[Move]:
        return order_of(X, read_keys=read_keys).moves_apart(order_of(column, read_keys=read_keys))

    return apart(read_keys=False) and apart(read_keys=True)  # the second may take a computation


def _share_partitions(X: Any, column: Any) -> bool:
    if not (is_lazy_frame(X) and is_lazy_frame(column)):
        return False
    return X.npartitions == column.npartitions and are_co_aligned(X.expr, column.expr)


def _checked(name: str, X: Any, column: Any) -> Any:
    """A function in ``map_partitions`` can move rows, and the graph does not show it."""
    is_moved = _is_pandas(column) and not X.index.equals(column.index)
    if is_moved and _in_other_order(_keys([_survey(X)]), _keys([_survey(column)])):
        raise _refusal(name, [])
    return column


def _matched(name: str, X: Any, column: Any, moves: list[Move]) -> list[Any]:
    if not (is_lazy(column) or _is_pandas(column)):
        column = np.asanyarray(column)
    table, own = _layouts(X, column)
    if sum(table.lengths) != sum(own.lengths):
        raise ValueError(
            f"X and {name} have inconsistent numbers of samples: {sum(table.lengths)} and "
            f"{sum(own.lengths)}."
        )
    if moves or _in_other_order(table.keys, own.keys):
        if not _are_same_keys(table.keys, own.keys):
            raise _refusal(name, moves)
        if _in_other_order(table.keys, own.keys):
            if is_lazy(column):
                raise _refusal(name, moves)
            indexes = dask.compute(*(part.index for part in table.parts))
            return [delayed(column.loc[index], traverse=False) for index in indexes]
    return _cut(own, table.lengths)


def _in_other_order(one: _Keys | None, other: _Keys | None) -> bool:
    return bool(one and other and one.values == other.values and one.sequence != other.sequence)


def _are_same_keys(one: _Keys | None, other: _Keys | None) -> bool:
    if not (one and other and all(keys.is_unique and not keys.is_default for keys in (one, other))):
        return False
    return one.names == other.names and one.values == other.values


def _refusal(name: str, moves: list[Move]) -> ValueError:
    why = f"they did not go together through {moves[0].cause}" if moves else _OTHER_ORDER
    return ValueError(
        f"The rows of X and {name} cannot be trusted to be in the same order: {why}. Put {name} "
        "in the same table as X before any step that moves rows, and pass columns of that one "
        "Dask frame, not arrays made from them."
    )


def _survey(part: Any) -> _Survey:
    if not _is_pandas(part):
        return _Survey(tables.n_rows(part), None)
    index = part.index
    hashes = pd.util.hash_pandas_object(index).to_numpy()
    is_default = isinstance(index, pd.RangeIndex) and index.name is None
    digests = int(hashes.sum()), int(hashes @ np.arange(len(index), dtype=np.uint64))
    return _Survey(len(index), _Keys(tuple(index.names), index.is_unique, is_default, *digests))


def _keys(surveys: list[_Survey]) -> _Keys | None:
    """Those of the partitions end to end, wherever the cuts between them are."""
    start, parts = 0, []
    for length, keys in surveys:
        if length and keys:
            parts.append(keys._replace(sequence=keys.sequence + start * keys.values))
        start += length
    if not parts:
        return None
    names, unique, default, values, sequences = zip(*parts)
    return _Keys(names[0], all(unique), all(default), sum(values) % 2**64, sum(sequences) % 2**64)


def _layouts(*collections: Any) -> list[_Layout]:
    """They are surveyed in one computation, in which a shared shuffle runs once."""

    def surveys(rows: Any, parts: list[Any]) -> list[Any]:
        if not is_lazy(rows):
            return [_survey(rows)]
        if np.isnan(lengths := known_lengths(rows)).any():
            return [delayed(_survey)(part) for part in parts]
        return [_Survey(int(length), None) for length in lengths]

    parts = [_parts(rows) for rows in collections]
    found = dask.compute(*map(surveys, collections, parts))
    return [_Layout(own, [s.length for s in seen], _keys(seen)) for own, seen in zip(parts, found)]


def _cut(column: _Layout, lengths: list[int]) -> list[Any]:
    """The column in partitions of these lengths."""
    bounds, cuts = np.cumsum([0, *column.lengths]), np.cumsum([0, *lengths])
    parts = []
    for start, stop in zip(cuts, cuts[1:]):
        first = min(np.searchsorted(bounds, start, "right"), len(column.parts)) - 1
        last = max(first + 1, np.searchsorted(bounds, stop))
        rows = slice(start - bounds[first], stop - bounds[first])
        pieces = column.parts[first:last]
        if is_lazy(pieces[0]):
            parts.append(delayed(_joined)(pieces, column.lengths[first:last], rows))
        else:
            parts.append(delayed(_joined(pieces, column.lengths, rows), traverse=False))
    return parts


def _joined(pieces: list[Any], lengths: list[int], rows: slice) -> Any:
    if [len(piece) for piece in pieces] != lengths:
        raise ValueError("The partitions change each time they are computed. Call persist() first.")
    pieces = [piece for piece in pieces if len(piece)] or pieces[:1]  # an empty one may lack a type
    if _is_pandas(pieces[0]):
        return (pd.concat(pieces) if len(pieces) > 1 else pieces[0]).iloc[rows]
    return (np.concatenate(pieces) if len(pieces) > 1 else pieces[0])[rows]
