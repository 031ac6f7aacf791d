"""What every kernel object can do, and the kernels that its operators build from others.

``k1 + k2`` is a ``Sum``, ``2 * k`` is ``Scaled``, and ``with_widths`` and ``on_columns`` give
``Widths`` and ``OnColumns``. They share this file because they and ``Kernel`` name each other.
"""

import copy
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator

from .._checks import check_positive
from .._gram import TILE, Gram, tables
from .._gram.matrices import CombinedGram, FunctionGram
from .._gram.tables import Table
from .._threads import checkpoint, parallel_sum, slices

_STEP = 1e-5  # near the cube root of the rounding error, where central differences are best


class TileGradient(NamedTuple):
    """``Σ G[n, m] ∂K[n, m]`` over one tile.

    Attributes
    ----------
    theta
        With respect to each entry of ``theta``.
    columns
        With respect to the logarithm of a factor on each column of the data, if that is known.
    """

    theta: np.ndarray
    columns: np.ndarray | None = None


class Kernel(BaseEstimator):
    """The base class of kernels.

    A new kernel stores its arguments in ``__init__``, names the positive ones in
    ``hyperparameters``, and defines ``values``. Its gradient then comes from finite differences,
    unless it defines ``tile_gradient`` too.
    """

    hyperparameters: ClassVar[tuple[str, ...]] = ()
    """The names of the arguments in ``theta``. Each is positive, a positive array, or a kernel."""
    reads_own_rows = False
    """If true, estimators pass the user's table to ``encode`` as it is, with no conversion."""
    is_pairwise = False
    """If true, the user's table holds kernel values and not points."""

    __array_ufunc__ = None  # so that NumPy leaves `np.float64(2) * kernel` to __rmul__

    def values(self, X: Table, Y: Table) -> np.ndarray:
        """The kernel between two blocks of rows, with shape ``(len(X), len(Y))``."""
        raise NotImplementedError(f"{type(self).__name__} must define values(X, Y).")

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        """The share of two blocks of rows in ``gradient``."""
        theta = self.theta

        def weighted_sum(step: np.ndarray) -> float:
            return float(np.vdot(G, self.with_theta(theta + step).gram(X, Y).whole()))

        steps = _STEP * np.eye(len(theta))
        differences = np.array([weighted_sum(step) - weighted_sum(-step) for step in steps])
        return TileGradient(differences / _STEP / 2)

    def encode(self, X: Any) -> Table:
        """The rows that ``values`` works on. It is called once for each table.

        A kernel that ``reads_own_rows`` may define it. It must treat each row on its own.
        """
        return X

    def __call__(self, X: Any, Y: Any = None) -> np.ndarray:
        """The kernel matrix between the rows of ``X`` and those of ``Y``."""
        return self.gram(*self._read(X, Y)).whole()

    def gradient(self, G: ArrayLike, X: Any, Y: Any = None) -> np.ndarray:
        """``Σ G[n, m] ∂K(X[n], Y[m]) / ∂theta``, in one pass over the pairs.

        No matrix of derivatives is formed.
        """
        left, right = self._read(X, Y)
        weights, shape = np.asarray(G), (tables.n_rows(left), tables.n_rows(right))
        if weights.shape != shape:
            raise ValueError(f"G has shape {weights.shape}, but the kernel matrix has {shape}.")

        def sum_over(tiles: Sequence[tuple[slice, slice]]) -> np.ndarray:
            total = np.zeros(len(self.theta))
            for rows, columns in tiles:
                checkpoint()
                A = tables.dense(tables.take(left, rows))
                B = tables.dense(tables.take(right, columns))
                # K is symmetric in its two points, so a tile can stand for its mirror image too.
                mirrored = left is right and rows != columns
                tile = weights[rows, columns] + (weights[columns, rows].T if mirrored else 0)
                total += self.tile_gradient(tile, A, B).theta
            return total

        tiles = [(r, c) for r in slices(shape[0], TILE // 2) for c in slices(shape[1], TILE // 2)]
        if left is right:
            tiles = [(rows, columns) for rows, columns in tiles if rows.start >= columns.start]
        return parallel_sum(sum_over, tiles)

    @property
    def theta(self) -> np.ndarray:
        """The logarithms of all hyperparameters, as one vector."""
        parts = [_logarithms(getattr(self, name)) for name in self.hyperparameters]
        return np.concatenate([np.empty(0), *parts])

    def with_theta(self, theta: ArrayLike) -> Self:
        """A copy with other hyperparameters."""
        rest, other = np.asarray(theta, dtype=float), copy.copy(self)
        if rest.shape != self.theta.shape:
            raise ValueError(f"theta must have shape {self.theta.shape}, not {rest.shape}.")
        for name in self.hyperparameters:
            old = getattr(self, name)
            own, rest = np.split(rest, [len(_logarithms(old))])
            if isinstance(old, Kernel):
                setattr(other, name, old.with_theta(own))
            else:
                setattr(other, name, np.exp(own) if np.ndim(old) else float(np.exp(own[0])))
        return other

    def with_widths(self, widths: ArrayLike) -> "Kernel":
        """This kernel, on data whose columns are each divided by their width."""
        return Widths(self, widths)

    def on_columns(self, columns: ArrayLike) -> "Kernel":
        """This kernel, on the columns at these positions only."""
        return OnColumns(self, columns)

    def __add__(self, other: "Kernel") -> "Kernel":
        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, scale: float) -> "Kernel":
        return Scaled(self, scale) if isinstance(scale, Real) else NotImplemented

    __rmul__ = __mul__

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Kernel) or type(other) is not type(self):
            return False
        theirs = other.get_params(deep=False)
        return all(np.array_equal(v, theirs[name]) for name, v in self.get_params(False).items())

    def __hash__(self) -> int:
        return hash(type(self))

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)  # what a kernel has learned is part of it

    def check(self) -> None:
        """Raise if an argument is invalid."""
        for name in self.hyperparameters:
            value = getattr(self, name)
            if isinstance(value, Kernel):
                value.check()
            else:
                for entry in np.ravel(value).tolist():
                    check_positive(name, entry)

    @property
    def is_surely_valid(self) -> bool:
        """Whether it is known to be positive semidefinite. If not, each fit tests that."""
        return False

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        """The matrix of encoded rows, in tiles.

        ``centred`` says that the model has a bias, which absorbs a shift of the features.
        """
        return FunctionGram(self.values, X, Y)

    def gram_within(
        self, X: Table, rows: np.ndarray, columns: np.ndarray, centred: bool = False
    ) -> Gram:
        """The matrix between two sets of rows of one table."""
        left = tables.take_unless_all(X, rows)
        return self.gram(left, left if columns is rows else tables.take(X, columns), centred)

    def _read(self, X: Any, Y: Any) -> tuple[Table, Table]:
        self.check()
        read = self.encode if self.reads_own_rows else tables.as_numbers
        left = read(X)
        right = left if Y is None else read(Y)
        if not self.reads_own_rows and left.shape[1] != right.shape[1]:
            raise ValueError(f"X has {left.shape[1]} columns, but Y has {right.shape[1]}.")
        return left, right


