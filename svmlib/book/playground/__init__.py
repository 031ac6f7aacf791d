"""What the playground computes. It needs NumPy alone, and runs in the reader's browser.

Arguments and results are JSON values. A point is ``[x1, x2, y]``.
"""

from .models import KERNELS, picture
from .problems import EDGE, PROBLEMS, sample
from .scenes import MOST_POINTS, OPENING, SCENES

__all__ = ["EDGE", "KERNELS", "MOST_POINTS", "OPENING", "PROBLEMS", "SCENES", "picture", "sample"]
