# STUB
from svmlib.book.linear.primal import PrimalSVM  # noqa: F401
