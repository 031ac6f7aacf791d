# STUB
from .stationary import Laplacian  # noqa: F401
