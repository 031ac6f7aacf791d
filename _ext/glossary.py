"""The names that the glossary gives each term.

An entry has its English name as a heading, then a line of Chinese names. A phrase in italics in its
definition is one more English name.
"""

import re

from passages import CHAPTERS, passages

GLOSSARY = CHAPTERS / "glossary.md"
HEADING = re.compile(r'### <a id="([^"]+)">.*</a>(.+)')
CHINESE_NAMES = re.compile(r'<span lang="(zh-Han[st])">[简繁] (.+?)</span>')


def chinese_names(entry: str) -> dict[str, list[str]]:
    return {script: names.split("、") for script, names in CHINESE_NAMES.findall(entry)}


def all_names() -> dict[str, list[str]]:
    """Each term's names in all three languages, under the anchor of its entry."""
    return {
        heading[1]: [
            heading[2],
            *re.findall(r'<a id="(.+?)">', entry)[1:],  # the older anchors are older names
            *re.findall(r"\*(.+?)\*", re.sub(r"\$.+?\$", "", entry)),
            *(name for names in chinese_names(entry).values() for name in names),
        ]
        for entry in passages(GLOSSARY)
        if (heading := HEADING.match(entry))
    }


def with_names(translation: str, english: str, script: str) -> str:
    """Put the English name and the synonyms under the heading of a translated entry."""
    heading, translated = HEADING.match(english), HEADING.match(translation)
    if not heading or not translated or translation == english:
        return translation
    line = f'<span lang="en">{heading[2]}</span>'.replace("'", "’")
    if synonyms := [name for name in chinese_names(english)[script] if name != translated[2]]:
        line += f" · {'、'.join(synonyms)}"
    return f"{translated[0]}\n\n{line}{translation[translated.end() :]}"
