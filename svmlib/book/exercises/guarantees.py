"""Checks for the exercises on Venn-Abers intervals and conformal prediction."""

import math

import numpy as np

from ._checking import Function, Mistake, Verdict, check


def check_smallest_size(function: Function) -> Verdict:
    """Check ``function(eps)``: the fewest calibration examples that give a finite threshold."""
    cases = [(0.25,), (0.03,), (0.125,), (0.3,), (0.007,)]
    mistakes = {
        "new example forgotten": Mistake(
            lambda eps: math.ceil(1 / eps),
            "This is one too many. The new example is one of the M + 1.",
        ),
        "rounded down": Mistake(
            lambda eps: math.floor(1 / eps) - 1,
            "M must be at least your bound, so round up.",
        ),
        "not rounded": Mistake(lambda eps: 1 / eps - 1, "M must be a whole number."),
    }
    return check(function, cases, reference=lambda eps: math.ceil(1 / eps) - 1, mistakes=mistakes)


def check_merged_probability(function: Function) -> Verdict:
    """Check ``function(lower, upper)``: the probability with the least worst extra log loss."""
    cases = [(0.0, 0.2), (0.4, 0.6), (0.7, 1.0), (0.1, 0.15), (0.3, 0.3)]

    def merged(lower: float, upper: float) -> float:
        return upper / (1 - lower + upper)

    mistakes = {
        "midpoint": Mistake(
            lambda lower, upper: (lower + upper) / 2,
            "This is the midpoint. Set the two extra log losses equal, and solve for g.",
        ),
        "other class": Mistake(
            lambda lower, upper: 1 - merged(lower, upper),
            "This is the probability of the negative class.",
        ),
        "ends exchanged": Mistake(
            lambda lower, upper: merged(upper, lower),
            "The upper end belongs to a positive label, and the lower end to a negative one.",
        ),
    }
    return check(function, cases, reference=merged, mistakes=mistakes)


def check_conformal_p_value(function: Function) -> Verdict:
    """Check ``function(v, v_new)``: the share of all M + 1 values that are at least ``v_new``."""
    v = np.array([0.3, 0.05, 0.6, 0.1, 0.3, 0.02])
    cases = [(v, 0.2), (v, 0.9), (v, 0.3), (v, 0.01), (v[:3], 0.4)]

    def p_value(v: np.ndarray, v_new: float) -> float:
        return float(np.sum(v >= v_new) + 1) / (len(v) + 1)

    mistakes = {
        "new example forgotten": Mistake(
            lambda v, v_new: np.mean(v >= v_new),
            "Count the new example too, in the numerator and in the denominator.",
        ),
        "denominator only": Mistake(
            lambda v, v_new: np.sum(v >= v_new) / (len(v) + 1),
            "The new value is at least as large as itself, so it counts in the numerator.",
        ),
        "ties left out": Mistake(
            lambda v, v_new: (np.sum(v > v_new) + 1) / (len(v) + 1),
            "A value that equals the new one counts too.",
        ),
        "wrong side": Mistake(
            lambda v, v_new: p_value(-v, -v_new),
            "A large nonconformity score should give a small p-value.",
        ),
    }
    return check(function, cases, reference=p_value, mistakes=mistakes)
