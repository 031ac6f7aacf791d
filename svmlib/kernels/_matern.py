# STUB
from .stationary import Matern  # noqa: F401
