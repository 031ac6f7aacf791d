# STUB
from ._checks import is_lazy, refuse_lazy, require_dask  # noqa: F401
