# STUB
from .distance import split_codes as split  # noqa: F401
