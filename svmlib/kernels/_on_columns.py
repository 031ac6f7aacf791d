# STUB
from .base import OnColumns  # noqa: F401
