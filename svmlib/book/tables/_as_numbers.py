# STUB
from svmlib.book.tables import AsNumbers, plain_text  # noqa: F401
