"""The wait for the first fit after installing, when Numba has compiled nothing yet."""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

MODELS = [
    "SoftMarginSVM()",
    "SoftMarginSVM(kernel='linear')",
    "PlattSVM()",
    "PlattSVM(kernel='linear')",
]

# Processor time, which other programs disturb less than they do the clock.
_PROGRAM = """
from time import process_time
from sklearn.preprocessing import scale
from svmlib import PlattSVM, SoftMarginSVM, datasets
import numpy as np

imports = process_time()
X, y = datasets.load_spambase()
rows = np.random.default_rng(0).permutation(len(y))[:200]
X, y = scale(np.log1p(X))[rows], y[rows]
times = [process_time()]
for _ in range(2):
    {model}.fit(X, y)
    times.append(process_time())
print(imports, *np.diff(times))
"""


def measure(model: str) -> list[float]:
    """Seconds for the imports, the first fit on 200 rows of Spambase, and the second.

    The first fit includes importing Numba.
    """
    with TemporaryDirectory() as empty:
        command = [sys.executable, "-c", _PROGRAM.format(model=model)]
        printed = subprocess.check_output(command, env=os.environ | {"NUMBA_CACHE_DIR": empty})
    return [float(seconds) for seconds in printed.split()]


def compile_at_once() -> None:
    """Keep small fits from running in Python at first, for the benchmarks that time later fits."""
    from svmlib._compiled import compiled_when_needed  # here, since it loads Numba

    compiled_when_needed.seconds_left = 0


def main() -> None:
    print("| Model | Imports | First fit | Second fit |\n| --- | --: | --: | --: |")
    for model in MODELS:
        print(f"| `{model}` |", *(f"{seconds:.2f} |" for seconds in measure(model)), flush=True)


if __name__ == "__main__":
    main()
