"""Find what a translation lacks, and where it says something else than the English."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from glossary import CHINESE_NAMES
from passages import digest, passages, read_table, read_translations
from traditional import HAN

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

# Text in a formula is words, unless it is one word on a symbol: the "in" of E_\text{in}.
SYMBOL = (
    r"(?:[A-Za-z](?<!\\sum)(?<!\\prod)(?<!\\min)(?<!\\max)"
    r"|\\(?!underbrace|overbrace)[a-z]+\{\\?\w+(?:\{\w+\})?\})"
)
NAME_OR_WORDS = re.compile(
    rf"{SYMBOL}'*[_^]\{{?\\text\{{\w+\}}|\\(?:text[a-z]*|mbox)\{{(?P<words>[^{{}}]*)\}}"
)


def without_words(text: str) -> str:
    """Of the words in its formulas, only the numbers and abbreviations remain."""

    def strip(match: re.Match[str]) -> str:
        if match["words"] is None:
            return match[0]
        return r"\text{" + " ".join(re.findall("[0-9]+|[A-Z]{2,}", match["words"])) + "}"

    return NAME_OR_WORDS.sub(strip, text)


def english_in_formulas(chinese: str) -> list[str]:
    """Among Chinese words, one with a capital is taken for a name, such as Platt."""
    return [
        f"translate {match[0]} in its formula"
        for match in NAME_OR_WORDS.finditer(chinese)
        if (words := match["words"])
        and re.search(r"(?<![A-Za-z])[a-z]{2}" if re.search(HAN, words) else "[a-z]{2}", words)
    ]


def wrong_terms(chinese: str) -> list[str]:
    table = read_table("preferred-terms.txt")
    found = re.findall("|".join(map(re.escape, sorted(table, key=len, reverse=True))), chinese)
    return [
        f"write {table[term]} for {term}" for term in dict.fromkeys(found) if table[term] != term
    ]


def kept_parts(text: str) -> Iterator[Counter[str]]:
    text = CHINESE_NAMES.sub("", text)  # the build adds a term's names to its translation
    text = without_words(text)
    for pattern in KEPT.values():
        yield Counter(" ".join(part.split()) for part in re.findall(pattern, text))
        text = re.sub(pattern, " ", text)


def differences(english: str, chinese: str) -> list[str]:
    return [
        f"{kind} differ: lacks {list(source - found)}, adds {list(found - source)}"
        for kind, source, found in zip(KEPT, kept_parts(english), kept_parts(chinese))
        if source != found
    ]


def faults(english: str, chinese: str) -> list[str]:
    return differences(english, chinese) + english_in_formulas(chinese) + wrong_terms(chinese)


def mistranslations(page: Path, file: Path) -> list[str]:
    translations = read_translations(file)
    return [
        f"{digest(passage)}: {fault}"
        for passage in dict.fromkeys(passages(page))
        if digest(passage) in translations
        for fault in faults(passage, translations[digest(passage)])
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
