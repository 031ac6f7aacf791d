"""Gradient ascent on the kernel's parameters: the evidence and leave-one-out, plus a log prior.

Both take the rows as independent. Where they are not, the held-out loss of folds takes their place.
"""

from functools import lru_cache

import numpy as np

from ..._budget import at_once
from ...learned_kernel.encoder import Variable
from ...solvers.klr.evidence import Start, evidence
from ...solvers.klr.held_out_fit import held_out_fit
from ..progress import Progress
from .features import Layout
from .method import Method
from .sample import Sample, pairs_of
from .terms import START_SCALE, Parameters, Rough, Smooth, Term

MODE_TOL = 0.3  # nats; the next step moves the mode farther than this
_RATES = {"scale": 0.3, "common": 0.14, "widths": 0.2, "warps": 0.14}
_MOMENTUM, _MEMORY = 0.7, 0.95  # Adam's β₁ and β₂, short enough for a few dozen steps
_COMMON_SD = 2.0  # of the prior on the common log width, which the rows determine well
_SMALL_SCALE_SD = 2.0  # below its start, so that a term that is not needed can fade
_CAUTIOUS_STEPS = 8  # after these, the signal is known well enough
# Between these shares of the labels' entropy that the model explains, the priors widen.
_NOISY, _CLEAR = 0.25, 0.55
_NARROWEST = 0.45  # of the priors on widths and warps, for noisy labels
_NATS_FOR_HELD_OUT = 600.0  # with less information than this, leave-one-out is too noisy a guide


class Block:
    """Some rows, with the modes that their last step found."""

    def __init__(self, rows: Sample, rng: np.random.Generator) -> None:
        self.rows = rows
        self.pairs, self.factor = pairs_of(rows, rng)
        self.entropy = self.factor * sum(pair.entropy(pair.rows.weight) for pair in self.pairs)
        self.held_out_loss = self.entropy

    def gradient(self, K: np.ndarray, held_out_share: float) -> np.ndarray:
        """G for the sum over the pairs of classes."""
        G, self.held_out_loss = np.zeros_like(K), 0.0
        for pair in self.pairs:
            found = evidence(
                *(pair.cut(K), pair.labels, pair.rows.weight),
                start=pair.start,
                tol=MODE_TOL,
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
                    found = held_out_fit(own, pair.labels, train, test, start, MODE_TOL)
                    pair.fold_starts[fold] = found.start
                    self.held_out_loss -= self.factor * found.gain
                    factors.append(found.factors)
            if factors:
                left, right = np.transpose(factors, (2, 1, 0)).astype(K.dtype)
                pair.add(np.hstack([left, right]) @ np.hstack([right, left]).T / 2, G)
        # Repeated splits score a row several times, but it is still one row.
        return G / np.float32(max((self.rows.roles > 0).sum(axis=1).mean(), 1))


class Adam:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self._count = parameters, 0
        self._mean = {name: np.zeros(1) for name in parameters}
        self._square = {name: np.zeros(1) for name in parameters}

    def step(self, gradient: Parameters, prior_sd: dict[str, float], pace: float) -> None:
        self._count += 1
        for name, value in self.parameters.items():
            slope = gradient[name] - value / prior_sd[name] ** 2
            # One norm for a whole warp keeps the direction of its gradient.
            square = (slope**2).mean(axis=1, keepdims=True) if slope.ndim == 2 else slope**2
            self._mean[name] = _MOMENTUM * self._mean[name] + (1 - _MOMENTUM) * slope
            self._square[name] = _MEMORY * self._square[name] + (1 - _MEMORY) * square
            mean = self._mean[name] / (1 - _MOMENTUM**self._count)
            norm = np.sqrt(self._square[name] / (1 - _MEMORY**self._count))
            value += pace * _RATES[name] * mean / (norm + 0.01)


def learned_terms(
    variables: list[Variable],
    sample: Sample,
    method: Method,
    rng: np.random.Generator,
    progress: Progress,
) -> tuple[list[Term], float]:
    """The terms, and the clarity of the labels. Each step takes the next block of rows."""
    kinds = [kind for kind, used in ((Rough, method.rough), (Smooth, method.smooth)) if used]
    terms: list[Term] = [kind(variables, sample, method.warp_sd) for kind in kinds]
    blocks = [Block(rows, rng) for rows in sample.blocks(method.block_rows, rng)]

    @lru_cache(at_once(len(blocks), 40 * blocks[0].rows.positions.size))  # 40 bytes for a cell
    def layout(block: Block) -> Layout:
        return terms[0].map.layout(block.rows.positions)

    optimizers = [Adam(term.parameters) for term in terms]
    clarity, trust = (0.0, 0.0) if method.adapts else (1.0, 1.0)
    # With more classes, more scores share each width, so leave-one-out overfits less.
    held_out_share = method.held_out_share ** (1 / np.sqrt(sample.labels.max()))
    for step in range(method.steps):
        if step == _CAUTIOUS_STEPS and method.adapts:
            clarity, trust = _clarity_and_trust(blocks)
        block = blocks[step % len(blocks)]
        matrices, gradients = zip(*(term.matrix(layout(block)) for term in terms))
        K = sum(matrices[1:], matrices[0])
        if sample.roles.size:
            G = block.fold_gradient(K) * np.float32(method.fold_share)
        else:
            G = block.gradient(K, trust * held_out_share)
        G *= block.factor * len(blocks)

        pace = min(1, 2 * (1 - step / method.steps) + 0.05)
        breadth = _NARROWEST + (1 - _NARROWEST) * clarity
        prior_sd = {"common": _COMMON_SD, "widths": breadth * method.width_sd, "warps": breadth}
        for term, optimizer, gradient in zip(terms, optimizers, gradients):
            prior_sd["scale"] = method.scale_sd if term.scale > START_SCALE else _SMALL_SCALE_SD
            optimizer.step(gradient(G), prior_sd, pace)
            term.update()
        progress.advance(1 / method.steps)
    return terms, clarity


def _clarity_and_trust(blocks: list[Block]) -> tuple[float, float]:
    """From 0 to 1: how free of noise the labels are, and how far leave-one-out can guide."""
    entropy = sum(block.entropy for block in blocks)
    explained = entropy - sum(block.held_out_loss for block in blocks)
    clarity = float(np.clip((explained / entropy - _NOISY) / (_CLEAR - _NOISY), 0, 1))
    return clarity, clarity * min(max(explained, 0) / _NATS_FOR_HELD_OUT, 1) ** 2
