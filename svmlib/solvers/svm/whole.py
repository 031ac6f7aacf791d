# STUB
from .smo import WholeSMO  # noqa: F401
