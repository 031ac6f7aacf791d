# STUB
from .evidence import held_out_fit  # noqa: F401
