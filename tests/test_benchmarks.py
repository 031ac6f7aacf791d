"""The benchmark command, on problems too small to time."""

import json
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest

from benchmarks import measure, models, page, plot, problems, report, sweep
from benchmarks.__main__ import main
from benchmarks.jobs import Job
from benchmarks.objectives import objective
from benchmarks.runner import Runner

TWO_CLASSES = problems.generated(120)
LINEAR = problems.Problem("linear", TWO_CLASSES.X, TWO_CLASSES.y, 1.0, 1.0, kernel="linear")
TEN_CLASSES = problems.digits().first(120)


@pytest.mark.parametrize(
    ("problem", "ours", "peer"),
    [
        (TWO_CLASSES, models.SVM, models.SVC),
        (TEN_CLASSES, models.SVM, models.SVC),
        (LINEAR, models.SVM, models.SVC),
        (TWO_CLASSES, models.PLATT, models.CALIBRATED.with_options(n_jobs=1)),
        (TWO_CLASSES, models.KLR.with_options(fit_intercept=False), models.GAUSSIAN_PROCESS),
        (TWO_CLASSES, models.KLR, models.NYSTROEM.with_options(n_components=120)),
        (TEN_CLASSES, models.KLR, models.NYSTROEM.with_options(n_components=120)),
    ],
)
def test_peers_solve_the_same_problem(problem, ours, peer):
    fitted, other = (model.build(problem).fit(problem.X, problem.y) for model in (ours, peer))
    assert objective(fitted, problem) == pytest.approx(fitted.objective_, rel=1e-6)
    assert objective(other, problem) == pytest.approx(fitted.objective_, rel=5e-3)
    fitted.intercept_[:] += np.linspace(1, 2, len(fitted.intercept_))
    assert objective(fitted, problem) > 1.01 * fitted.objective_


def test_peak_memory_counts_child_processes():
    with ProcessPoolExecutor(1, get_context("spawn")) as child:
        with measure._memory_samples() as before:
            while not before:
                time.sleep(0.01)
        child.submit(exec, "import sys; sys.ballast = b'x' * 2**27", {}).result()
        with measure._memory_samples() as after:
            while not after:
                time.sleep(0.01)
    assert after[0] - before[0] > 2**26


def test_a_failed_measurement_is_reported_and_the_rest_go_on():
    job = Job("job", "Job", lambda: TWO_CLASSES, [models.KLR.with_options(tol=-1), models.SVC])
    failed, peer = rows = list(Runner(1.0).rows(job, job.load()))
    assert "tol must be a positive" in report.progress_line(failed, rows)
    assert peer["objective"] > 0
    assert report.time_ratio(peer, rows) is None


def test_an_exported_model_is_timed_beside_ours():
    both = [models.KLR, models.KLR.exported()]
    job = Job("job", "Job", lambda: TWO_CLASSES, both, predict_rows=1, method="predict_proba")
    _, exported = rows = list(Runner(1.0).rows(job, job.load()))
    assert (exported["library"], exported["predicted_rows"]) == ("onnxruntime", 1)
    assert report.time_ratio(exported, rows) > 0


def test_command_writes_results_and_redraws_them(tmp_path):
    output = ["--output", str(tmp_path)]
    assert main(["--only", "tiny-klr-spambase", *output]) == 0
    saved = tmp_path / "results.json"
    results = json.loads(saved.read_text())
    ours, peer = results["jobs"]["tiny-klr-spambase"]["rows"]
    assert ours["rows"] == peer["rows"] == 200
    assert peer["objective"] == pytest.approx(ours["objective_"], rel=1e-6)
    assert ours["peak_mb"] > ours["data_mb"]

    ours["seconds"], peer["seconds"] = 2.0, 25.0
    saved.write_text(json.dumps(results))
    (tmp_path / "results.png").unlink()
    assert main(["--redraw", *output]) == 0
    assert "| 200 | 25 | 12.5 |" in (tmp_path / "results.md").read_text()
    assert (tmp_path / "results.png").read_bytes().startswith(b"\x89PNG")


def stored(title, seconds):
    ours = {"library": models.OURS, "model": "Ours", "rows": 9, "seconds": 1.0}
    peer = {"library": models.SKLEARN, "model": "SVC", "rows": 9, "seconds": seconds}
    return {"title": title, "rows": [ours, peer]}


def test_a_page_gets_its_tables_and_a_plot_that_tells_the_losses(tmp_path):
    jobs = {"win": stored("Won", 5.0), "loss": stored("Lost", 0.2), "other": stored("Other", 0.1)}
    path, marked = tmp_path / "page.md", "<!-- bench: {} -->\nstale\n<!-- end -->\n"
    path.write_text("Prose.\n" + marked.format("plot") + marked.format("win loss"))
    page.fill(path, {"jobs": jobs})
    text = path.read_text()
    assert text.startswith("Prose.") and "stale" not in text and "Other" not in text
    assert "| Won | **Ours** | 1 |  |\n|  | SVC | 5 | 5 |" in text
    assert "slower in these: Lost (0.2 to SVC).](page.png)" in text
    assert (tmp_path / "page.png").is_file()
    page.fill(path, {"jobs": jobs})
    assert path.read_text() == text
    with pytest.raises(ValueError, match="lack loss"):
        page.fill(path, {"jobs": {"win": jobs["win"]}})


def test_our_own_export_is_no_peer():
    exported = stored("Exported", 0.5)
    exported["rows"][1]["library"] = models.ONNXRUNTIME
    text = plot.alt_text([stored("Won", 5.0), exported])
    assert "faster in 1 of 1 comparisons" in text and "Exported" not in text


def test_the_sweep_lists_slow_and_unconverged_problems():
    row = sweep.measure(sweep.Case(0, "Platt", 60, 2, "rbf", 1.0, 3, 6, 2.0))
    assert row["converged"] and row["seconds"] > 0 < row["peer_seconds"]
    fine = row | {"seconds": 2.9, "peer_seconds": 1.0}
    rows = [fine, fine | {"seed": 1, "seconds": 3.1}, fine | {"seed": 2, "converged": False}]
    assert [line[:5] for line in report.sweep_summary(rows)[4:]] == ["| 1 |", "| 2 |"]
    assert report.sweep_summary([fine])[-1].endswith("on none.")
    assert "loses more than 2.1 s" in report.sweep_summary(rows)[0]


def test_linear_svc_is_run_to_our_gap():
    options = models.LINEAR_SVC_AT_OUR_GAP.tune(LINEAR)
    ours, peer = (m.build(LINEAR) for m in (models.SVM, models.LINEAR_SVC.with_options(**options)))
    ours, peer = (objective(model.fit(LINEAR.X, LINEAR.y), LINEAR) for model in (ours, peer))
    assert ours <= peer <= ours * 1.001


def test_a_missing_file_skips_its_job(tmp_path, capsys):
    jobs = ["svm-magic", "svm-a9a"]
    assert main(["--data", str(tmp_path), "--only", *jobs, "--output", str(tmp_path)]) == 0
    printed = capsys.readouterr().out
    assert f"svm-magic: skipped, because {tmp_path / 'magic.csv'} is missing" in printed
    assert f"svm-a9a: skipped, because {tmp_path / 'a9a'} is missing" in printed


def test_an_unknown_job_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["--only", "svm-mnist"])
    assert "unknown job svm-mnist" in capsys.readouterr().err
