"""Exact kernel classifiers that give probabilities."""

from importlib import import_module
from types import ModuleType

from . import datasets, kernels, losses
from ._tables.reading import read_table
from .estimators.auto import AutoKernelClassifier
from .estimators.klr import KernelLogisticRegression
from .estimators.klr_cv import KernelLogisticRegressionCV
from .estimators.platt import PlattSVM
from .estimators.sigmoid import fit_sigmoid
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
    "read_table",
]


def __getattr__(name: str) -> ModuleType:
    on_first_use = ("book", "exercises", "export", "linear", "plots", "representer", "tables")
    if name in on_first_use:
        return import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
