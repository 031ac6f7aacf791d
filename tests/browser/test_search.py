"""A search leads to the section that has the answer, in every edition."""

import re
import unicodedata
from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.browser.built import BAD_MATHS, parse

HAN = re.compile("[\u4e00-\u9fff]")
FIRST_RESULTS = "queries => queries.map(query => findPlaces(query)?.places[0].address)"
CUT_THOUGH_SHORT = """formulas => formulas.filter(({scrollWidth, clientWidth, parentElement}) =>
    clientWidth + 2 < scrollWidth && scrollWidth < parentElement.clientWidth).length"""

FOLDERS = ["", "zh-Hans/", "zh-Hant/"]

each_edition = pytest.mark.parametrize("folder", FOLDERS, ids=["en", "zh-Hans", "zh-Hant"])
in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)

# Other ways to write a name, and to ask about it.
SPELLINGS = [
    str.lower,
    str.upper,
    lambda name: f' "{name}"? ',
    lambda name: re.sub("[-–]", " ", name),
    lambda name: re.sub("[ –]", "-", name),
    lambda name: re.sub("[-– ]", "", name).lower(),
    lambda name: name.replace("iz", "is").replace("program", "programme"),
    lambda name: name.replace("'", "’"),
    lambda name: re.sub(r"[\u0300-\u036f']", "", unicodedata.normalize("NFD", name)),
    lambda name: re.sub("[!-~]", lambda narrow: chr(ord(narrow[0]) + 0xFEE0), name),
    lambda name: re.sub("(?<=[a-rt-wz])$", "s", name),
    lambda name: re.sub("(?<=ss)$|(?<=bias)$", "es", re.sub("y$", "ies", name), flags=re.I),
    lambda name: name.replace("matrix", "matrices"),
    lambda name: re.sub("(?<=[a-z])$", "'s", name),
    lambda name: f"What is the {name}?",
    lambda name: f"what does {name} mean",
    lambda name: f"什么是{name}？",
    lambda name: f"{name}是什麼意思",
]

# What readers type that is no name in the glossary, and the entry that it means.
LOOSE_NAMES = {
    "representer": "representer-theorem",
    "representor theorem": "representer-theorem",
    "KKT?": "kkt-conditions",
    "what is KKT?": "kkt-conditions",
    "regulariz": "regularization",
    "Venn-Abers": "venn-abers-interval",
    "Nystrom": "landmark",
    "hinge error": "hinge-loss",
    "0/1 error": "01-loss",
    "cross-entropy loss": "log-loss",
    "KKT conditions explained": "kkt-conditions",
    "KKT条件有什么用": "kkt-conditions",
    "核函式": "kernel",
    "RBF": "gaussian-kernel",
    "Platt": "platt-scaling",
    "SMO algorithm": "sequential-minimal-optimization",
    "Hessian matrix": "hessian",
    "高斯核函数": "gaussian-kernel",
    "梯度下降法": "gradient-descent",
    "極大似然估計": "maximum-likelihood",
    "核对数几率回归": "kernel-logistic-regression",
    "kernel 逻辑回归": "kernel-logistic-regression",
    "自由支援向量": "free-support-vector",
}


@pytest.fixture(scope="module")
def entries(site):
    """The names in each entry of the English glossary, and the section that it says to see."""
    found = {}
    for entry in parse(site / "chapters" / "glossary.html").select("article section:has(> h3)"):
        names = [entry.h3.text.rstrip("#"), *(name.text for name in entry.select("em"))]
        names += [name for line in entry.select("[lang]") for name in line.text[2:].split("、")]
        link = entry.find(string=re.compile(r"See $")).find_next("a")
        for anchor in (entry, *entry.select("span[id]")):
            found[anchor["id"]] = names, urljoin("chapters/", link["href"])
    assert len(found) > 100
    return found


def misses(page, expected):
    """The queries whose first result is not the expected one, with that result."""
    first = zip(expected, page.evaluate(FIRST_RESULTS, list(expected)), strict=True)
    return {query: found for query, found in first if not (found or "").startswith(expected[query])}


