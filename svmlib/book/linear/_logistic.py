# STUB
from svmlib.book.linear.logistic import LogisticRegression  # noqa: F401
