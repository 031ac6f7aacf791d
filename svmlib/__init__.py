"""Exact kernel classifiers that give probabilities.

To see how they work, start with ``svmlib.plain``, which holds the main algorithms as the book
prints them. Then read an estimator's ``fit`` in ``estimators/``, and follow it through
``_fitting/`` to ``solvers/``. A number such as (5.2) in a comment is an equation of the book.

Every other name is imported on first use, so ``svmlib.plain`` needs nothing but NumPy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from . import plain  # loads NumPy, which fails if two threads are the first to import it
from ._saved import add_old_modules, trusted_types

if TYPE_CHECKING:
    from . import book as book
    from . import datasets, kernels, losses
    from . import export as export
    from . import plots as plots
    from ._tables.reading import read_table
    from .estimators.auto import AutoKernelClassifier
    from .estimators.klr import KernelLogisticRegression
    from .estimators.klr_cv import KernelLogisticRegressionCV
    from .estimators.platt import PlattSVM, fit_sigmoid
    from .estimators.svm import SoftMarginSVM

__version__ = "0.3.0"

__all__ = [
    "AutoKernelClassifier",
    "KernelLogisticRegression",
    "KernelLogisticRegressionCV",
    "PlattSVM",
    "SoftMarginSVM",
    "__version__",
    "datasets",
    "fit_sigmoid",
    "kernels",
    "losses",
    "plain",
    "read_table",
    "trusted_types",
]

_MODULES = ("book", "datasets", "export", "kernels", "losses", "plots")
_MODULE_OF = {
    "AutoKernelClassifier": "estimators.auto",
    "KernelLogisticRegression": "estimators.klr",
    "KernelLogisticRegressionCV": "estimators.klr_cv",
    "PlattSVM": "estimators.platt",
    "SoftMarginSVM": "estimators.svm",
    "fit_sigmoid": "estimators.platt",
    "read_table": "_tables.reading",
}

if not TYPE_CHECKING:  # or a type checker would accept any misspelt name

    def __getattr__(name: str) -> Any:
        if name in _MODULES:
            return import_module(f"{__name__}.{name}")
        if name in _MODULE_OF:
            return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__


add_old_modules()
