"""The table suite's runner, and the summary of its results."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import dependent, generated
from benchmarks.tables.__main__ import main
from svmlib.book import suite


def test_the_summary_by_hand():
    losses = {"auto": (0.1, 0.8), "lightgbm": (0.4, 0.8), "catboost": (0.2, 0.4)}
    rows = [(t, name, pair[t], 10 * pair[t]) for name, pair in losses.items() for t in (0, 1)]
    found = suite.summary(pd.DataFrame(rows, columns=suite.COLUMNS)).loc["auto"]
    assert found.tolist() == pytest.approx([0.5, 0.625, 1, 1.25, 2, 1, 2, 0.5])


def test_the_stored_results_are_complete():
    assert suite.ratios(suite.results()).notna().all(axis=None)


def test_a_run_keeps_earlier_results(tmp_path):
    rng = np.random.default_rng(0)
    x = np.where(rng.random(150) < 0.1, np.nan, rng.normal(size=150))
    text = rng.choice(["a", "b", None], 150)
    pd.DataFrame({"x": x, "text": text, "label": x > 0}).to_csv(tmp_path / "toy.csv", index=False)
    output = tmp_path / "out" / "results.csv"
    for methods in (["auto", "logistic"], ["catboost"]):
        assert main([str(tmp_path), "--output", str(output), "--methods", *methods]) == 0
    found = suite.results(output)
    assert found.method.tolist() == ["auto", "catboost", "logistic"]
    assert found.log_loss.max() < 0.4


def test_a_table_without_a_label_is_named(tmp_path, capsys):
    (tmp_path / "bare.csv").write_text("a,b\n1,2\n")
    with pytest.raises(SystemExit):
        main([str(tmp_path)])
    assert "no column named label in bare" in capsys.readouterr().err


def test_a_dependent_table_is_scored_on_its_test_rows_with_their_weights():
    X, y = generated.copied(*generated.independent(60, 0), 0)
    table = pd.DataFrame(X).add_prefix("x").assign(label=y, weight=1.0, test=False)
    new = table[:2].assign(label=[0, 1], weight=[3, 1], test=True)
    found = dependent.measure(pd.concat([table, new]))
    assert found["base rate"] == pytest.approx(-np.log([1 - y.mean(), y.mean()]) @ [0.75, 0.25])
    assert found["held out by"] == "copies"
