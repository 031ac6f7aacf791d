"""The linear term of the learned kernel. Alone, it makes the model logistic regression.

It adds up many weak effects, which learned widths would mistake for a few strong ones. So nothing
in it is learned. A number's feature is its standardized value, and a category has an indicator for
each of its commonest levels.
"""

import numpy as np

from ...kernels import Linear
from ...learned_kernel.encoder import Category, Encoder
from .sample import Sample
from .terms import START_SCALE, Part, mass_at_knots

_MOST_LEVELS = 16  # each is a feature of every row; rarer ones are left to the other terms
# A number's variance is the chance that two rows differ in it, to this power. At 0, a word that one
# row has would weigh as much as a common one. At 1, a binary column would stay as it is.
_POWER_OF_SPREAD = 0.7


def linear_term(encoder: Encoder, sample: Sample) -> Part:
    """Its scale is such that the scores vary as much as those of another term at the start."""
    knots, owner = encoder.knots, encoder.knots.owner
    mass = mass_at_knots(knots, sample.positions[:, : len(knots)], sample.weight)
    low, high = knots.values[knots.first][owner], knots.values[knots.last][owner]
    # The result must not depend on the rounding of a change of units.
    values = ((knots.values - low) / (high - low)).astype(np.float32).astype(float)
    variance = knots.sums(mass * (values - knots.sums(mass * values)[owner]) ** 2)
    wanted = np.maximum(1 - knots.sums(mass**2), 0) ** _POWER_OF_SPREAD
    factors = np.sqrt(np.divide(wanted, variance, out=np.zeros(len(knots)), where=variance > 0))
    # The bias absorbs a shift. From the origin, products stay small and a sparse 0 stays 0.
    numbers = knots.apart(knots.from_origin(values * factors[owner]))

    counts = [len(v.levels) for v in encoder.variables if isinstance(v, Category)]
    indicators = [np.eye(count + 1, min(count, _MOST_LEVELS)) for count in counts]  # unseen: zeros
    return Part(numbers + indicators, Linear(), START_SCALE / max(wanted.sum() + len(counts), 1))


def with_margins(
    encoder: Encoder, others: list[Part], linear: Part, is_rare: np.ndarray
) -> tuple[Encoder, list[Part]]:
    """All terms on knots that reach beyond the training range, where only the linear one goes on.

    Columns that move together can have large weights that cancel. They cancel no longer if some of
    the columns stop at their last knot. A variable that ``is_rare`` does stop there. New rows often
    pass its few values, and would get larger scores than the held-out rows that chose λ.
    """
    encoder, n_numbers = encoder.with_margins(), len(encoder.knots)

    def extended(part: Part, slopes: np.ndarray) -> Part:
        numbers, levels = part.heights[:n_numbers], part.heights[n_numbers:]
        # A margin is as long as the range.
        rises = [slope * (own[-1] - own[0]) for own, slope in zip(numbers, slopes)]
        numbers = [np.hstack([h[0] - rise, h, h[-1] + rise]) for h, rise in zip(numbers, rises)]
        return part._replace(heights=numbers + levels)

    flat = [extended(part, np.zeros(n_numbers)) for part in others]
    return encoder, [*flat, extended(linear, np.where(is_rare, 0.0, 1.0))]
