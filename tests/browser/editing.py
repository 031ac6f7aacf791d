"""A reader's actions in an editor, and what to type: each worked solution and a usual mistake."""

import ast
import re

from playwright.sync_api import expect

from tests.book.pages import NOTEBOOKS, ROOT, cells

# For each exercise: a piece of its worked solution, a reader's slip there, and the slip's name.
SLIPS = {
    "ex-1-averaged": ("1 / (2 * C)", "1 / C", "no half"),
    "ex-1-bias": ("(corners[positives - 1] + corners[positives]) / 2", "corners.mean()", "mean"),
    "ex-1-squared": ("2 * C * y", "C * y", "no two"),
    "ex-2-ceiling": (" / np.log(2)", "", "natural log"),
    "ex-2-squared": ("2 * lam * w - ", "-", "no penalty"),
    "ex-2-exponential": ("2 * s", "s", "logistic"),
    "ex-3-threshold": ("-(np.log(p / (1 - p)) + B)", "-B", "boundary"),
    "ex-3-objective": ("np.mean", "np.sum", "sum"),
    "ex-3-calibration-error": ("(y == 1)", "y", "mean label"),
    "ex-4-perceptron": ("<= 0", "< 0", "zero margin"),
    "ex-4-bias": ("lam * np.eye", "lam * len(y) * np.eye", "lam times N"),
    "ex-5-coefficients": ("(2 * lam)", "lam", "no factor two"),
    "ex-5-plain-penalty": ("K @ residual", "residual", "no chain rule"),
    "ex-5-best-bias": ("np.sum(y > 0)", "np.sum(y)", "signed labels"),
    "ex-6-table": ("return c_minus", "return c_plus", "complement"),
    "ex-6-budget": ("c_spam * g, c_good *", "c_good * g, c_spam *", "costs exchanged"),
    "ex-7-short": ("e + (e @ e) / before * p", "e", "steepest descent"),
    "ex-7-ridge": ("lam * np.eye", "2 * lam * np.eye", "factor two"),
    "ex-9-softmax": ("scores.max(axis=1, keepdims=True)", "0", "no shift"),
    "ex-9-repeated": ("N * theta", "theta", "one example"),
    "ex-9-laplacian": ("np.tensordot", "-np.tensordot", "sign"),
    "ex-10-size": (" - 1", "", "new example forgotten"),
    "ex-10-p-value": (">=", ">", "ties left out"),
    "ex-10-merge": ("upper / (1 - lower + upper)", "(lower + upper) / 2", "midpoint"),
    "ex-lab-kernel": ("-gamma", "gamma", "sign"),
    "ex-lab-hinge": (".sum()", ".mean()", "mean"),
    "ex-lab-svm": ("return beta", "return alpha", "unsigned"),
    "ex-lab-held-out": ("@ beta", "@ (beta * y[rest])", "labels twice"),
    "ex-lab-targets": ("np.sum(y == 1), np.sum(y == -1)", "len(y), len(y)", "one count"),
    "ex-lab-sigmoid": ("range(500)", "range(1)", "one step"),
    "ex-lab-gradient": (" / len(y)", "", "sum"),
    "ex-lab-newton": ("W[:, None]", "W", "columns"),
}


def worked_solutions(path):
    """For each coding exercise of a notebook, its solution under the name of the starter."""
    found = {}
    for cell in cells(path):
        if labels := re.findall(r":label: (ex-\S+)", cell.source):
            label = labels[-1]
        if "confirm_solution(" in cell.source:
            body = ast.parse(cell.source).body
            (function,) = [node for node in body if isinstance(node, ast.FunctionDef)]
            found[label] = ast.get_source_segment(cell.source, function).replace("_solution(", "(")
    return found


SOLUTIONS = {
    path.relative_to(ROOT).with_suffix("").as_posix(): solutions
    for path in NOTEBOOKS
    if (solutions := worked_solutions(path))
}


LAB = "chapters/build_it_yourself"


def with_slip(label, solution):
    right, wrong, _ = SLIPS[label]
    assert right in solution
    return solution.replace(right, wrong)


class Editor:
    def __init__(self, page, label):
        self.box = page.locator(f'.editor[data-editor*=\'"label": "{label}"\']')
        self.code = self.box.get_by_role("textbox")
        self.message = self.box.get_by_role("status")
        self.printed = self.box.locator(".printed")
        self.mark = page.locator(f"#{label} .done-mark")

    def button(self, name):
        return self.box.get_by_role("button", name=name, exact=True)

    def type(self, code, shown=None):
        """As one paste, because the editor indents what is typed key by key."""
        self.code.press("ControlOrMeta+a")
        self.code.evaluate(
            """(box, code) => {
                const paste = new Event("paste", { bubbles: true, cancelable: true });
                box.dispatchEvent(Object.assign(paste, { clipboardData: { getData: () => code } }));
            }""",
            code,
        )
        self.holds(shown or code)

    def holds(self, code):
        expect(self.code.locator(".cm-line")).to_have_text(code.split("\n"))

    def press(self, name, code=None):
        if code is not None:
            self.type(code)
        self.button(name).click()
        return self.message
