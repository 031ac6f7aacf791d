# STUB
from svmlib.book.linear.perceptron import Perceptron, Pocket  # noqa: F401
