"""Find what a translation lacks, and where it says something else than the English."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from glossary import CHINESE_NAMES
from passages import digest, passages, read_translations

# What a translation keeps, in any order. Each is taken out of the text before the next is sought.
KEPT = {
    "code": r"(?s)```.*?```",
    "formulas": r"(?s)\$\$.*?\$\$(?: \([\w-]+\))?|\$[^$]+\$",
    "labels": r"(?m)\{[\w:]+\}`[^`]+`|^:{3,}\{solution\}.*|^:[\w-]+:.*|<a id=.*?>",
    "boxes": r"(?m)^:{3,}(?:\{.*?\})?",
    "names in code": r"`[^`]+`",
    "links": r"\]\((?:[^()\s]|\([^()\s]*\))+\)",
    "headings": r"(?m)^#+ ",
    "numbers": r"−?[0-9]+(?:[.,][0-9]+)*%?",
}


def kept_parts(text: str) -> Iterator[Counter[str]]:
    text = CHINESE_NAMES.sub("", text)  # the build adds a term's names to its translation
    for pattern in KEPT.values():
        yield Counter(" ".join(part.split()) for part in re.findall(pattern, text))
        text = re.sub(pattern, " ", text)


def differences(english: str, chinese: str) -> list[str]:
    return [
        f"{kind} differ: lacks {list(source - found)}, adds {list(found - source)}"
        for kind, source, found in zip(KEPT, kept_parts(english), kept_parts(chinese))
        if source != found
    ]


def mistranslations(page: Path, file: Path) -> list[str]:
    translations = read_translations(file)
    return [
        f"{digest(passage)}: {difference}"
        for passage in dict.fromkeys(passages(page))
        if digest(passage) in translations
        for difference in differences(passage, translations[digest(passage)])
    ]


def gaps(page: Path, file: Path) -> list[str]:
    """Passages without a translation, in the form to paste, and translations without a passage."""
    english = {digest(passage): passage for passage in passages(page)}
    translations = read_translations(file)
    missing = [
        f"this passage of {page.name} has no translation:\n\n<!-- {mark} -->\n{passage}\n"
        for mark, passage in english.items()
        if not translations.get(mark)
    ]
    orphaned = [
        f"{mark} translates no passage of {page.name}: {' '.join(text.split())[:40]}…"
        for mark, text in translations.items()
        if mark not in english
    ]
    return missing + orphaned
