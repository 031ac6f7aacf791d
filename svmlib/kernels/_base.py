# STUB
from .base import Kernel, TiledKernel, TileGradient  # noqa: F401
