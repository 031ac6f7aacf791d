"""The Chinese says what the English says, and gives way to English that has changed."""

import re
import shutil
import subprocess
import sys

import nbformat
import pytest
import yaml
from editions import labels
from passages import digest, read_translations, translated_pages
from proofreading import differences, faults, mistranslations, wrong_terms
from traditional import to_traditional

from tests.book.pages import CHAPTERS, LECTURE, ROOT, code, each, numbered, prose

ENGLISH = """## Cost

By {eq}`eq-1-cost`, $C = 2$ gives 0.25 in `fit`: see [the primer](00_primer.ipynb#Kernels).

:::{prf:lemma} A bound
:label: lem-1-bound

$$
a < b
$$ (eq-1-bound)
:::"""
CHINESE = """## 代价

见[预备篇](00_primer.ipynb#Kernels)：在 `fit` 中，$C = 2$ 给出0.25，依据是 {eq}`eq-1-cost`。

:::{prf:lemma} 一个界
:label: lem-1-bound

$$
a < b
$$ (eq-1-bound)
:::"""


def test_the_course_is_translated():
    pages = {LECTURE, *numbered(*range(6))}
    pages |= {CHAPTERS / f"{name}.md" for name in ("preface", "notation", "glossary")}
    assert pages <= set(translated_pages())


def test_the_title_and_the_parts_are_translated():
    config, toc = (
        yaml.safe_load((ROOT / name).read_text("utf-8")) for name in ("_config.yml", "_toc.yml")
    )
    texts = {config["title"], config["html"]["extra_footer"], *(p["caption"] for p in toc["parts"])}
    assert texts - set(labels("zh-Hans")) == set(), "Add these to translations/labels.txt."


@each(list(translated_pages()))
def test_formulas_numbers_labels_and_links_are_those_of_the_english(path):
    assert mistranslations(path, translated_pages()[path]) == []


@pytest.mark.parametrize(
    ("right", "wrong", "kind"),
    [
        ("C = 2", "C = 3", "formulas"),
        ("a < b", "a > b", "formulas"),
        ("(eq-1-bound)", "(eq-1-other)", "formulas"),
        ("0.25", "0.52", "numbers"),
        ("0.25", "−0.25", "numbers"),
        ("lem-1-bound", "lem-1-other", "labels"),
        ("eq-1-cost", "eq-1-other", "labels"),
        ("#Kernels", "#Margins", "links"),
        ("prf:lemma", "prf:theorem", "boxes"),
        ("## ", "### ", "headings"),
    ],
)
def test_a_slip_is_found(right, wrong, kind):
    assert differences(ENGLISH, CHINESE) == []
    (found,) = differences(ENGLISH, CHINESE.replace(right, wrong))
    assert found.startswith(kind)


@pytest.mark.parametrize(
    ("formula", "english", "chinese"),
    [
        (r"\min_a f \quad\text{%s}\quad a > 0", "subject to", "满足"),
        (r"\begin{cases} 1 & \mbox{%s} a > 0 \end{cases}", "if ", "若 "),
        (r"\underbrace{\mathrm{err}}_{\text{%s}}", "Uncertainty", "不确定性"),
        (r"\overbrace{a + \mathbf{w}}^\text{%s}", "penalty", "惩罚项"),
        (r"\sum_{\text{%s}} a", "positives", "正例"),
        (r"a \textrm{%s}", " by Platt scaling", " 由 Platt 缩放"),
    ],
)
def test_words_in_a_formula_must_be_translated(formula, english, chinese):
    source = f"${formula % english}$"
    assert faults(source, f"${formula % chinese}$") == []
    for unfinished in (english, f"{chinese} and so on"):
        (found,) = faults(source, f"${formula % unfinished}$")
        assert found.startswith("translate")


@pytest.mark.parametrize(
    ("formula", "changed"),
    [
        (r"$\mathrm{err}_{\text{log}}'$", r"$\mathrm{err}_{\text{对数}}'$"),
        (r"$E_\text{in}$", r"$E_\text{out}$"),
        (r"$\widehat{\mathrm{err}}_{\text{hinge}}$", r"$\widehat{\mathrm{err}}_{\text{合页}}$"),
        (r"$\lambda_{\text{best}}$", r"$\lambda_{\text{最优}}$"),
        (r"$\text{ECE}$", r"$\text{误差}$"),
        (r"$a \text{ 2 }$", r"$a \text{ 3 }$"),
    ],
)
def test_names_and_numbers_in_a_formula_stay(formula, changed):
    assert faults(formula, formula) == []
    (found,) = faults(formula, changed)
    assert found.startswith("formulas")


