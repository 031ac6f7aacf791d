# STUB
from svmlib.learned_kernel.encoder import CYCLE_START, CYCLES, Category, Number  # noqa: F401