def _logarithms(value: Any) -> np.ndarray:
    return value.theta if isinstance(value, Kernel) else np.log(np.ravel(value).astype(float))


class TiledKernel(Kernel):
    """A valid kernel that defines ``gram``, so that it can prepare its points once."""

    def values(self, X: Table, Y: Table) -> np.ndarray:
        return self.gram(X, Y).row_block(slice(None))(slice(None))

    @property
    def is_surely_valid(self) -> bool:
        parts = (getattr(self, name) for name in self.hyperparameters)
        return all(part.is_surely_valid for part in parts if isinstance(part, Kernel))


class Sum(TiledKernel):
    """``first + second``. ``theta`` holds the first kernel's, then the second's."""

    hyperparameters = ("first", "second")

    def __init__(self, first: Kernel, second: Kernel) -> None:
        self.first = first
        self.second = second

    def check(self) -> None:
        _check_part(self, self.first)
        _check_part(self, self.second)
        super().check()

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return CombinedGram([self.first.gram, self.second.gram], X, Y)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        first, second = self.first.tile_gradient(G, X, Y), self.second.tile_gradient(G, X, Y)
        theta = np.append(first.theta, second.theta)
        if first.columns is None or second.columns is None:
            return TileGradient(theta)
        return TileGradient(theta, first.columns + second.columns)


