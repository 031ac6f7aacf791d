"""What every kernel object can do."""

import copy
from collections.abc import Sequence
from numbers import Real
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from .._checks import check_positive
from .._gram import TILE, Gram, tables
from .._gram.plain import PlainGram
from .._gram.tables import Table
from .._threads import checkpoint, parallel_sum, slices

_STEP = 1e-5  # near the cube root of the rounding error, where central differences are best


class TileGradient(NamedTuple):
    """``Σ G[n, m] ∂K[n, m]`` over one tile."""

    theta: np.ndarray
    """With respect to each entry of ``theta``."""
    columns: np.ndarray | None = None
    """With respect to the logarithm of a factor on each column of the data, if that is known."""


class Kernel(BaseEstimator):
    """The base class of kernels.

    A new kernel stores its arguments in ``__init__``, names the positive ones in
    ``hyperparameters``, and defines ``values``. Its gradient then comes from finite differences,
    unless it defines ``tile_gradient`` too.
    """

    hyperparameters: ClassVar[tuple[str, ...]] = ()
    """The arguments that make up ``theta``: positive numbers, arrays of them, or kernels."""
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
        return TileGradient(
            np.array([weighted_sum(s) - weighted_sum(-s) for s in steps]) / _STEP / 2
        )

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

        def lane_sum(pairs: Sequence[tuple[slice, slice]]) -> np.ndarray:
            total = np.zeros(len(self.theta))
            for rows, columns in pairs:
                checkpoint()
                A, B = (
                    tables.dense(tables.take(*side)) for side in ((left, rows), (right, columns))
                )
                # K is symmetric in its two points, so a tile can stand for its mirror image too.
                mirrored = left is right and rows != columns
                tile = weights[rows, columns] + (weights[columns, rows].T if mirrored else 0)
                total += self.tile_gradient(tile, A, B).theta
            return total

        pairs = [(r, c) for r in slices(shape[0], TILE // 2) for c in slices(shape[1], TILE // 2)]
        return parallel_sum(
            lane_sum, [(r, c) for r, c in pairs if left is not right or r.start >= c.start]
        )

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
        from ._widths import Widths

        return Widths(self, widths)

    def on_columns(self, columns: ArrayLike) -> "Kernel":
        """This kernel, on the columns at these positions only."""
        from ._on_columns import OnColumns

        return OnColumns(self, columns)

    def __add__(self, other: "Kernel") -> "Kernel":
        from ._sum import Sum

        return Sum(self, other) if isinstance(other, Kernel) else NotImplemented

    def __mul__(self, scale: float) -> "Kernel":
        from ._scaled import Scaled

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
        return PlainGram(self.values, X, Y)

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


class TiledKernel(Kernel):
    """A valid kernel that defines ``gram``, so that it can prepare its points once."""

    def values(self, X: Table, Y: Table) -> np.ndarray:
        return self.gram(X, Y).row_block(slice(None))(slice(None))

    @property
    def is_surely_valid(self) -> bool:
        parts = (getattr(self, name) for name in self.hyperparameters)
        return all(part.is_surely_valid for part in parts if isinstance(part, Kernel))


def check_part(whole: Kernel, part: Any, may_read_own_rows: bool = False) -> None:
    """Raise unless ``part`` can go into a kernel that is built from others."""
    if not isinstance(part, Kernel):
        raise ValueError(f"{type(whole).__name__} takes kernel objects, not {part!r}.")
    if part.is_pairwise or (part.reads_own_rows and not may_read_own_rows):
        raise ValueError(
            f"{type(whole).__name__} needs kernels on columns of numbers, but "
            f"{type(part).__name__} reads its table in its own way."
        )


def _logarithms(value: Any) -> np.ndarray:
    return value.theta if isinstance(value, Kernel) else np.log(np.ravel(value).astype(float))
