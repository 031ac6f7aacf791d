# STUB
from .base import Sum  # noqa: F401
