"""The Laplace approximation (9.2): the variance of a score, and the posterior's volume.

It needs only the matrix that Newton's method factors, taken at the optimum: in β for ``Laplace``,
and in w for ``FeatureLaplace``. The bias has a flat prior.

Variances are those for the prior covariance K. The model's prior is ``K / (2λ)``, so divide them
by 2λ.
"""

import numpy as np
from scipy.linalg import solve_triangular

from .._cholesky import forgiving_cholesky, log_determinant
from .likelihood import penalized, with_ones
from .newton import NewtonSystem


class Laplace(NewtonSystem):
    """The posterior around given scores, for K (N, N) and the curvature at those scores."""

    def variance(self, K_cross: np.ndarray, diagonal: np.ndarray) -> np.ndarray:
        """The variances (M, k) of the scores of new points, by (9.3) or R&W algorithm 3.4.

        ``K_cross`` (N, M) is their kernel with the rows, and ``diagonal`` (M,) with themselves.
        """
        k = len(self._factors)
        variance = np.empty((len(diagonal), k))
        for column, factor in enumerate(self._factors):
            variance[:, column] = diagonal - _squared_lengths(factor.L, factor.root_W * K_cross)
            if self._coupling is not None:
                variance[:, column] += _squared_lengths(self._coupling, factor.times_R(K_cross))
            if self._fit_intercept:  # R&W 2.42: what the bias adds that the rows cannot explain
                unexplained = _bias_basis(k)[column, :, None] - self._R_ones[:, :, column] @ K_cross
                variance[:, column] += _squared_lengths(self._bias_root, unexplained)
        return np.maximum(variance, 0)

    def log_volume(self, lam: float) -> float:
        """The term ``−½ ln det S`` of (9.4). For several classes, see R&W 3.44."""
        total = sum(log_determinant(factor.L) for factor in self._factors)
        if self._coupling is not None:
            total += log_determinant(self._coupling) - np.log(self._D.sum(axis=1)).sum()
        if self._fit_intercept:
            total += log_determinant(self._bias_root) - 2 * _bias_log_volume(self._bias_root, lam)
        return -float(total) / 2

    def R(self) -> np.ndarray:
        """R (N, N) for two classes, less the part that a free bias absorbs (R&W 2.45)."""
        R = self._factors[0].R()
        if self._fit_intercept:
            absorbed = (self._R_ones[0] / self._bias_root).astype(R.dtype)
            R -= absorbed * absorbed.T
        return R


class FeatureLaplace:
    """The posterior of w, from the loss's Hessian as ``Curvature.hessian`` gives it.

    With ``K = Z Zᵀ``, ``det S = det(I + ZᵀWZ)``, so the factor has d rows instead of N.
    """

    def __init__(self, hessian: np.ndarray, n_columns: int, fit_intercept: bool) -> None:
        self._n_columns, self._fit_intercept = n_columns, fit_intercept
        self.L = forgiving_cholesky(penalized(hessian, n_columns, fit_intercept))
        self._biases = len(hessian) // n_columns * np.arange(1, n_columns + 1) - 1

    def variance(self, Z: np.ndarray) -> np.ndarray:
        """The variances (M, k) of the scores of points with features Z (M, d)."""
        Z, k = with_ones(Z, self._fit_intercept), self._n_columns
        variance = np.empty((len(Z), k))
        for column in range(k):
            V = np.zeros((k, *Z.T.shape))
            V[column] = Z.T
            if self._fit_intercept:
                V[:, -1] = _bias_basis(k)[column, :, None]
            variance[:, column] = _squared_lengths(self.L, V.reshape(-1, len(Z)))
        return variance

    def log_volume(self, lam: float) -> float:
        """As ``Laplace.log_volume``."""
        volume = -log_determinant(self.L) / 2
        if self._fit_intercept:
            volume += _bias_log_volume(self.L[self._biases], lam)
        return volume


def _squared_lengths(L: np.ndarray, V: np.ndarray) -> np.ndarray:
    """The diagonal (M,) of ``Vᵀ (L Lᵀ)⁻¹ V``, for L (n, n) and V (n, M)."""
    whitened = solve_triangular(L, V.astype(L.dtype, copy=False), lower=True, check_finite=False)
    return np.einsum("ij,ij->j", whitened, whitened, dtype=float)


def _bias_basis(n_columns: int) -> np.ndarray:
    """The scores (k, k) that a unit of each bias adds. Several biases are held to a zero sum."""
    return np.eye(n_columns) - (1 / n_columns if n_columns > 1 else 0)


def _bias_log_volume(root: np.ndarray, lam: float) -> float:
    """The constant that the biases add to the log evidence. ``root`` is their rows of a factor.

    Their prior has density 1: on the line for two classes, and on the plane of zero sum for more.
    """
    k = len(root)
    volume = max(k - 1, 1) / 2 * np.log(np.pi / lam)  # √(2π) each, with the Hessian times 2λ
    if k > 1:  # take back the curvature that `pinned` gave to the common direction
        volume += np.log(np.sum(root.sum(axis=0) ** 2) / k) / 2
    return float(volume)
