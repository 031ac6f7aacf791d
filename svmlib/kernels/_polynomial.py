# STUB
from .dot_product import Polynomial  # noqa: F401
