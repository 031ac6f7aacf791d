"""The steps from the positions of a table's variables to a kernel and a first λ."""

import operator
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..._data.dependence import Dependence
from ..._data.folds import Fold, found_folds
from ..._data.training_set import TrainingSet
from ...kernels import Kernel, Laplacian, Scaled
from ...learned_kernel.encoder import Encoder
from ...learned_kernel.kernel import TableKernel
from ..klr_problem import Options
from ..progress import Progress
from .ascent import learned_terms
from .method import Method
from .penalty import Optimism, lam_by_folds, lam_by_leave_one_out
from .sample import Sample
from .terms import Term

_BYTES_FOR_A_PAIR = 64  # of rows: sixteen matrices in single precision
# The kernel has seen the rows that are held out, so their best λ is 1.3 to 3 times too small.
_LEAST_OPTIMISM, _MORE_OPTIMISM = 1.3, 1.3
# In nats: what learning gains on noise, for one variable and for each factor of e in their number.
_CHANCE_GAIN, _MORE_CHANCE_GAIN = 2.0, 2.5
_LARGEST_LAM = 800.0  # for independent rows; it leaves the model all but constant
_USUAL_LAM, _SMALLEST_LAM = 0.05, 1e-4  # folds go below the first only while their loss falls
_LEAST_SHARE_LEFT_OUT = 0.5  # twice the rows change the best λ little
_LEAVE_ONE_OUT_BLOCKS = 3  # λ is chosen on as many rows as this many blocks hold


class Learned(NamedTuple):
    kernel: TableKernel
    lam: float | None
    """By leave-one-out, if that is honest here, for a weight of 1 on each observation."""
    optimism: Optimism
    share_left_out: float
    """Of the distinct rows, in choosing λ."""
    terms: list[tuple[float, Kernel]]
    """Each scale and kernel of the sum. They take equal spans of the features in turn."""


def learn(
    encoder: Encoder,
    rows: Sample,
    by_leave_one_out: bool,
    method: Method,
    options: Options,
    progress: Progress,
) -> Learned:
    if not encoder.variables:  # only the bias is left to fit
        return Learned(TableKernel(encoder, [], Laplacian()), 0.5, Optimism(), 1.0, [])
    rng = np.random.default_rng(options.seed)
    fitting = max(int(np.sqrt(options.memory / _BYTES_FOR_A_PAIR)), 2 * int(rows.labels.max() + 1))
    method = method._replace(block_rows=min(method.block_rows, max(fitting // 2, 50)))

    sample = rows.at_most(method.most_rows, rng)
    terms, clarity = learned_terms(encoder.variables, sample, method, rng, progress)
    left_out = sample.at_most(min(_LEAVE_ONE_OUT_BLOCKS * method.block_rows, fitting), rng)
    share_seen, share_left_out = (len(s.labels) / len(rows.labels) for s in (sample, left_out))
    optimism = Optimism()
    if method.corrects_optimism:
        # Clear labels let the kernel adapt more. With more classes, more scores share each width.
        factor = _LEAST_OPTIMISM * (1 + _MORE_OPTIMISM * clarity / rows.labels.max())
        by_chance = _CHANCE_GAIN + _MORE_CHANCE_GAIN * np.log(len(encoder.variables))
        optimism = Optimism(float(factor**share_seen), float(by_chance * method.fold_share**0.5))
    lam = lam_by_leave_one_out(terms, left_out, optimism, rng) if by_leave_one_out else None
    scaled = [(term.scale, term.kernel) for term in terms]
    return Learned(_kernel(encoder, terms), lam, optimism, share_left_out, scaled)


def final_lam(
    learned: Learned,
    data: TrainingSet,
    dependence: Dependence,
    folds: list[Fold],
    options: Options,
    progress: Progress,
) -> float:
    """Leave-one-out's λ, unless there is none or it has seen too few of the rows."""
    unit, optimism = dependence.unit_of_weight(data.weight), learned.optimism
    if learned.lam is None:
        largest = _LARGEST_LAM * dependence.design_effect(data.labels)
        lams = unit * _USUAL_LAM * 4.0 ** np.arange(np.log(largest / _USUAL_LAM) / np.log(4) + 0.5)
        smallest = unit * _SMALLEST_LAM
        optimism = optimism._replace(by_chance=unit * optimism.by_chance)
    elif learned.share_left_out < _LEAST_SHARE_LEFT_OUT:  # more rows call for a smaller λ
        folds = found_folds(dependence, data.labels, 5, options.seed)[:1]
        lams = unit * learned.lam / optimism.factor * 4.0 ** np.arange(-2, 2)
        smallest, optimism = lams[0], optimism._replace(by_chance=0.0)
    else:
        progress.advance(1.0)
        return unit * learned.lam
    if options.n_landmarks is not None:  # or the search would take longer than the final fit
        options = options._replace(n_landmarks=options.n_landmarks // 2)
    return lam_by_folds(data, folds, lams, smallest, optimism, options, progress)


def _kernel(encoder: Encoder, terms: list[Term]) -> TableKernel:
    width = terms[0].map.n_variables
    parts: list[Kernel] = [
        Scaled(term.kernel.on_columns(index * width + np.arange(width)), term.scale)
        for index, term in enumerate(terms)
    ]
    return TableKernel(encoder, [term.map.heights() for term in terms], reduce(operator.add, parts))
