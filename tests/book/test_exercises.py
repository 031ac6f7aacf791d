"""Exercises are graded and solved, and a solution leaves the reader's own answer alone."""

import ast
import re

from tests.book.pages import CHAPTERS, NOTEBOOKS, cells, each, has_tag, numbered, printed, prose

LAB = CHAPTERS / "build_it_yourself.ipynb"  # each of its steps builds on the reader's earlier ones


def calls(cell):
    """The calls that a cell makes, as the function's name and the source of each argument."""
    return [
        (ast.unparse(node.func).rpartition(".")[2], [ast.unparse(value) for value in node.args])
        for node in ast.walk(ast.parse(cell.source))
        if isinstance(node, ast.Call)
    ]


def checks(cell):
    """For each exercise that a cell checks, the name of the reader's function."""
    return {name: args[0] for name, args in calls(cell) if name.startswith("check_") and args}


def solutions(path):
    return [cell for cell in cells(path, "code") if has_tag(cell, "solution")]


def starters(path):
    return [c for c in cells(path, "code") if "# Your code here" in c.source and checks(c)]


def names(cell, context):
    nodes = list(ast.walk(ast.parse(cell.source)))
    found = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, context)}
    if context is ast.Store:
        found |= {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
    return found


@each(NOTEBOOKS)
def test_every_exercise_has_a_solution(path):
    exercises = re.findall(r"\{exercise\}.*\n:label: (\S+)", prose(path))
    assert len(exercises) == prose(path).count("{exercise}"), "An exercise has no label."
    assert set(exercises) == set(re.findall(r"\{solution\} (\S+)", prose(path)))


@each(NOTEBOOKS)
def test_every_exercise_is_graded(path):
    titles = re.findall(r"\{exercise\}(.*)", prose(path))
    assert [title for title in titles if not re.search(r"\((easy|medium|hard)\)$", title)] == []


@each(NOTEBOOKS)
def test_every_starter_is_blank_and_its_solution_is_confirmed(path):
    for cell in starters(path):
        assert printed(cell).count("Not attempted yet.") >= len(checks(cell)), cell.source
    confirmed = {
        args[0].rpartition(".")[2]
        for cell in solutions(path)
        for name, args in calls(cell)
        if name == "confirm_solution"
    }
    assert confirmed == {name for cell in starters(path) for name in checks(cell)}


@each(NOTEBOOKS)
def test_no_solution_prints_a_verdict(path):
    for cell in solutions(path):
        assert not re.search(r"Correct\.|Not yet\.|Not attempted", printed(cell)), cell.source


@each([path for path in NOTEBOOKS if path != LAB])
def test_no_other_cell_rebinds_or_needs_a_function_of_the_reader(path):
    readers = {function for cell in starters(path) for function in checks(cell).values()}
    for cell in cells(path, "code"):
        if cell not in starters(path):
            assert not readers & (names(cell, ast.Store) | names(cell, ast.Load)), cell.source


def test_the_lab_rebinds_a_function_of_the_reader_only_to_offer_ours():
    readers = set()
    for starter, solution in zip(starters(LAB), solutions(LAB), strict=True):
        ((check, name),) = checks(starter).items()
        readers.add(name)
        offer = f"{name} = yours_or_ours(checks.{check}, {name}, {name}_solution)"
        assert ast.unparse(ast.parse(solution.source).body[-1]) == offer
        assert not solution.metadata.jupyter.get("outputs_hidden"), "It says whose is in use."
    for cell in cells(LAB, "code"):
        allowed = cell in starters(LAB) or cell in solutions(LAB)
        assert len(readers & names(cell, ast.Store)) == allowed, cell.source


@each(numbered(1, 2, 3, 4, 5, 6, 7, 10))
def test_two_exercises_check_themselves(path):
    assert len({name for cell in starters(path) for name in checks(cell)}) >= 2


@each(numbered(1, 2, 3, 4, 5, 6, 7, 9, 10))
def test_has_six_exercises_and_three_quick_questions(path):
    assert prose(path).count("{exercise}") >= 6
    assert prose(path).count(":class: question dropdown") >= 3
