# STUB
from ..solvers.pivoted_cholesky import pivoted_cholesky  # noqa: F401
