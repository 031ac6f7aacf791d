# STUB
from .custom import Precomputed  # noqa: F401