@pytest.mark.parametrize(
    ("wrong", "right"),
    [("有效的核函数", "合法的核函数"), ("松弛量", "松弛变量"), ("训练分数", "训练样本的得分")],
)
def test_a_wrong_term_is_found(wrong, right):
    assert faults("It.", f"这是{right}。") == []
    assert faults("It.", f"这是{wrong}。") == [f"write {right} for {wrong}"]


def test_a_longer_phrase_may_hold_a_wrong_term():
    assert wrong_terms("布里尔分数，以及一部分数据") == []


def test_the_sites_labels_use_the_same_terms():
    assert wrong_terms(" ".join(labels("zh-Hans").values())) == []


@pytest.mark.parametrize(
    ("simplified", "traditional"),
    [
        ("支持向量机的后验概率", "支撐向量機的事後機率"),
        ("优化算法、函数、数据和矩阵", "最佳化演算法、函數、資料和矩陣"),
        ("用 Logistic 回归估计“几率”", "用羅吉斯迴歸估計「勝算」"),
        ("$Z$ 的第 $n$ 行是列向量", "$Z$ 的第 $n$ 列是行向量"),
        ("一行代码", "一行程式碼"),
        ("导数组成的数组", "導數組成的陣列"),
        (r"`数据` $\text{数据}$ [数据](数据.md)", r"`数据` $\text{資料}$ [資料](数据.md)"),
        (
            r"$$a \quad\text{满足 } \underbrace{b}_{\text{方差}}$$",
            r"$$a \quad\text{滿足 } \underbrace{b}_{\text{變異數}}$$",
        ),
    ],
)
def test_the_traditional_text_uses_taiwans_terms(simplified, traditional):
    assert to_traditional(simplified) == traditional


def test_the_traditional_text_agrees_with_the_glossary():
    text = "".join(file.read_text("utf-8") for file in translated_pages().values())
    entries = re.findall(r">简 (.+?)<.*>繁 (.+?)<", prose(CHAPTERS / "glossary.md"))
    used = [
        (term, ours.split("、"))
        for terms, ours in entries
        for term in terms.split("、")
        if term in text
    ]
    assert len(used) > 50
    assert [term for term, ours in used if to_traditional(term) not in ours] == []


@pytest.fixture
def project(tmp_path):
    """A copy with one translated chapter, and a way to run the commands in it."""
    (chapter,) = numbered(4)
    shutil.copytree(ROOT / "_ext", tmp_path / "_ext")
    tables = [*ROOT.glob("translations/*.txt"), *ROOT.glob("_*.yml")]
    for file in (chapter, translated_pages()[chapter], *tables):
        copy = tmp_path / file.relative_to(ROOT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(file, copy)

    def run(*arguments):
        command = [sys.executable, tmp_path / "_ext" / "translate.py", *arguments]
        return subprocess.run(command, capture_output=True, encoding="utf-8")

    return run, tmp_path / "chapters" / chapter.name


def test_a_changed_passage_is_shown_in_english_and_named(project, tmp_path):
    run, chapter = project
    translations = read_translations(translated_pages()[CHAPTERS / chapter.name])
    notebook = nbformat.read(chapter, 4)
    changed, kept = [c for c in notebook.cells if "caption" in c.metadata.get("tags", [])][:2]
    old = digest(changed.source)
    changed.source += " One more sentence."
    nbformat.write(notebook, chapter)

    check = run("check")
    assert check.returncode == 1
    assert f"<!-- {digest(changed.source)} -->\n{changed.source}" in check.stderr
    assert f"{old} translates no passage" in check.stderr

    run("notebooks", "zh-Hans").check_returncode()
    text = prose(tmp_path / "notebooks-zh" / "zh-Hans" / "chapters" / chapter.name)
    captions = [changed.source, translations[old], translations[digest(kept.source)]]
    unnumbered = [caption.split("**", 2)[2].strip() for caption in captions]
    assert [caption in text for caption in unnumbered] == [True, False, True]


def test_a_readers_notebook_has_the_english_code_and_is_never_overwritten(project, tmp_path):
    run, chapter = project
    copy = tmp_path / "notebooks-zh" / "zh-Hant" / "chapters" / chapter.name
    run("notebooks", "zh-Hant").check_returncode()
    assert "羅吉斯迴歸" in prose(copy)
    assert code(copy) == code(chapter)

    copy.write_text("my work")
    run("notebooks", "zh-Hant").check_returncode()
    assert copy.read_text() == "my work"
