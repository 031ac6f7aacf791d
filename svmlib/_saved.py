"""The names under which models are stored, today and in earlier releases.

A pickle or skops file names the module of each class in it. Those that have moved since are found
through a stand-in for the old module, which has nothing else. Where the attributes changed too,
the class's ``__setstate__`` brings them up to date.
"""

import sys
from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

# Each module of today, with what it holds that can be stored, and where that was before.
_STORED: dict[str, dict[str, list[str]]] = {
    "estimators.auto": {"AutoKernelClassifier": []},
    "estimators.klr": {"KernelLogisticRegression": []},
    "estimators.klr_cv": {"KernelLogisticRegressionCV": []},
    "estimators.platt": {"PlattSVM": []},
    "estimators.svm": {"SoftMarginSVM": []},
    "kernels.base": {
        "OnColumns": ["kernels._on_columns"],
        "Scaled": ["kernels._scaled"],
        "Sum": ["kernels._sum"],
        "Widths": ["kernels._widths"],
    },
    "kernels.custom": {"Function": ["kernels._function"], "Precomputed": ["kernels._precomputed"]},
    "kernels.dot_product": {
        "Linear": ["kernels._linear"],
        "Polynomial": ["kernels._polynomial"],
        "linear": ["kernels", "kernels._formulas"],
        "polynomial": ["kernels", "kernels._formulas"],
    },
    "kernels.stationary": {
        "Gaussian": ["kernels._gaussian"],
        "Laplacian": ["kernels._laplacian"],
        "Matern": ["kernels._matern"],
        "laplacian": ["kernels", "kernels._formulas"],
        "rbf": ["kernels", "kernels._formulas"],
    },
    "learned_kernel.encoder": {
        "Category": ["_data.variables"],
        "Encoder": ["_data.encoder"],
        "Number": ["_data.variables"],
    },
    "learned_kernel.kernel": {"TableKernel": ["_model.table_kernel"]},
    "book.linear.logistic": {"LogisticRegression": ["linear._logistic", "book.linear._logistic"]},
    "book.linear.perceptron": {
        "Perceptron": ["linear._perceptron", "book.linear._perceptron"],
        "Pocket": ["linear._perceptron", "book.linear._perceptron"],
    },
    "book.linear.primal": {"PrimalSVM": ["linear._primal", "book.linear._primal"]},
    "book.representer": {"HingeFit": ["representer"]},
    "book.tables": {
        "AsNumbers": ["book.tables._as_numbers"],
        "plain_text": ["tables", "book.tables._released"],
    },
}
_MODULE_TODAY = {
    (f"svmlib.{module}", name): f"svmlib.{today}"
    for today, names in _STORED.items()
    for name, earlier in names.items()
    for module in (today, *earlier)
}


def trusted_types() -> list[str]:
    """The types that svmlib adds to a skops file, for ``skops.io.load(file, trusted=...)``.

    The list serves files from every release.
    """
    sparse_rows = "scipy.sparse._csr.csr_array"
    return [sparse_rows, *(f"{module}.{name}" for module, name in _MODULE_TODAY)]


def add_old_modules() -> None:
    """A stand-in imports nothing until it is asked for a name."""

    def find(module: str, name: str) -> Any:
        if (module, name) not in _MODULE_TODAY:
            raise AttributeError(f"{module} has no {name!r} any more: see svmlib's CHANGELOG.md.")
        return getattr(import_module(_MODULE_TODAY[module, name]), name)

    old = {module for (module, _), today in _MODULE_TODAY.items() if module != today}
    for module in old - {"svmlib.kernels"} | {"svmlib.linear"}:  # one still exists; one is a parent
        sys.modules[module] = stand_in = ModuleType(module)
        vars(stand_in)["__getattr__"] = partial(find, module)
