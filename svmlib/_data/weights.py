# STUB
from .labels import checked_weights, class_factors  # noqa: F401
