"""The API reference has a clean entry for each public name."""

import importlib
import re

import pytest

from tests.browser.built import parse

NOISE = re.compile(
    r"Alias for field|Initialize self|See help\(|Return self|object at 0x"
    r"|<(?:class|function|factory)"
    r"|``|\*\*\w+\*\*|:\w+:`|-{4}|#[0-9a-f]{6}|[(,] ?_\w+[,)=]|metadata routing"
)


@pytest.fixture(params=["", "zh-Hans", "zh-Hant"])
def article(site, request):
    return parse(site / request.param / "docs" / "api.html").select_one("article")


def test_no_entry_holds_automatic_text_or_raw_markup(article):
    assert NOISE.findall(article.text) == []
    assert article.select(".problematic, .system-message, blockquote") == []


def test_every_entry_opens_with_a_sentence_and_has_only_the_usual_fields(article):
    """Napoleon takes the words before a colon in an attribute's docstring for its type."""
    for entry in article.select("dl.py"):
        name, opening = entry.dt["id"], entry.select_one(":scope > dd > p:first-child")
        assert opening and opening.text.endswith("."), name
        fields = {dt.text.rstrip(":") for dt in entry.select(".field-list > dt")}
        assert len(fields) <= 3 and not fields & {"Type", "Variables", "类型", "型別"}, name


def test_every_field_of_a_named_tuple_is_described(article):
    for entry in article.select("dl.py.class"):
        module, name = entry.dt["id"].rsplit(".", 1)
        fields = getattr(getattr(importlib.import_module(module), name), "_fields", ())
        described = " ".join(tag.text for tag in entry.select(".field-list strong"))
        assert set(fields) <= set(re.findall(r"\w+", described)), name
