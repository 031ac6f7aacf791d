"""Kernel (Gram) matrices that are evaluated tile by tile and never need to exist whole."""

from .matrices import TILE, Gram, RowBlock

__all__ = ["TILE", "Gram", "RowBlock"]
