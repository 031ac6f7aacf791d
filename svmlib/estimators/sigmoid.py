# STUB
from .platt import fit_sigmoid  # noqa: F401
