"""Derive Traditional Chinese, as written in Taiwan, from Simplified."""

import re
from functools import cache

from opencc import OpenCC
from passages import read_table

HAN = "[\u4e00-\u9fff]"

# The inside of code, of a link's target and of text that is marked as Simplified.
LITERAL = re.compile(r'```(.*?)```|`([^`]+)`|\]\(([^)\s]+)|lang="zh-Hans">([^<]+)', re.DOTALL)
GAP = "\ufffc"  # stands for a literal during the conversion


@cache
def terms() -> dict[str, str]:
    return read_table("taiwan-terms.txt")


@cache
def characters() -> OpenCC:
    """Without OpenCC's own phrases for Taiwan, which are a programmer's: 函式 for 函數."""
    return OpenCC("s2tw")


def to_traditional(markdown: str) -> str:
    literals = []

    def set_aside(match: re.Match[str]) -> str:
        literals.append(inside := match[match.lastindex or 0])
        return GAP.join(match[0].rsplit(inside, 1))

    phrases = "|".join(map(re.escape, sorted(terms(), key=len, reverse=True)))
    pieces = re.split(f"({phrases})", LITERAL.sub(set_aside, markdown))
    pieces[::2] = map(characters().convert, pieces[::2])
    pieces[1::2] = [terms()[phrase] for phrase in pieces[1::2]]
    # A Latin word that became Chinese leaves behind the space that set it off.
    text = re.sub(rf"(?<={HAN}) (?=(?:\[|\*\*)?{HAN})", "", "".join(pieces))
    return re.sub(GAP, lambda _: literals.pop(0), text)
