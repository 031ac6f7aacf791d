# STUB
from .dot_product import Linear  # noqa: F401
