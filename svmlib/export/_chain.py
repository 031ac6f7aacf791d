"""A whole fitted model in the graph: its steps, its classifier and its threshold."""

from typing import Any, NamedTuple

from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils.validation import check_is_fitted

from ..estimators._base import KernelClassifier
from ._classifier import classify
from ._columns import Part
from ._graph import Graph, Tensor
from ._kernels import check_exportable
from ._pipeline import steps_of, transform


class Chain(NamedTuple):
    steps: list[Any]
    """The last is the classifier."""
    rule: FixedThresholdClassifier | None

    @property
    def classifier(self) -> Any:
        return self.steps[-1]

    def write(self, graph: Graph, table: list[Part]) -> list[Tensor]:
        return classify(graph, self.classifier, transform(graph, self.steps[:-1], table), self.rule)


def chain_of(model: Any) -> Chain:
    steps, rule = steps_of(model), None
    if steps and isinstance(steps[-1], FixedThresholdClassifier):
        rule = steps.pop()
        steps += steps_of(getattr(rule, "estimator_", rule.estimator))
    if steps and hasattr(steps[-1], "fit"):
        check_is_fitted(steps[-1])
    if not steps or not isinstance(steps[-1], KernelClassifier):
        raise TypeError(
            "to_onnx takes an estimator of svmlib, or a pipeline that ends in one, not "
            f"{type(steps[-1] if steps else model).__name__}."
        )
    check_exportable(steps[-1].kernel_)
    return Chain(steps, rule)
