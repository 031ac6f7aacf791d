"""Learning a kernel: Adam climbs the marginal likelihood (9.4) plus a log prior.

This is chapter 9's ``learn``, on a block of rows at a time, and with the leave-one-out loss mixed
in. Both take the rows as independent. Where they are not, the loss on folds takes their place.
"""

import operator
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import ClassVar, NamedTuple

import numpy as np

from ..._budget import at_once
from ...kernels import Kernel, Laplacian, Scaled
from ...learned_kernel.encoder import Encoder
from ...learned_kernel.kernel import TableKernel
from ...solvers.klr.evidence import Start, evidence, held_out_fit
from ..klr_problem import Options
from ..progress import Progress
from .sample import Sample, pairs_of
from .terms import Layout, Parameters, Part, Rough, Smooth, Term

_BLOCK_ROWS = 1000  # for a pair of classes; a step's cost is cubic in them
MOST_ROWS = 8000  # so that each block is seen four times
_MODE_TOL = 0.3  # nats; the next step moves the mode farther than this
_FIRST_STEPS = 8  # after these, the strength of the signal is known well enough
# Leave-one-out gets its full weight once the inputs explain so many nats. On validation rows this
# gains 1.5% of log loss on one table of the suite and 2% on another, and costs 27% on a third.
_NATS_FOR_LEAVE_ONE_OUT = 600.0


class Method(NamedTuple):
    """The parts of the method. The ablations of ``benchmarks.tables`` change one at a time."""

    terms: tuple[type[Term], ...] = (Rough, Smooth)
    steps: int = 32
    """Of Adam. More fit the training rows better, but not new rows."""
    scale_sd: float = 0.35
    """Of the prior on a rise of a term's log scale. Where classes separate, the Laplace evidence
    prefers a huge scale with long widths, which predicts badly. λ restores the scale afterwards."""
    warp_sd: float = 2.0
    """Of the prior on the log slope of a rank's warp. A standardized value gets a third of it."""
    held_out_share: float = 0.5
    """The weight of leave-one-out beside the evidence, for two classes. Alone, it overfits."""
    n_folds: int = 5
    """Of a wide table, unless its rows come with folds."""


class Learned(NamedTuple):
    kernel: TableKernel
    terms: list[Term]
    """The same kernel in single precision, which is quicker."""
    sample: Sample
    """The rows that it has seen."""
    signal: float = 0.0
    """From 0 for noisy labels to 1 for clear ones."""
    lam: float | None = None
    """For a typical observation of weight 1, if learning has settled λ. ``terms`` is then empty."""


def learn_kernel(
    encoder: Encoder,
    rows: Sample,
    fold_weight: float,
    method: Method,
    options: Options,
    progress: Progress,
) -> Learned:
    """If the rows have folds, their loss has the weight ``fold_weight`` beside the prior."""
    if not encoder.variables:  # only the bias is left to fit, which λ does not affect
        return Learned(TableKernel(encoder, [], Laplacian()), [], rows, lam=0.5)
    rng = np.random.default_rng(options.seed)
    sample = rows.at_most(MOST_ROWS, rng)
    terms = [kind(encoder, sample, method.warp_sd) for kind in method.terms]
    ascent = Ascent(terms, sample, fold_weight, method, options, rng)
    ascent.climb(method.steps, progress)
    kernel = table_kernel(encoder, [term.part() for term in terms])
    return Learned(kernel, terms, sample, ascent.signal)


