"""The two terms of the learned kernel, on features in single precision.

Kernel objects give the gradient in a width for each column. A warp needs it in every feature of
every row, which costs the same one pass over the pairs.
"""

from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ...kernels import Kernel, Laplacian, Matern
from ...learned_kernel.encoder import Variable
from .features import WARP_POINTS, FeatureMap, Layout
from .sample import Sample

START_SCALE = 4.0  # a variance of the scores: each term moves the log-odds by about ±2
Parameters = dict[str, np.ndarray]
Slopes = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]


class Term:
    """``scale * kernel`` on the features. At 0, each parameter is at the centre of its prior."""

    on_ranks: ClassVar[bool]
    warp_share: ClassVar[float]
    """Of the method's ``warp_sd``."""

    def __init__(self, variables: list[Variable], sample: Sample, warp_sd: float) -> None:
        self.map = FeatureMap(variables, sample, self.on_ranks)
        self._warp_sd = warp_sd * self.warp_share
        self.parameters: Parameters = {
            "scale": np.zeros(1),
            "common": np.zeros(1),
            "widths": np.zeros(len(variables)),
            "warps": np.zeros((self.map.n_numbers, WARP_POINTS)),
        }
        self.update()

    def update(self) -> None:
        """Take up a change of ``parameters``."""
        own = self.parameters
        self.scale = START_SCALE * float(np.exp(own["scale"][0]))
        log_factors = np.log(self.start_factor(self.map.n_variables)) - own["common"]
        self.map.move_to(log_factors - own["widths"], self._warp_sd * own["warps"])

    def matrix(self, layout: Layout) -> tuple[np.ndarray, Callable[[np.ndarray], Parameters]]:
        """K, and the function from a symmetric G to ``Σ G · ∂K`` for each parameter."""
        K, slopes = self.values(self.map.features(layout), layout.codes)

        def gradient(G: np.ndarray) -> Parameters:
            by_factor, by_warp = self.map.gradient(layout, *slopes(G))
            return {
                "scale": np.einsum("ij,ij->i", G, K).sum(keepdims=True, dtype=float),
                "common": -by_factor.sum(keepdims=True),
                "widths": -by_factor,
                "warps": self._warp_sd * by_warp,
            }

        return K, gradient

    @property
    def kernel(self) -> Kernel:
        """On the features that ``map.heights`` gives."""
        raise NotImplementedError

    def start_factor(self, n_variables: int) -> float:
        """1 / width at which a typical pair of rows has a correlation of about 0.6."""
        raise NotImplementedError

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Slopes]:
        """K, and the function from G to the gradient of ``Σ G · K`` in U and log code distances."""
        raise NotImplementedError


class Rough(Term):
    """It makes steps and additive effects, as trees do."""

    on_ranks, warp_share = True, 1.0

    @property
    def kernel(self) -> Kernel:
        return Laplacian(1.0, self.map.code_distances)

    def start_factor(self, n_variables: int) -> float:
        return 1.5 / n_variables

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Slopes]:
        from ..._gram.differences import signed_sums, summed_differences
        from ..._gram.exponential import exp_in_place

        U_T = np.ascontiguousarray(U.T)
        K = summed_differences(U, U_T, False)
        by_log_cost = _add_code_costs(K, codes, self.map.code_distances)
        exp_in_place(np.negative(K, out=K))
        K *= self.scale

        def slopes(G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            H = G * K
            return -2 * signed_sums(H, U, U_T), -by_log_cost(H)

        return K, slopes


class Smooth(Term):
    """It makes smooth, oblique boundaries, as trees cannot."""

    on_ranks, warp_share = False, 1 / 3

    @property
    def kernel(self) -> Kernel:
        return Matern(0.5, 2.5, self.map.code_distances)

    def start_factor(self, n_variables: int) -> float:
        return 0.42 / np.sqrt(n_variables)

    def values(self, U: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, Slopes]:
        from ..._gram.differences import summed_differences
        from ..._gram.exponential import exp_in_place

        V = U * np.float32(np.sqrt(5))
        t = summed_differences(V, np.ascontiguousarray(V.T), True)
        by_log_cost = _add_code_costs(t, codes, 5 * self.map.code_distances**2)
        K = t / 3
        decay = np.negative(np.sqrt(t, out=t))
        exp_in_place(decay)
        decay *= self.scale
        t += 1
        t *= decay  # from here on it is −6/5 of the slope of K in the squared distance
        K *= decay
        K += t

        def slopes(G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            H = G * t
            return 10 / 3 * (H @ U - H.sum(axis=1, keepdims=True) * U), -by_log_cost(H) / 3

        return K, slopes


def _add_code_costs(
    D: np.ndarray, codes: np.ndarray, costs: np.ndarray
) -> Callable[[np.ndarray], np.ndarray]:
    """Add each column's cost to D where codes differ. Return H ↦ ``∂(Σ H · D) / ∂ log costs``."""
    from ..._gram.differences import add_mismatches, mismatch_sums

    if not len(costs):  # a table of numbers need not wait for these loops to compile
        return lambda H: costs
    codes_T = np.ascontiguousarray(codes.T)
    add_mismatches(D, codes, codes_T, costs.astype(D.dtype))
    return lambda H: costs * mismatch_sums(H, codes, codes_T)
