"""Two-class linear learners, written to be read beside chapters 1 and 2."""

from .logistic import LogisticRegression
from .perceptron import Perceptron, Pocket
from .primal import PrimalSVM

__all__ = ["LogisticRegression", "Perceptron", "Pocket", "PrimalSVM"]
