"""Bringing the state of a pickled estimator from release 0.1.0 up to date."""

import inspect
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._data.labels import class_factors
from .._gram.tables import Table
from .._model.expansion import Expansion
from .._model.posterior import exact_state
from ..kernels._names import as_kernel
from ..solvers._common import TINY
from ..solvers.klr.likelihood import LogLoss


def migrated(cls: type, state: dict[str, Any]) -> dict[str, Any]:
    """Today's state is returned as it is."""
    arguments = inspect.signature(cls).parameters.values()
    defaults = {a.name: a.default for a in arguments if a.default is not a.empty}
    if "weighted_calibration" in defaults:  # 0.1.0 had no other way
        defaults["weighted_calibration"] = True
    state = defaults | state
    if "_kernel_" not in state:
        return state
    kind, degree, coef0 = state.pop("_kernel_")
    state["kernel_"] = as_kernel(kind, state["gamma_"], degree, coef0)
    # "balanced" depends on the training labels, which were not kept.
    if state["class_weight"] is None or isinstance(state["class_weight"], Mapping):
        classes = state["classes_"]
        state["class_weight_"] = class_factors(
            state["class_weight"], classes, np.zeros(len(classes))
        )
    # PlattSVM held copies of what it reads from its SVM.
    return {k: v for k, v in state.items() if not isinstance(getattr(cls, k, None), property)}


def released_posterior_state(model: Any, expansion: Expansion, K_train: Table | None) -> dict:
    """0.1.0 kept no weights, but they follow from ``β = weight · residual / (2λ)``."""
    if model.n_landmarks is not None:
        raise ValueError(
            "This model was saved by svmlib 0.1.0 with landmarks, without what its posterior "
            "needs of the training rows. Fit it again."
        )
    lam, beta = float(getattr(model, "lam_", None) or model.lam), expansion.beta.T
    scores = expansion.scores(expansion.vectors if K_train is None else K_train[expansion.support])
    labels = beta.argmax(axis=1) if beta.shape[1] > 1 else (beta[:, 0] > 0).astype(int)
    unweighted = LogLoss(labels, len(model.classes_), np.full(len(beta), 0.5 / lam))
    residual = unweighted.residual(scores)
    penalty = np.vdot(beta, scores - expansion.bias) / 2
    weight, loss = np.ones(len(beta)), unweighted
    # Unit weights are exact if they give the stored objective. The ratios carry the fit's error.
    if not np.isclose(2 * lam * (penalty + loss.value(scores)) / len(beta), model.objective_, 1e-9):
        weight = (np.abs(beta).max(axis=1) + TINY) / (np.abs(residual).max(axis=1) + TINY**0.5)
        loss = LogLoss(labels, len(model.classes_), weight / (2 * lam))
    objective = 2 * lam * (penalty + loss.value(scores)) / weight.sum()
    return exact_state(lam, bool(model.fit_intercept), objective, weight)
