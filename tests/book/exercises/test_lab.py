import ast
import inspect
import subprocess
import sys

import numpy as np
import pytest
from cvxopt import matrix, solvers
from scipy.optimize import approx_fprime, minimize
from scipy.spatial.distance import cdist
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel

from svmlib.book.exercises import lab
from tests.book.pages import CHAPTERS, ROOT, cells, has_tag, printed

CELLS = cells(CHAPTERS / "build_it_yourself.ipynb", "code")
STARTERS = [cell for cell in CELLS if "# Your code here." in cell.source]
SOLUTIONS = [cell for cell in CELLS if has_tag(cell, "solution")]
(ENDING,) = [cell for cell in CELLS if has_tag(cell, "runnable")]
UP_TO_THE_ENDING = CELLS[: CELLS.index(ENDING) + 1]


# A reader's eight answers, written differently from ours. Each slip is one usual mistake.


def kernel_matrix(X, Y, gamma):
    return rbf_kernel(X, Y, gamma)


def hinge_objective(beta, K, y, C):
    return 0.5 * beta @ K @ beta + C * sum(max(0, 1 - margin) for margin in y * (K @ beta))


def train_svm(K, y, C, slip="", seed=1):
    alpha, rng = np.zeros(len(y)), np.random.default_rng(seed)
    low = -np.inf if slip == "no lower limit" else 0
    high = np.inf if slip == "no upper limit" else C
    for _ in range(1 if slip == "one pass" else 200):
        s = K @ (alpha * y)
        for n in range(len(y)) if seed is None else rng.permutation(len(y)):
            s_n = s[n] if slip == "old scores" else K[n] @ (alpha * y)
            curvature = 1 if slip == "no division" else K[n, n]
            alpha[n] = np.clip(alpha[n] + (1 - y[n] * s_n) / curvature, low, high)
        P = hinge_objective(alpha * y, K, y, C)
        if 0 <= P - alpha.sum() + (alpha * y) @ K @ (alpha * y) / 2 <= 0.01 * P:
            break
    else:
        if slip == "no last return":
            return None
    return alpha if slip == "unsigned" else alpha * y


def held_out_scores(K, y, C, folds, slip="", seed=1):
    parts = []
    for fold in folds:
        used = np.isin(np.arange(len(y)), fold, invert=slip != "trained on the fold")
        if slip == "one SVM":
            beta = train_svm(K, y, C)[used]
        else:
            beta = train_svm(K[used][:, used], y[used], C, seed=seed)
        parts.append(K[fold][:, used] @ (beta * y[used] if slip == "labels twice" else beta))
    s = np.concatenate(parts)
    return s if slip == "order of the folds" else s[np.argsort(np.concatenate(folds))]


def smoothed_targets(y):
    return np.array([0.5 + label * (0.5 - 1 / (list(y).count(label) + 2)) for label in y])


def fit_sigmoid(s, y, slip=""):
    q = (y + 1) / 2 if slip == "hard targets" else smoothed_targets(y)
    q = y if slip == "labels as targets" else q
    V, A, B = np.column_stack([s, np.ones_like(s)]), 0, 0
    factor = 4 / len(y) if slip == "divided by N" else 4
    for _ in range(1 if slip == "one step" else 500):
        A, B = (A, B) - factor * np.linalg.solve(V.T @ V, V.T @ (expit(A * s + B) - q))
    return {"exchanged": (B, A), "signs": (-A, -B)}.get(slip, (A, B))


def klr_gradient(beta, K, y, lam):
    return K @ (2 * lam * beta + expit(K @ beta) - (y + 1) / 2) / len(y)


def newton_step(beta, K, y, lam, slip=""):
    g = expit(K @ beta)
    WK = g * (1 - g) * K if slip == "columns" else np.diag(g * (1 - g)) @ K
    WK = np.diag(g * (1 - g)) * K if slip == "entry by entry" else WK
    left = 2 * lam + WK if slip == "no identity" else 2 * lam * np.identity(len(y)) + WK
    right = (y + 1) / 2 - g - 2 * lam * beta
    if slip == "gradient on the right":
        right = -klr_gradient(beta, K, y, lam)
    d = np.linalg.solve(left, -right if slip == "uphill" else right)
    for _ in range(0 if slip == "no backtracking" else 30):
        if klr_gradient(beta + d, K, y, lam) @ d > 0:
            d = d / 2
    return d if slip == "step only" else beta + d


ANSWERS = [
    kernel_matrix,
    hinge_objective,
    train_svm,
    held_out_scores,
    smoothed_targets,
    fit_sigmoid,
    klr_gradient,
    newton_step,
]


