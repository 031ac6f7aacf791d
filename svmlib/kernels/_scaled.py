# STUB
from .base import Scaled  # noqa: F401