def search(page, query):
    page.locator(".search-button-field:visible").click()
    page.keyboard.insert_text(query)
    page.keyboard.press("Enter")
    expect(page.locator("#search-results > *")).to_be_visible()
    return page.locator("ul.search > li")


def show(page, query):
    """Search again without loading the page again."""
    page.evaluate("query => Search.performSearch(query)", query)
    return page.locator("#search-results")


@in_chromium
@each_edition
def test_every_name_of_a_term_leads_to_the_section_that_teaches_it(visit, entries, folder):
    expected = [(name, section) for names, section in entries.values() for name in names]
    assert len(set(expected)) == len(dict(expected)), "two terms have one name"
    expected += [(query, entries[entry][1]) for query, entry in LOOSE_NAMES.items()]
    assert misses(visit(f"{folder}search"), dict(expected)) == {}


@in_chromium
@each_edition
def test_a_name_may_be_spelled_in_any_way(visit, entries, folder):
    """The editions run the same scripts, so each takes a third of the terms."""
    expected = {
        spell(name): section
        for names, section in list(entries.values())[FOLDERS.index(folder) :: len(FOLDERS)]
        for name in names
        for spell in SPELLINGS
    }
    assert misses(visit(f"{folder}search"), expected) == {}


@in_chromium
@each_edition
def test_a_name_in_the_library_leads_to_its_reference(visit, site, folder):
    names = [tag["id"] for tag in parse(site / "docs" / "api.html").select("dl.py > dt[id]")]
    expected = {name: f"docs/api.html#{name}" for name in names}
    expected |= {
        query: f"docs/api.html#svmlib.{name}"
        for query, name in {
            "PlattSVM": "PlattSVM",
            "plattsvm": "PlattSVM",
            "PlattSVM.fit()": "PlattSVM.fit",
            "KernelLogisticRegression": "KernelLogisticRegression",
            "what is AutoKernelClassifier?": "AutoKernelClassifier",
            "to_onnx怎么用": "export.to_onnx",
        }.items()
    }
    assert misses(visit(f"{folder}search"), expected) == {}


@in_chromium
@each_edition
def test_words_that_are_no_term_find_their_page(visit, folder):
    expected = {
        "Platt's sigmoid": "chapters/deeper/platt_sigmoid.html",
        "representer": "chapters/04_",
        "general representer theorem": "chapters/deeper/general_representer_theorem.html",
        "Schölkopf": "chapters/",
        "scholkopf": "chapters/",
        "垃圾邮件": "chapters/06_",
        "垃圾郵件過濾器": "chapters/06_",
        "多分类": "chapters/09_",
        "保存模型": "chapters/08_",
        "Result 5": "chapters/lecture.html#",
        "結論 1": "chapters/lecture.html#",
        "第四章": "chapters/04_",
        "第十章": "chapters/10_",
        "How do I fit on a Dask cluster?": "docs/shipping.html",
    }
    english = ["Why can't the hinge loss estimate probabilities?"]
    chinese = ["为什么合页损失不能估计概率", "為什麼鉸鏈損失不能估計機率？"]
    expected |= dict.fromkeys(chinese if folder else english, "chapters/02_")
    assert misses(visit(f"{folder}search"), expected) == {}