def check_of(answer):
    return getattr(lab, f"check_{answer.__name__}")


def varied(answer, **settings):
    return lambda *arguments: answer(*arguments, **settings)


# Right answers by other methods.


def svm_by_qp(K, y, C):
    N = len(y)
    G, h = np.r_[-np.eye(N), np.eye(N)], np.r_[np.zeros(N), np.full(N, C)]
    parts = map(matrix, (np.outer(y, y) * K, -np.ones(N), G, h))
    return y * np.ravel(solvers.qp(*parts, options={"show_progress": False})["x"])


def held_out_by_qp(K, y, C, folds):
    s = {}
    for fold in folds:
        rest = [n for n in range(len(y)) if n not in fold]
        beta = svm_by_qp(K[rest][:, rest], y[rest], C)
        s |= {n: K[n, rest] @ beta for n in fold}
    return [s[n] for n in range(len(y))]


def sigmoid_by_weights(s, y):
    q, model = smoothed_targets(y), LogisticRegression(C=1e9, tol=1e-8)
    model.fit(np.r_[s, s][:, None], np.repeat([1, 0], len(s)), np.r_[q, 1 - q])
    return model.coef_[0, 0], model.intercept_[0]


def klr_objective(beta, K, y, lam):
    return (lam * beta @ K @ beta + np.logaddexp(0, -y * (K @ beta)).sum()) / len(y)


def central_differences(function, beta, *problem):
    return sum(approx_fprime(beta, function, h, *problem) for h in (1e-5, -1e-5)) / 2


def newton_by_armijo(beta, *problem):
    gradient = klr_gradient(beta, *problem)
    hessian = central_differences(klr_gradient, beta, *problem)
    d = -np.linalg.lstsq(hessian, gradient, rcond=1e-8)[0]
    while klr_objective(beta + d, *problem) > klr_objective(beta, *problem) + 1e-4 * d @ gradient:
        d /= 2
    return beta + d


@pytest.mark.parametrize(
    ("check", "solution"),
    [
        *((check_of(answer), answer) for answer in ANSWERS),
        (lab.check_train_svm, svm_by_qp),
        (lab.check_held_out_scores, held_out_by_qp),
        (lab.check_fit_sigmoid, sigmoid_by_weights),
        (lab.check_klr_gradient, lambda *case: central_differences(klr_objective, *case)),
        (lab.check_newton_step, newton_by_armijo),
    ],
)
def test_accepts_an_independent_solution_but_not_the_starter(check, solution):
    assert check(solution)
    assert check(lambda *arguments: None).status == "not attempted"


@pytest.mark.parametrize("answer", [train_svm, held_out_scores])
def test_accepts_any_order_of_the_updates(answer):
    for seed in [None, *range(30)]:
        assert check_of(answer)(varied(answer, seed=seed)), seed


def targets(y, N_pos, N_neg):
    return np.where(y == 1, (N_pos + 1) / (N_pos + 2), 1 / (N_neg + 2))


def integer_targets(y):
    q = np.zeros_like(y)
    q[:] = smoothed_targets(y)
    return q


def total_hinge(margins):
    return np.clip(1 - margins, 0, None).sum()


def slips(answer, *names):
    return {name: varied(answer, slip=name) for name in names}


