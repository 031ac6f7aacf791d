# STUB
from .training_set import gamma_from  # noqa: F401
