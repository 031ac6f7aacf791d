"""What ``SoftMarginSVM`` and ``PlattSVM`` share."""

from .._budget import MEGABYTE
from .._checks import check_positive
from ._base import KernelClassifier


class BaseSVM(KernelClassifier):
    _solvers = ("auto", "qp", "smo")

    C: float
    cache_size: float | None

    def _check_arguments(self) -> None:
        super()._check_arguments()
        check_positive("C", self.C)
        if self.cache_size is not None:
            check_positive("cache_size", self.cache_size)

    @property
    def _memory(self) -> float:
        return super()._memory if self.cache_size is None else float(self.cache_size) * MEGABYTE
