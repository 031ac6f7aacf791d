# STUB
from .custom import Function  # noqa: F401