MISTAKES = {
    kernel_matrix: {
        "not squared": lambda X, Y, gamma: np.exp(-gamma * cdist(X, Y)),
        "square of the sum": lambda X, Y, gamma: np.exp(
            [[-gamma * np.sum(x - other) ** 2 for other in Y] for x in X]
        ),
        "sign": lambda X, Y, gamma: np.exp(gamma * cdist(X, Y) ** 2),
        "transposed": lambda X, Y, gamma: rbf_kernel(Y, X, gamma),
        "plus one": lambda X, Y, gamma: rbf_kernel(X, Y, gamma) + 1,
    },
    hinge_objective: {
        "no kernel in the penalty": lambda b, K, y, C: b @ b / 2 + C * total_hinge(y * (K @ b)),
        "no half": lambda b, K, y, C: b @ K @ b + C * total_hinge(y * (K @ b)),
        "mean": lambda b, K, y, C: b @ K @ b / 2 + C * np.maximum(1 - y * (K @ b), 0).mean(),
        "negative loss": lambda b, K, y, C: b @ K @ b / 2 + C * sum(1 - y * (K @ b)),
        "np.max": lambda b, K, y, C: b @ K @ b / 2 + C * np.sum(np.max(1 - y * (K @ b), 0)),
        "no labels": lambda b, K, y, C: b @ K @ b / 2 + C * total_hinge(K @ b),
    },
    train_svm: slips(train_svm, "unsigned", "no lower limit", "no upper limit"),
    held_out_scores: {
        "training scores": lambda K, y, C, folds: K @ train_svm(K, y, C),
        **slips(held_out_scores, "one SVM", "trained on the fold"),
        **slips(held_out_scores, "labels twice", "order of the folds"),
    },
    smoothed_targets: {
        "hard": lambda y: (y + 1) / 2,
        "one count": lambda y: targets(y, len(y == 1), len(y == -1)),
        "counts exchanged": lambda y: targets(y, sum(y == -1), sum(y == 1)),
        "sum of the labels": lambda y: targets(y, sum(y), len(y) - sum(y)),
        "own label": lambda y: [(sum(y == label) + 1) / (sum(y == label) + 2) for label in y],
    },
    fit_sigmoid: {
        **slips(fit_sigmoid, "hard targets", "one step", "exchanged", "signs"),
        **slips(fit_sigmoid, "labels as targets", "divided by N"),
    },
    klr_gradient: {
        "no chain rule": lambda b, K, y, lam: (2 * lam * b - y * expit(-y * (K @ b))) / len(y),
        "no factor two": lambda b, K, y, lam: K @ (lam * b - y * expit(-y * (K @ b))) / len(y),
        "sum": lambda b, K, y, lam: K @ (2 * lam * b - y * expit(-y * (K @ b))),
        "sign": lambda b, K, y, lam: K @ (2 * lam * b + y * expit(-y * (K @ b))) / len(y),
        "right label": lambda b, K, y, lam: K @ (2 * lam * b - y * expit(y * (K @ b))) / len(y),
    },
    newton_step: {
        **slips(newton_step, "no backtracking", "step only", "columns"),
        **slips(newton_step, "no identity", "gradient on the right", "entry by entry"),
    },
}


@pytest.mark.parametrize(
    ("answer", "name"), [(answer, name) for answer in MISTAKES for name in MISTAKES[answer]]
)
def test_names_the_usual_mistakes(answer, name):
    verdict = check_of(answer)(MISTAKES[answer][name])
    assert not verdict
    assert verdict.mistake == name


def test_the_svm_must_return_even_if_it_runs_out_of_passes():
    assert "returned None" in lab.check_train_svm(varied(train_svm, slip="no last return")).hint


@pytest.mark.parametrize("answer", [train_svm, held_out_scores, smoothed_targets])
def test_an_array_of_integers_is_named(answer):
    assert "drops the fractions" in check_of(answer)(lambda *case: answer(*case).astype(int)).hint


@pytest.mark.parametrize("slip", ["one pass", "old scores", "no division"])
def test_an_unfinished_svm_is_known_by_its_gap(slip):
    assert lab.check_train_svm(varied(train_svm, slip=slip)).mistake == "gap"


@pytest.mark.parametrize(
    ("attempt", "words"),
    [
        (varied(newton_step, slip="uphill"), "too short"),
        (lambda beta, *problem: (beta + newton_step(beta, *problem)) / 2, "too short"),
        (lambda beta, *problem: 3 * newton_step(beta, *problem) - 2 * beta, "too long"),
        (lambda beta, *problem: minimize(klr_objective, beta, problem).x, "direction. Check"),
    ],
)
def test_rejects_other_steps_than_newtons(attempt, words):
    assert words in lab.check_newton_step(attempt).hint


# The notebook, as a reader runs it.


def answered(cell):
    """The cell's source, with the reader's answer in a starter."""
    if cell not in STARTERS:
        return cell.source
    answer = inspect.getsource(ANSWERS[STARTERS.index(cell)])
    return f"{answer}\n{cell.source.splitlines()[-1]}"


def run(sources, page=None):
    page = {"rbf_kernel": rbf_kernel, "expit": expit} if page is None else page
    for source in sources:
        exec(source, page)
    return page


def blank_page_after(step):
    return run(cell.source for cell in CELLS[: CELLS.index(SOLUTIONS[step - 1]) + 1])


def table(text):
    return np.array([line.split()[-2:] for line in text.splitlines()[-2:]], float)


