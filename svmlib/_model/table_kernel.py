# STUB
from svmlib.learned_kernel.kernel import TableKernel  # noqa: F401
