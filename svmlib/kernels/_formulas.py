# STUB
from .dot_product import linear, polynomial  # noqa: F401
from .stationary import laplacian, rbf  # noqa: F401
