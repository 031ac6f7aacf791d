"""The book's main algorithms in NumPy alone, exactly as its chapters print them.

They are for reading, and for small problems with scaled inputs. The labels ``y`` are
an array of −1 and +1, and ``K`` is the kernel matrix of the training examples. A number
such as (5.2) in a comment is an equation of the book. The estimators are tested against
these functions.
"""

from .cg import conjugate_gradients
from .kernel import gaussian_kernel
from .klr_descent import descend_klr, sgd_klr
from .klr_newton import fit_klr
from .logistic import theta
from .platt import fit_sigmoid, held_out_scores, smoothed_targets
from .svm import fit_svm, smo

__all__ = [
    "conjugate_gradients",
    "descend_klr",
    "fit_klr",
    "fit_sigmoid",
    "fit_svm",
    "gaussian_kernel",
    "held_out_scores",
    "sgd_klr",
    "smo",
    "smoothed_targets",
    "theta",
]
