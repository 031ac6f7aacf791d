# STUB
from .newton_cg import NewtonCG  # noqa: F401
