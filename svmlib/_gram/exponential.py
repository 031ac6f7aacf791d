# STUB
from .loops import exp_in_place  # noqa: F401
