"""The constants of kernel learning. The benchmark's ablations change one at a time."""

from typing import NamedTuple


class Method(NamedTuple):
    rough: bool = True
    """Whether the kernel has its Laplacian term, on ranks."""
    smooth: bool = True
    """Whether it has its Matérn term, on standardized values."""
    steps: int = 32
    """Of Adam. More fit the training rows better, but not new rows."""
    block_rows: int = 1000
    """A step sees about this many rows for a pair of classes. Its cost is cubic in them."""
    most_rows: int = 8000
    """The kernel is learned on this many rows at most, so that each block is seen four times."""
    scale_sd: float = 0.35
    """Of the prior on a rise of a term's log scale. Where classes separate, the Laplace evidence
    prefers a huge scale with long widths, which predicts badly. λ restores the scale afterwards."""
    width_sd: float = 2.0
    """Of the prior on each variable's log width about the common one."""
    warp_sd: float = 2.0
    """Of the prior on the log slope of a rank's warp. A standardized value gets a third of it."""
    held_out_share: float = 0.5
    """The weight of leave-one-out beside the evidence, for two classes. Alone, it overfits."""
    fold_share: float = 1.0
    """The weight of the folds' loss beside the prior. Rows that depend on each other lower it."""
    adapts: bool = True
    """Whether noisy labels narrow the priors and turn leave-one-out off."""
    corrects_optimism: bool = True
    """Whether λ is raised, because the kernel has seen the rows that are held out."""
