# STUB
from .loops import add_hamming as add_mismatches  # noqa: F401
from .loops import hamming_sums as mismatch_sums  # noqa: F401
from .loops import signed_sums, summed_differences  # noqa: F401
