"""Kernel matrices that are evaluated tile by tile and never need to exist whole."""

from .matrices import TILE, Gram, RowBlock
from .memory import MEGABYTE, require_memory

__all__ = ["MEGABYTE", "TILE", "Gram", "RowBlock", "require_memory"]
