"""The linear term of the learned kernel. Alone, it makes the model logistic regression.

A number's feature is its value, divided by its standard deviation and its width. A category has an
indicator for each of its commonest levels.
"""

import numpy as np

from ..._gram.split import Split
from ...kernels import Kernel, Linear
from .terms import Backward, Term

_MOST_LEVELS = 16  # each is a feature of every row; rarer ones are left to the other terms


class Straight(Term):
    """The linear kernel on standardized values. It adds up many weak effects, as trees cannot."""

    on_ranks, level_distance, warp_share = False, 1.0, 0.0

    @property
    def kernel(self) -> Kernel:
        return Linear()

    def start_factor(self, n_variables: int) -> float:
        return 1 / np.sqrt(n_variables)

    def heights(self) -> list[np.ndarray]:
        return self._knots.apart(self._heights) + self._levels()

    def values(self, U: Split, codes: np.ndarray) -> tuple[np.ndarray, Backward]:
        indicators = [rows[own] for rows, own in zip(self._levels(), codes.astype(int).T)]
        V = np.hstack([codes[:, :0], *indicators], dtype=np.float32)

        def backward(G: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            by_indicator = np.hsplit(
                G @ V, np.cumsum([own.shape[1] for own in indicators], dtype=int)
            )
            by_code = np.array([np.vdot(*pair) for pair in zip(by_indicator, indicators)])
            return 2 * self.scale * U.weighted_sums(G), 2 * self.scale * by_code

        K = U.inner_products()
        if indicators:
            K += V @ V.T
        return self.scale * K, backward

    def _levels(self) -> list[np.ndarray]:
        """For each category, a row of features for each level, and a last one for unseen levels."""
        return [
            height * np.eye(count + 1, min(count, _MOST_LEVELS))
            for height, count in zip(self._code_distances, self._n_levels)
        ]
