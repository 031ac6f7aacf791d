# STUB
from .stationary import Gaussian  # noqa: F401
