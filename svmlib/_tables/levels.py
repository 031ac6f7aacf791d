"""Which cells of a category are the same level."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any
from unicodedata import normalize

import numpy as np
from scipy.special import chdtrc

from .cells import MISSING, Column, Format, is_missing, key

Level = str | None
"""None is the level of missing values."""

_CHANCE = 1e-5  # of keeping two spellings of one level apart


def as_level(cell: Any) -> Level:
    """The codes 2, 2.0 and "2" have one name."""
    if is_missing(cell):
        return None
    if isinstance(cell, Real | Decimal | np.bool_) and not isinstance(cell, np.timedelta64):
        whole = math.isfinite(cell) and cell == int(cell)  # type: ignore[arg-type,call-overload]
        return str(int(cell)) if whole else repr(float(cell))  # type: ignore[arg-type]
    return str(cell)


def tidy(name: Level) -> Level:
    return " ".join(normalize("NFC", name or "").split()) or None


def training_levels(column: Column, labels: np.ndarray) -> np.ndarray:
    """The level of each row, in its commonest spelling.

    ``No`` and ``NO`` are one level, and so are ``NA`` and an empty cell. They stay apart if the
    frame declares its categories, or if their labels clearly differ, like genes ``Aa`` and ``AA``.
    """
    cells, inverse = column.distinct()
    names = np.array([tidy(as_level(cell)) for cell in cells], dtype=object)[inverse]
    if column.is_categorical:
        return names
    missing = {""} if column.stated.get("read_as") == "category" else MISSING
    counts, spellings = Counter(zip(names, labels.tolist())), defaultdict(list)
    for name, _ in sorted(Counter(names).items(), key=lambda pair: (-pair[1], pair[0] or "")):
        spellings["" if key(name) in missing else key(name)].append(name)
    usual: dict[Level, Level] = {}
    for shared, alike in spellings.items():
        are_apart = len(alike) > 1 and _differ(
            np.array([[counts[name, label] for label in range(labels.max() + 1)] for name in alike])
        )
        usual |= {name: name if are_apart else alike[0] if shared else None for name in alike}
    return np.array([usual[name] for name in names], dtype=object)


def _differ(counts: np.ndarray) -> bool:
    """The G-test on counts of shape (n_spellings, n_classes). A few stray cells never pass it."""
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    g = 2 * np.sum(counts * np.log(np.maximum(counts, 1) / expected))
    return bool(chdtrc(math.prod(np.subtract(counts.shape, 1)), g) < _CHANCE)


def find_levels(names: Iterable[Level], levels: list[Level], exact: bool) -> dict[Level, int]:
    """The index of each name among the levels of training, or −1.

    With ``exact``, only the spelling of a number may differ.
    """
    known = {level: index for index, level in enumerate(levels)}
    if not (new := set(names) - set(known)):
        return known
    if exact:
        by_code: dict[Level, int]
        by_code = {_as_code(level): index for level, index in known.items() if level}
        return known | {name: by_code.get(name and _as_code(name), -1) for name in new}
    by_key = {key(level): index for level, index in reversed(known.items())}
    # A reader of files may turn the levels "NA" and "None" into missing values, and 071 into 71.
    blanks = MISSING | {"none"}
    blank = by_key.get("", min((by_key[own] for own in blanks & by_key.keys()), default=-1))
    codes = {own: _as_code(own, rounds=False) for own in by_key}
    n_alike = Counter(codes.values())
    by_key |= {code: by_key[own] for own, code in codes.items() if n_alike[code] == 1}
    found = {}
    for name in new:
        own, code = key(name), _as_code(key(name), rounds=False)
        other = blank if own in blanks else by_key[code] if code in codes else -1
        found[name] = known.get(tidy(name), by_key.get(own, other))
    return known | found


def as_in_training(column: Column, form: Format) -> np.ndarray:
    """Each row's level, spelled as in the format's ``levels`` if it is one of them."""
    cells, inverse = column.without(form.get("na_values", ())).distinct()
    names, levels = [as_level(cell) for cell in cells], form.get("levels", [])
    found = find_levels(names, levels, form.get("exact", False))
    names = [name if found[name] < 0 else levels[found[name]] for name in names]
    return np.array(names, dtype=object)[inverse]


def _as_code(name: str, rounds: bool = True) -> str:
    """One spelling for "2", "2.0" and "02", and for "1" and "True"."""
    word = {"true": "1", "false": "0"}.get(name.strip().lower(), name)
    with suppress(ValueError):
        return as_level(int(word) if word.isdecimal() and not rounds else float(word)) or ""
    return name
