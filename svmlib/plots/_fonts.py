"""Fonts for names that the book's font cannot draw, such as Chinese ones."""

from collections.abc import Iterable
from contextlib import suppress

from matplotlib import font_manager, rcParams
from matplotlib.ft2font import FT2Font


def fonts_for(names: Iterable[str]) -> list[str]:
    """The current font families, and then those of the system that add a missing character."""
    families = list(rcParams["font.family"])
    usual = FT2Font(font_manager.findfont(font_manager.FontProperties()))
    missing = _lacked_by(usual, {own for name in names for own in name if own.isprintable()})
    # matplotlib's own list of fonts lacks those that were installed after it was made.
    for path in sorted(font_manager.findSystemFonts() if missing else [], key=_plainest_first):
        with suppress(OSError, RuntimeError):  # a file that matplotlib cannot draw with
            if missing and (left := _lacked_by(font := FT2Font(path), missing)) < missing:
                font_manager.fontManager.addfont(path)
                families, missing = [*families, font.family_name], left
    return families


def _lacked_by(font: FT2Font, characters: set[str]) -> set[str]:
    return {character for character in characters if not font.get_char_index(ord(character))}


def _plainest_first(path: str) -> tuple[bool, bool, bool, str]:
    return "LastResort" in path, "Sans" not in path, "Regular" not in path, path
