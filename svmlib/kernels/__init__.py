"""Kernels, as objects that any estimator takes as ``kernel=`` and as plain functions.

Objects can be scaled and added, and given a width for each column::

    kernel = 2 * Gaussian(0.5).with_widths([1, 10, 3]) + Linear().on_columns([0])

Each object and each function returns the matrix with ``K(X[n], Y[m])`` in row ``n`` and column
``m``. ``Y`` defaults to ``X``.
"""

from .base import Kernel, OnColumns, Scaled, Sum, TileGradient, Widths
from .custom import Function, Precomputed
from .dot_product import Linear, Polynomial, linear, polynomial
from .stationary import Gaussian, Laplacian, Matern, laplacian, rbf

__all__ = [
    "Function",
    "Gaussian",
    "Kernel",
    "Laplacian",
    "Linear",
    "Matern",
    "OnColumns",
    "Polynomial",
    "Precomputed",
    "Scaled",
    "Sum",
    "TileGradient",
    "Widths",
    "laplacian",
    "linear",
    "polynomial",
    "rbf",
]
