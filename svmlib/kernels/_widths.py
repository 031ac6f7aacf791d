# STUB
from .base import Widths  # noqa: F401
