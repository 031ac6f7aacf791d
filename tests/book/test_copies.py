"""The copies that `make lab` and `make lab-zh` give a reader."""

import re
import subprocess
import sys
from fnmatch import fnmatch
from functools import cache

import nbformat
import pytest
import yaml
from contents import pages
from copies import FOLDERS, fresh_files
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.sign import NotebookNotary
from nbformat.v4 import new_markdown_cell, new_notebook
from readers import Book

from tests.book.pages import NOTEBOOKS, ROOT, cells, has_tag, printed, prose
from tests.book.projects import lab_command, unpack

NAMES = [path.relative_to(ROOT).as_posix() for path in NOTEBOOKS]
LINK = re.compile(r"\]\(([\w./-]+\.(?:md|ipynb))?(?:#((?:[^()\s]|\([^()\s]*\))+))?\)")
DAMAGE = [
    lambda content: b"",
    lambda content: content[: len(content) // 2],
    lambda content: b"<<<<<<< HEAD\n" + content + b"=======\n>>>>>>> theirs\n",
    lambda content: content.decode().encode("utf-16"),
    lambda content: b"[]",
    lambda content: content.replace(b'"source"', b'"sauce"'),
]


@pytest.fixture
def project(tmp_path):
    return unpack(tmp_path)


def lab(project, *options):
    """With `--version`, JupyterLab starts and ends at once."""
    command = lab_command(project, *options, "--version")
    printed = subprocess.run(**command, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout
    assert re.search(r"^\d+\.\d+\.\d+\S*\n\Z", printed, re.MULTILINE)
    return printed


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def is_trusted(project, file):
    notary = NotebookNotary(data_dir=str(project / ".jupyter"))
    return notary.check_signature(nbformat.read(file, 4))


def add_cell(file, text):
    notebook = nbformat.read(file, 4)
    notebook.cells.append(new_markdown_cell(text))
    nbformat.write(notebook, file)


def test_work_is_kept_and_the_reader_learns_which_copy_is_older_than_the_book(project):
    changed, answered, carried = NAMES[:3]
    folder = project / "notebooks"
    add_cell(project / carried, "An answer in the book's own file.")
    assert "has changed" not in lab(project)
    add_cell(folder / answered, "My answer.")
    add_cell(project / changed, "A new paragraph.")
    (project / carried).write_bytes((ROOT / carried).read_bytes())
    before = contents(folder)

    assert re.findall(r"notebooks/(\S+\.\w+)", lab(project)) == [changed, carried]
    assert contents(folder) == before
    assert b"An answer in the book" in before[carried]
    assert is_trusted(project, folder / answered)

    (folder / changed).rename(folder / "chapters" / "mine.ipynb")
    assert changed not in lab(project)
    assert "A new paragraph." in prose(folder / changed)


@pytest.mark.parametrize(
    ("option", "damaged", "opened"),
    [
        ("--edition=en", "", "notebooks"),
        ("--edition=zh-Hans", "", "notebooks-zh/zh-Hans"),
        ("--edition=zh-Hant", "notebooks-zh/zh-Hant", "notebooks-zh/zh-Hant"),
        ("--author", "", ""),
    ],
)
def test_a_damaged_notebook_is_named_and_left_and_the_others_open(project, option, damaged, opened):
    names = ["chapters/lecture.ipynb", *NAMES[: len(DAMAGE) - 1]]
    files = {project / damaged / n: harm((ROOT / n).read_bytes()) for n, harm in zip(names, DAMAGE)}
    for file, content in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)

    named = re.findall(r"(\S+) is damaged", lab(project, option))
    assert {project / name: (project / name).read_bytes() for name in named} == files
    assert all(is_trusted(project, project / opened / name) for name in set(NAMES) - set(names))


def test_only_the_books_own_files_are_copied_or_published(project):
    strays = ["chapters/patients.csv", "chapters/deeper/model.joblib", "chapters/Untitled.ipynb"]
    strays += [
        "chapters/lecture.md",
        "docs/notes.md",
        "docs/scan.png",
        "svmlib/datasets/mine.csv.gz",
    ]
    for name in [*strays, "svmlib/datasets/spambase.csv.gz", "svmlib/datasets/SPAMBASE.md"]:
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text("A secret" if name in strays else "")
    lab(project, "--edition=zh-Hans")
    assert not any(
        b"A secret" in content for content in contents(project / "notebooks-zh").values()
    )

    pytest.importorskip("sphinx")
    script = """from browser_python import pack_svmlib
from editions import Edition, ROOT
from zipfile import ZipFile
for name in ("en", "zh-Hant"): Edition(name).write(ROOT / "_build" / name)
pack_svmlib(ROOT / "svmlib.zip")
ZipFile(ROOT / "svmlib.zip").extractall(ROOT / "_build")"""
    subprocess.run([sys.executable, "-c", script], cwd=project / "_ext", check=True)

    written = contents(project / "notebooks-zh") | contents(project / "_build")
    assert [name for name, content in written.items() if b"A secret" in content] == []
    assert {f"{edition}/docs/performance.png" for edition in FOLDERS} <= set(written)


def test_the_projects_tools_pass_over_the_copies(project):
    pytest.importorskip("ruff")
    ignored = (ROOT / ".gitignore").read_text("utf-8").split()
    unbuilt = yaml.safe_load((ROOT / "_config.yml").read_text("utf-8"))["exclude_patterns"]
    for top in {"notebooks-old", *(f.relative_to(ROOT).parts[0] for f in FOLDERS.values())}:
        assert any(fnmatch(f"/{top}/", pattern) for pattern in ignored)
        assert any(fnmatch(top, pattern) for pattern in unbuilt)
        (project / top).mkdir(exist_ok=True)
        (project / top / "test_mine.py").write_text("def test_mine(): pass")
    for tool in (["ruff", "check", "--show-files"], ["pytest", "--collect-only", "."]):
        done = subprocess.run([sys.executable, "-m", *tool], cwd=project, capture_output=True)
        assert done.stdout and b"test_mine" not in done.stdout


@cache
def fresh(edition):
    files = fresh_files(edition, pages())
    return {ROOT / name: files[name].decode() for name in files if not name.endswith(".png")}


def texts(edition, page):
    """The Markdown of a copy, under the ids of its cells."""
    if page.suffix == ".md":
        return {"": fresh(edition)[page]}
    notebook = nbformat.reads(fresh(edition)[page], 4)
    return {cell.id: cell.source for cell in notebook.cells if cell.cell_type == "markdown"}


@pytest.mark.parametrize("edition", FOLDERS)
def test_every_link_of_every_copy_names_a_place_that_jupyterlab_finds(edition):
    copies = {page: texts(edition, page) for page in pages()}
    labels = {p: re.findall(r":label: (\S+)|\$ \((\S+)\)", prose(p)) for p in pages()}
    for page, copy in copies.items():
        text = "\n".join(copy.values())
        assert not re.findall(r"\{(?:eq|numref|prf:ref)\}`.*?`", text), page
        for label in re.findall(r"\{ref\}`.*? <(.*?)>`", text):
            assert label in map("".join, labels[page])
        for link in filter(lambda link: link[0] != "]()", LINK.finditer(text)):
            target, place = (page.parent / link[1]).resolve(), link[2]
            assert target in copies, link[0]
            if place and target.suffix == ".md":
                assert place.isascii() and f'<a id="{place}"></a>' in copies[target][""], link[0]
            elif place:
                assert re.fullmatch(r"cell-id=[A-Za-z0-9_-]+", place), link[0]
                cell = copies[target][place.removeprefix("cell-id=")]
                assert re.match(r"#|:::|\*\*|(.+\n)*\n?\$\$", cell), link[0]
        assert len(re.findall(r"\.(?:md|ipynb)#", text)) >= len(
            re.findall(r"\.(?:md|ipynb)#", prose(page))
        ), f"{page} links to the top of a page in place of a section"


@pytest.mark.parametrize("edition", FOLDERS)
def test_a_copy_has_the_books_code_and_folds_every_solutions_output(edition):
    for path in NOTEBOOKS:
        notebook = nbformat.reads(fresh(edition)[path], 4)
        nbformat.validate(notebook)
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        for copy, cell in zip(code, cells(path, "code"), strict=True):
            source, folds = re.subn(r".*fold_output\(\).*\n", "", copy.source)
            assert (source, printed(copy)) == (cell.source, printed(cell))
            is_answer = has_tag(cell, "solution") and path.stem != "build_it_yourself"
            assert folds == bool(is_answer and cell.outputs)


def test_references_of_every_form_lead_to_their_targets():
    one = "# One\n\n## A\n\n```python\n# not a heading\n```\n\n"
    one += "$$\na\n$$\n\n## B = C\n\nText.\n\nSo\n\n$$\nb\n$$ (eq-b)"
    figure = nbformat.v4.new_code_cell(metadata={"mystnb": {"figure": {"name": "fig-f"}}})
    caption = new_markdown_cell("**Figure.** F.", metadata={"tags": ["caption"]})
    two = "# Two\n\n{eq}`eq-b`, {numref}`fig-f`, {numref}`plot %s <fig-f>`, [b](%s#B-=-C)"
    first, second = NAMES[1:3]
    two = two.replace("%s#", f"{NOTEBOOKS[1].name}#")
    sources = {first: [new_markdown_cell(one), figure, caption], second: [new_markdown_cell(two)]}
    book = Book({name: nbformat.writes(new_notebook(cells=c)) for name, c in sources.items()}, "en")
    copies = {n: nbformat.reads(t, 4).cells for n, t in book.pages(book.address_in_lab).items()}

    opening = {cell.id: " ".join(cell.source.split()) for cell in copies[first]}
    links = re.findall(r"\[(.*?)\]\(.*?#cell-id=(.*?)\)", copies[second][0].source)
    assert [(words, opening[name]) for words, name in links] == [
        ("(1.1)", r"So $$ \begin{equation*} b \tag{1.1} \end{equation*} $$ (eq-b)"),
        ("Figure 1.1", "**Figure 1.1** F."),
        ("plot 1.1", "**Figure 1.1** F."),
        ("b", "## 1.2. B = C Text."),
    ]


def test_a_folded_output_holds_text_and_figures_and_ends_with_its_cell():
    shell = InteractiveShell.instance()
    shell.kernel = None
    fold = "from svmlib.book.folding import fold_output; fold_output()\n"
    try:
        with capture_output() as seen:
            shell.run_cell(fold + "print('<b>'); display({'image/png': 'AAAA'}, raw=True); 6 * 7")
            assert not shell.run_cell(fold + "1 / 0").success
            shell.run_cell("print('next cell')")
    finally:
        InteractiveShell.clear_instance()
    box = seen.outputs[0].data["text/html"]
    assert re.fullmatch(r"(?s)<details>.*&lt;b&gt;.*base64,AAAA.*42.*</details>", box)
    assert "<b>" not in seen.stdout and "42" not in seen.stdout
    assert seen.stdout.endswith("next cell\n")