@in_chromium
@each_edition
def test_a_number_leads_to_what_has_it(visit, site, folder):
    expected = {}
    for file in (site / folder / "chapters").glob("0[147]*.html"):
        for box, label, forms in [
            ("div.proof:not(.algorithm)", ".caption-number", ["Theorem {}", "lemma {}", "定理{}"]),
            ("div.algorithm", ".caption-number", ["Algorithm {}", "演算法 {}"]),
            ("figure", ".caption-number", ["Figure {}", "fig. {}", "圖 {}"]),
            ("div.math", ".eqno", ["({})", "equation {}", "公式（{}）"]),
            ("div.exercise", ".caption-number", ["Exercise {}", "ex {}", "習題{}"]),
            ("div.solution", ".admonition-title", ["solution to exercise {}", "习题 {} 的解答"]),
            ("section", "h2 > .section-number", ["{}", "section {}", "第{}节"]),
            ("section", "h1 > .section-number", ["Chapter {}", "第 {} 章"]),
        ]:
            for tag in parse(file).select(f"article {box} {label}"):
                number = re.search(r"\d+(\.\d+)?", tag.text)[0]
                address = f"chapters/{file.name}#{tag.css.closest(box)['id']}"
                expected |= {form.format(number): address for form in forms}
    assert len(expected) > 100
    page = visit(f"{folder}search")
    assert misses(page, expected) == {}
    for query in ("Theorem 4.2", "(4.1)", "Figure 4.2"):
        expect(show(page, query).locator("li").first).to_contain_text(query.split()[-1])


@in_chromium
def test_a_word_leads_to_a_heading_that_has_it_before_a_term_that_begins_with_it(visit):
    page = visit("search")
    for query in ("training", "validation", "feature", "two"):
        expect(show(page, query).locator("li > a").first).to_contain_text(query, ignore_case=True)
    for query, letter in {"lambda": "λ", "gamma": "γ"}.items():
        expect(show(page, query).locator("li > a").first).to_contain_text(letter)


def test_no_term_leads_to_a_whole_list_of_exercises(entries):
    assert [name for name, (_, section) in entries.items() if section.endswith("#exercises")] == []


@pytest.mark.parametrize(
    ("folder", "query", "heading"),
    [
        ("", "KKT?", "KKT"),
        ("zh-Hans/", "KKT條件是什麼？", "KKT 条件"),
        ("zh-Hant/", "核逻辑回归", "羅吉斯迴歸"),
    ],
)
def test_the_first_result_opens_at_its_heading(visit, folder, query, heading):
    page = visit(f"{folder}chapters/preface")
    first = search(page, query).first
    expect(first.locator("mark").first).to_contain_text(heading)
    first.get_by_role("link").click()
    title = page.locator("section:target > h2")
    expect(title).to_contain_text(heading)
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    expect(title).to_be_in_viewport()


@in_chromium
@each_edition
def test_snippets_show_their_formulas_and_fit_a_phone(visit, folder):
    page = visit(f"{folder}search", phone=True)
    for query in ("representer", "dual problem"):
        results = show(page, query)
        expect(results.locator("mjx-container").first).to_be_visible()
        assert results.locator(BAD_MATHS).count() == 0
        assert not re.search(r"\\|\$|\ufffc", results.inner_text())
        assert results.locator(".math").evaluate_all(CUT_THOUGH_SHORT) == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


@in_chromium
@each_edition
def test_the_index_keeps_every_formula_and_each_renders(visit, site, folder):
    page = visit(f"{folder}search")
    kept = page.evaluate("INDEX.places.flatMap(at => [...at.title.formulas, ...at.body.formulas])")
    displayed = [
        formula.find_all(string=True, recursive=False)[-1].strip()[2:-2]
        for file in (site / folder / "chapters").glob("0[0-5]*.html")
        for formula in parse(file).select("article div.math")
    ]
    assert displayed
    assert set(displayed) <= set(kept)
    inline = "all => Promise.all(all.map(tex => MathJax.tex2mmlPromise(tex, {display: false})))"
    assert [markup for markup in page.evaluate(inline, displayed) if "<merror" in markup] == []


@in_chromium
@each_edition
def test_a_query_is_only_text_and_an_empty_result_says_so(visit, folder):
    page = visit(f"{folder}search")
    for query in ("<b>(zzz[*\\", "?!", "魑魅魍魉", "__proto__ zzz", "zzz " * 500):
        results = show(page, query)
        expect(results).to_contain_text(HAN if folder else "did not match")
        assert results.locator("li, b").count() == 0


def test_works_from_the_disk(browser, site):
    page = browser.new_page()
    page.goto(f"{(site / 'search.html').as_uri()}?q=KKT")
    expect(page.locator("ul.search > li").first).to_contain_text("KKT")
    page.close()
