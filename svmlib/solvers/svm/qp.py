# STUB
from .interior_point import DenseQP  # noqa: F401