class Scaled(TiledKernel):
    """``scale * kernel``. ``theta`` holds the scale, then the kernel's own."""

    hyperparameters = ("scale", "kernel")

    def __init__(self, kernel: Kernel, scale: float = 1.0) -> None:
        self.kernel = kernel
        self.scale = scale

    @property
    def reads_own_rows(self) -> bool:  # type: ignore[override]
        return self.kernel.reads_own_rows

    def encode(self, X: Any) -> Table:
        return self.kernel.encode(X)

    def check(self) -> None:
        check_positive("scale", self.scale)
        _check_part(self, self.kernel, may_read_own_rows=True)
        self.kernel.check()

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return CombinedGram([self.kernel.gram], X, Y, scale=float(self.scale))

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        theta, columns = self.kernel.tile_gradient(self.scale * G, X, Y)
        own = self.scale * np.vdot(G, self.kernel.gram(X, Y).whole())
        return TileGradient(np.append(own, theta), columns)


class Widths(TiledKernel):
    """``kernel(x / widths, y / widths)``. A column with a large width matters little.

    ``theta`` holds the widths, then the kernel's own.
    """

    hyperparameters = ("widths", "kernel")

    def __init__(self, kernel: Kernel, widths: ArrayLike) -> None:
        self.kernel = kernel
        self.widths = widths

    def check(self) -> None:
        _check_part(self, self.kernel)
        if np.ndim(self.widths) != 1:
            raise ValueError(f"widths must list one number for each column, not {self.widths!r}.")
        super().check()

    def transform(self, X: Table) -> Table:
        """The points that the inner kernel sees."""
        widths = np.asarray(self.widths, dtype=float)
        if len(widths) != X.shape[1]:
            raise ValueError(f"There are {len(widths)} widths, but {X.shape[1]} columns.")
        if sparse.issparse(X):
            return sparse.csr_array((X.data / widths[X.indices], X.indices, X.indptr), X.shape)
        return X / widths

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return CombinedGram([self.kernel.gram], X, Y, transform=self.transform)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        theta, columns = self.kernel.tile_gradient(G, self.transform(X), self.transform(Y))
        if columns is None:
            return super().tile_gradient(G, X, Y)
        # A width is the inverse of a factor on its column, which turns the sign.
        return TileGradient(np.append(-columns, theta), columns)


class OnColumns(TiledKernel):
    """``kernel(x[columns], y[columns])``, where ``columns`` lists positions."""

    hyperparameters = ("kernel",)

    def __init__(self, kernel: Kernel, columns: ArrayLike) -> None:
        self.kernel = kernel
        self.columns = columns

    def check(self) -> None:
        _check_part(self, self.kernel)
        positions = np.asarray(self.columns)
        if positions.ndim != 1 or positions.dtype.kind not in "iu" or len(positions) == 0:
            raise ValueError(f"columns must list positions, such as [0, 2], not {self.columns!r}.")
        super().check()

    def transform(self, X: Table) -> Table:
        """The points that the inner kernel sees."""
        columns = np.asarray(self.columns)
        is_span = 0 <= columns[0] <= columns[-1] < X.shape[1] and (np.diff(columns) == 1).all()
        if is_span:  # a view spares a copy of a dense table
            return X[:, columns[0] : columns[-1] + 1]
        try:
            chosen = X[:, columns]
        except IndexError:
            raise ValueError(f"X has {X.shape[1]} columns, too few for {self!r}.") from None
        return chosen.sorted_indices() if sparse.issparse(X) else np.ascontiguousarray(chosen)

    def gram(self, X: Table, Y: Table, centred: bool = False) -> Gram:
        return CombinedGram([self.kernel.gram], X, Y, transform=self.transform)

    def tile_gradient(self, G: np.ndarray, X: Table, Y: Table) -> TileGradient:
        theta, chosen = self.kernel.tile_gradient(G, self.transform(X), self.transform(Y))
        if chosen is None:
            return TileGradient(theta)
        columns = np.zeros(X.shape[1])
        np.add.at(columns, np.asarray(self.columns), chosen)
        return TileGradient(theta, columns)


def _check_part(whole: Kernel, part: Any, may_read_own_rows: bool = False) -> None:
    """Raise unless ``part`` can go into a kernel that is built from others."""
    if not isinstance(part, Kernel):
        raise ValueError(f"{type(whole).__name__} takes kernel objects, not {part!r}.")
    if part.is_pairwise or (part.reads_own_rows and not may_read_own_rows):
        raise ValueError(
            f"{type(whole).__name__} needs kernels on columns of numbers, but "
            f"{type(part).__name__} reads its table in its own way."
        )