class Ascent:
    """It changes the parameters of the terms in place, and can be resumed."""

    def __init__(
        self,
        terms: list[Term],
        sample: Sample,
        fold_weight: float,
        method: Method,
        options: Options,
        rng: np.random.Generator,
    ) -> None:
        self.terms, self._fold_weight, self._method = terms, fold_weight, method
        self.block_rows = min(_BLOCK_ROWS, max(sample.rows_within(options.memory) // 2, 50))
        self.use_blocks(sample.blocks(self.block_rows, rng), rng)
        self._optimizers = [Adam(term.parameters) for term in terms]
        # With more classes, more scores share each width, so leave-one-out overfits less. The power
        # is worth 0.7% of validation log loss over the table suite, and 11% on one table.
        self._full_share = method.held_out_share ** (1 / np.sqrt(sample.labels.max()))
        self.n_steps, self.signal, self._share = 0, 0.0, 0.0

    def use_blocks(self, parts: list[Sample], rng: np.random.Generator) -> None:
        self._blocks = [Block(part, rng) for part in parts]

    def climb(
        self, n_steps: int, progress: Progress, of_bar: float = 1.0, spread: float | None = None
    ) -> None:
        """``spread`` is that of the prior on widths and warps. By default, the signal sets it."""

        @lru_cache(at_once(len(self._blocks), 40 * self._blocks[0].rows.positions.size))
        def layout(block: Block) -> Layout:  # it takes 40 bytes for a cell
            return self.terms[0].layout(block.rows.positions)

        for _ in range(n_steps):
            self._step(layout, spread)
            progress.advance(of_bar / self._method.steps)

    def _step(self, layout: Callable[["Block"], Layout], spread: float | None) -> None:
        blocks, method = self._blocks, self._method
        if self.n_steps == _FIRST_STEPS:
            self.signal = _signal(blocks)
            explained = max(sum(block.entropy - block.held_out_loss for block in blocks), 0)
            enough = min(explained / _NATS_FOR_LEAVE_ONE_OUT, 1) ** 2
            self._share = self._full_share * self.signal * enough
        block = blocks[self.n_steps % len(blocks)]
        matrices, gradients = zip(*(term.matrix(layout(block)) for term in self.terms))
        K = sum(matrices[1:], matrices[0])
        if block.rows.roles.size:
            G = block.fold_gradient(K) * np.float32(self._fold_weight)
        else:
            G = block.evidence_gradient(K, self._share)  # (9.5)
        G *= block.factor * len(blocks)  # the block stands for the whole sample

        decay = min(1, 2 * (1 - self.n_steps / method.steps) + 0.05)  # the blocks' noise dies out
        if spread is None:  # noisy labels could fit widths and warps by chance
            spread = 0.45 + (1 - 0.45) * self.signal
        for term, optimizer, gradient in zip(self.terms, self._optimizers, gradients):
            slopes, sd = gradient(G), _prior_sd(term, spread, method)
            for name, value in term.parameters.items():
                slopes[name] -= value / sd[name] ** 2  # that of the log prior
            optimizer.step(slopes, decay)
            term.update()
        self.n_steps += 1


def _signal(blocks: list["Block"]) -> float:
    """From 0 for noisy labels to 1 for clear ones, by McFadden's pseudo-R² on held-out rows.

    Noisy labels get narrower priors, and less of leave-one-out. Treating all labels as clear raises
    the validation log loss by 0.2% over the table suite, and by 3% on its worst table.
    """
    loss, entropy = np.sum([(block.held_out_loss, block.entropy) for block in blocks], axis=0)
    return float(np.interp(1 - loss / entropy, [0.25, 0.55], [0, 1]))


def _prior_sd(term: Term, spread: float, method: Method) -> dict[str, float]:
    """The standard deviation of each parameter's Gaussian prior. Chapter 9 gives all of them 2."""
    return {
        # A term that is not needed may fade freely.
        "scale": method.scale_sd if term.parameters["scale"][0] > 0 else 2.0,
        "common_width": 2.0,
        "widths": 2.0 * spread,
        "warps": spread,
        "moves": 0.5 * spread,
    }


def table_kernel(encoder: Encoder, parts: list[Part]) -> TableKernel:
    """The sum of the terms, each on its own span of the features."""
    ends = np.cumsum([0, *(sum(own[0].size for own in part.heights) for part in parts)])
    terms: list[Kernel] = [
        Scaled(part.kernel.on_columns(np.arange(start, stop)[part.order]), part.scale)
        for part, start, stop in zip(parts, ends, ends[1:])
    ]
    return TableKernel(encoder, [part.heights for part in parts], reduce(operator.add, terms))


class Block:
    """Some rows, whose objective is a sum over pairs of classes."""

    def __init__(self, rows: Sample, rng: np.random.Generator) -> None:
        self.rows = rows
        self.pairs, self.factor = pairs_of(rows, rng)
        self.entropy = self.factor * sum(pair.entropy(pair.rows.weight) for pair in self.pairs)
        self.held_out_loss = self.entropy

    def evidence_gradient(self, K: np.ndarray, held_out_share: float) -> np.ndarray:
        """G for a mixture of the log marginal likelihood and minus the leave-one-out loss."""
        G, self.held_out_loss = np.zeros_like(K), 0.0
        for pair in self.pairs:
            found = evidence(
                *(pair.cut(K), pair.labels, pair.rows.weight),
                start=pair.start,
                tol=_MODE_TOL,
                held_out_share=held_out_share,
            )
            pair.start = Start(found.beta, found.bias)
            pair.add(found.gradient, G)
            self.held_out_loss += self.factor * found.held_out_loss
        return G

    def fold_gradient(self, K: np.ndarray) -> np.ndarray:
        """G for minus the held-out loss of the folds."""
        G, self.held_out_loss = np.zeros_like(K), self.entropy
        for pair in self.pairs:
            own, weight, factors = pair.cut(K), pair.rows.weight, []
            for fold, role in enumerate(pair.rows.roles.T):
                train, test = weight * (role < 0), weight * (role > 0)
                if test.any() and len(np.unique(pair.labels[role < 0])) == 2:
                    start = pair.fold_starts.get(fold)
                    found = held_out_fit(own, pair.labels, train, test, start, _MODE_TOL)
                    pair.fold_starts[fold] = found.start
                    self.held_out_loss -= self.factor * found.gain
                    factors.append(found.factors)
            if factors:  # G is the symmetric part of the sum of their outer products
                left, right = np.transpose(factors, (2, 1, 0)).astype(K.dtype)
                pair.add(np.hstack([left, right]) @ np.hstack([right, left]).T / 2, G)
        # Repeated splits score a row several times, but it is still one row.
        return G / np.float32(max((self.rows.roles > 0).sum(axis=1).mean(), 1))


class Adam:
    """Kingma and Ba's method, uphill. It changes the parameters in place."""

    RATES: ClassVar = {
        "scale": 0.3,
        "common_width": 0.14,
        "widths": 0.2,
        "warps": 0.14,
        "moves": 0.05,
    }
    BETA_1, BETA_2 = 0.7, 0.95  # averages short enough for a few dozen steps

    def __init__(self, parameters: Parameters) -> None:
        self._parameters, self._count = parameters, 0
        self._mean = {name: np.zeros(1) for name in parameters}
        self._square = {name: np.zeros(1) for name in parameters}

    def step(self, gradient: Parameters, decay: float) -> None:
        self._count += 1
        for name, slope in gradient.items():
            # One norm for a whole warp keeps the direction of its gradient.
            square = (slope**2).mean(axis=1, keepdims=True) if slope.ndim == 2 else slope**2
            self._mean[name] = self.BETA_1 * self._mean[name] + (1 - self.BETA_1) * slope
            self._square[name] = self.BETA_2 * self._square[name] + (1 - self.BETA_2) * square
            mean = self._mean[name] / (1 - self.BETA_1**self._count)
            norm = np.sqrt(self._square[name] / (1 - self.BETA_2**self._count))
            self._parameters[name] += decay * self.RATES[name] * mean / (norm + 0.01)