def test_the_ending_uses_all_eight_of_the_readers_functions_and_none_of_ours(capsys):
    page = run(map(answered, UP_TO_THE_ENDING[:-1]))
    assert capsys.readouterr().out.split().count("Correct.") == 8
    called = set()

    def record(frame, event, _):
        if event == "call" and frame.f_globals is page:
            called.add(frame.f_code.co_name)

    sys.setprofile(record)
    try:
        run([ENDING.source], page)
    finally:
        sys.setprofile(None)
    assert called >= {answer.__name__ for answer in ANSWERS}
    assert [name for name in called if name.endswith("_solution")] == []
    np.testing.assert_allclose(table(capsys.readouterr().out), table(printed(ENDING)), atol=0.003)


def test_the_ending_needs_only_numpy_and_the_earlier_imports_and_functions():
    """That is all that a cell gets in the browser."""
    program = [
        "import sys",
        "sys.modules.update(dict.fromkeys(['scipy', 'sklearn', 'numba', 'pandas', 'matplotlib']))",
    ]
    for cell in UP_TO_THE_ENDING[:-1]:
        is_step = cell in STARTERS or cell in SOLUTIONS
        for node in ast.parse(cell.source).body:
            if is_step or isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef):
                program.append(ast.unparse(node))
    command = [sys.executable, "-c", "\n".join([*program, ENDING.source])]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT)
    assert result.stdout.endswith(printed(ENDING)), result.stderr


def test_no_email_is_in_a_training_set_and_in_a_test_set(monkeypatch):
    page = run(cell.source for cell in UP_TO_THE_ENDING[:-1])
    X, y, X_test, _ = page["load_emails"](0)
    np.testing.assert_allclose(X.mean(axis=0), 0, atol=1e-12)
    assert len(np.unique(np.r_[X, X_test], axis=0)) == len(X) + len(X_test)

    rows = page["datasets"].load_spambase()[0]  # as labels, the rows' numbers show who is where
    monkeypatch.setattr(page["datasets"], "load_spambase", lambda: (rows, np.arange(len(rows))))
    chose_the_settings = page["load_emails"](0)[1]
    assert not set(chose_the_settings) & set(page["load_emails"](1)[3])


def test_ours_is_never_called_the_readers_however_often_a_cell_is_run(capsys):
    page = blank_page_after(1)
    capsys.readouterr()
    run([SOLUTIONS[0].source] * 2, page)
    assert capsys.readouterr().out.count("Using our kernel_matrix ") == 2
    assert "our function" in lab.check_kernel_matrix(page["kernel_matrix"]).hint
    assert lab.check_kernel_matrix(page["kernel_matrix_solution"])


def test_a_later_right_answer_replaces_ours_and_stays(capsys):
    page = run([answered(STARTERS[0])], blank_page_after(8))
    yours = page["kernel_matrix"]
    capsys.readouterr()
    run([SOLUTIONS[0].source] * 2, page)
    assert page["kernel_matrix"] is yours
    assert capsys.readouterr().out == ""


def test_a_wrong_answer_gives_way_to_ours(capsys):
    ours = lab.yours_or_ours(lab.check_smoothed_targets, integer_targets, smoothed_targets)
    assert ours(y=np.array([1, -1])) == pytest.approx([2 / 3, 1 / 3])
    assert capsys.readouterr().out == "Using our smoothed_targets until yours passes its check.\n"


def test_a_broken_earlier_step_is_blamed_and_costs_the_reader_nothing():
    page = run([answered(STARTERS[2]), STARTERS[1].source], blank_page_after(4))
    yours = page["train_svm"]
    assert "exercise 2" in lab.check_train_svm(yours).hint
    assert "exercise 3" in lab.check_held_out_scores(page["held_out_scores_solution"]).hint
    with pytest.raises(AssertionError, match="calls hinge_objective"):
        run([SOLUTIONS[2].source], page)
    run([SOLUTIONS[1].source, SOLUTIONS[2].source], page)
    assert page["train_svm"] is yours


def test_the_three_experiments_end_as_the_page_says(capsys):
    page = run(cell.source for cell in UP_TO_THE_ENDING[:-1])

    def losses(settings, source=ENDING.source):
        run([source.replace("0.01, 3.0, 0.005", settings)], page)
        return table(capsys.readouterr().out)[0]

    platt, klr = table(printed(ENDING))[0]
    strong_penalty = losses("0.01, 3.0, 0.5")
    assert strong_penalty[0] == platt and strong_penalty[1] > klr + 0.05
    assert min(losses("1, 3.0, 0.005")) > 0.6
    lines = ENDING.source.splitlines()
    lines[2] = "    A, B = fit_sigmoid(K @ train_svm(K, y, C), y)"
    assert losses("0.01, 100, 0.005", "\n".join(lines))[0] > losses("0.01, 100, 0.005")[0] + 0.02
