"""The playground's square, and the toy problems whose η is known."""

from collections.abc import Callable
from functools import cache

import numpy as np

from ... import datasets

EDGE = 2.5  # both coordinates lie between -EDGE and EDGE
PROBLEMS: dict[str, Callable[..., datasets.ToyProblem]] = {
    "moons": datasets.make_moons,
    "blobs": datasets.make_blobs,
    "rings": datasets.make_rings,
    "fan": datasets.make_fan,
}
TEST_SIZE = 1000
TEST_SEED = 10**6  # above every seed that the page uses


@cache
def grid(side: int) -> np.ndarray:
    """The nodes of a grid over the square, row by row from the bottom left."""
    ticks = np.linspace(-EDGE, EDGE, side)
    return np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)


def sample(problem: str, size: int, seed: int) -> list[list[float]]:
    """Points of a toy problem, to two decimals. Keeping those in the square does not change η."""
    X, y, _ = PROBLEMS[problem](2 * size + 20, seed=seed)
    inside = np.abs(X).max(axis=1) <= EDGE
    return np.c_[X.round(2) + 0.0, y][inside][:size].tolist()  # adding 0.0 turns -0.0 into 0.0


@cache
def new_points(problem: str) -> tuple[np.ndarray, np.ndarray]:
    """The test points on which the distance to η is measured, and η there."""
    X = np.array(sample(problem, TEST_SIZE, TEST_SEED))[:, :2]
    return X, PROBLEMS[problem]().posterior(X)


@cache
def true_log_odds(problem: str, side: int) -> np.ndarray:
    eta = PROBLEMS[problem]().posterior(grid(side)).clip(1e-9, 1 - 1e-9)
    return np.log(eta / (1 - eta))
