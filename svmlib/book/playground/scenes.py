"""The scene that the playground opens with, and one for each result of the lecture.

A scene is the arguments of ``picture``. Each seed gives a typical picture among the first twenty.
"""

from typing import Any, NamedTuple

from .problems import sample

MOST_POINTS = 120  # the picture of more would lag behind a dragged point


class Prepared(NamedTuple):
    points: list[list[float]]
    kernel: str
    gamma: float
    C: float
    problem: str | None = None
    seed: int = 0

    @property
    def scene(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if name != "seed"}


def sampled(
    problem: str, size: int, seed: int, kernel: str, C: float, gamma: float = 1
) -> Prepared:
    return Prepared(sample(problem, size, seed), kernel, gamma, C, problem, seed)


def on_a_line() -> list[list[float]]:
    labels = {-5: -1, -4: -1, -3: -1, -1: -1, 1: 1, 3: 1, 4: 1, 5: 1}
    return [[4 * t / 10, 3 * t / 10, label] for t, label in labels.items()]


OPENING = sampled("moons", 40, 15, "gaussian", C=5)
# By their headings in chapters/playground.ipynb.
SCENES = {
    "C sets the regularization": sampled("blobs", 40, 8, "linear", C=0.05),
    "Similar losses give similar boundaries": sampled("blobs", 40, 19, "linear", C=1),
    "Platt scaling corrects the scale": sampled("moons", 80, 19, "gaussian", C=1),
    "The weights lie in the span": Prepared(on_a_line(), "linear", gamma=1, C=2),
    "The SVM is sparse and KLR is dense": sampled("rings", 80, 10, "gaussian", C=5, gamma=0.5),
}
