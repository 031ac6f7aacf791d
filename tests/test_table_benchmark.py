"""The table suite's runner, and the summary of its results."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.tables import dependent, generated, growth, shapes
from benchmarks.tables.__main__ import main
from svmlib.book import suite


def test_the_summary_by_hand():
    losses = {"auto": (0.1, 0.8), "lightgbm": (0.4, 0.8), "catboost": (0.2, 0.4)}
    rows = [(t, name, pair[t], 10 * pair[t]) for name, pair in losses.items() for t in (0, 1)]
    found = suite.summary(pd.DataFrame(rows, columns=suite.COLUMNS)).loc["auto"]
    assert found.tolist() == pytest.approx([0.5, 0.625, 1, 1.25, 1, 2, 1, 2, 0.5])


@pytest.mark.parametrize("file", [None, suite.FRESH], ids=["design", "fresh"])
def test_the_stored_results_are_complete(file):
    ratios = suite.ratios(suite.results(file))
    assert ratios.notna().all(axis=None)
    assert {"auto", "klr", *suite.PEERS} <= set(ratios)


def test_no_fresh_table_guided_the_design():
    fresh = set(suite.results(suite.FRESH).table)
    assert set(suite.FIRST_SIX) < fresh
    assert fresh.isdisjoint(suite.results().table)


def test_the_manual_gives_the_stored_loss_of_each_fresh_table():
    manual = (Path(__file__).parents[1] / "docs" / "performance.md").read_text(encoding="utf-8")
    loss = suite.results(suite.FRESH).pivot(index="table", columns="method", values="log_loss")
    for name, row in loss[["auto", "klr", *suite.PEERS]].iterrows():
        assert f"| {name} | {' | '.join(f'{value:.3f}' for value in row)} |" in manual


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


@pytest.mark.parametrize(
    ("n_rows", "tested"), [(10, [(0, 4), (4, 7), (7, 10)]), (1000, [(667, 1000)])]
)
def test_each_third_is_tested_only_in_a_small_table(n_rows, tested):
    table = pd.DataFrame({"row": range(n_rows), "label": np.arange(n_rows) % 2})
    seen = []

    def predict(X, y, test):
        seen.append(test["row"].tolist())
        assert X["row"].tolist() == sorted(set(range(n_rows)) - set(test["row"]))
        assert (y == X["row"] % 2).all()
        return np.where(test[["row"]] % 2, [0.2, 0.8], [0.8, 0.2])

    assert shapes.measure_on_thirds(predict, table)[0] == pytest.approx(-np.log(0.8))
    assert seen == [list(range(*ends)) for ends in tested]


@pytest.mark.parametrize(
    ("methods", "cells"),
    [
        (["auto", "lightgbm", "svc"], "svc | 0.200 | 0.100 | 0.50 | 1.0 | 4.0"),
        (["auto"], "– | – | 0.100 | – | 1.0 | –"),
        (["lightgbm"], "lightgbm | 0.400 | – | – | – | 4.0"),
    ],
)
def test_a_row_of_the_shapes_by_hand(methods, cells):
    loss = {"auto": 0.1, "lightgbm": 0.4, "svc": 0.2}
    rows = [("other", "svc", 0.01, 9), *(("toy", m, loss[m], 10 * loss[m]) for m in methods)]
    table = pd.DataFrame({"x": 0, "label": np.arange(1200) % 3})
    found = shapes.markdown_row("toy", table, pd.DataFrame(rows, columns=suite.COLUMNS))
    assert found == f"| toy | 1,200 × 1 | 3 | {cells} |"


def test_a_run_of_auto_alone_keeps_the_peers(tmp_path, capsys):
    x = np.random.default_rng(0).normal(size=90)
    table = pd.DataFrame({"x": x, "text": ["a", "b", None] * 30, "label": x > 0})
    table.to_csv(tmp_path / "toy.csv.gz", index=False)
    output = tmp_path / "out" / "shapes.csv"
    assert shapes.main([str(tmp_path), "--output", str(output)]) == 0
    first = suite.results(output)
    assert first.method.tolist() == ["auto", "lightgbm", "logistic", "svc"]
    assert first.log_loss.max() < 0.4

    first.assign(log_loss=[9, 8, 7, 8]).to_csv(output, index=False)
    assert shapes.main([str(tmp_path), "--output", str(output), "--methods", "auto"]) == 0
    assert suite.results(output).log_loss.tolist() == [first.log_loss[0], 8, 7, 8]
    assert "| toy | 90 × 2 | 2 | logistic | 7.000 |" in capsys.readouterr().out


def test_two_tables_of_one_name_are_refused(tmp_path, capsys):
    for folder in (tmp_path, tmp_path / "large"):
        folder.mkdir(exist_ok=True)
        (folder / "toy.csv").write_text("a,label\n1,2\n")
    with pytest.raises(SystemExit):
        shapes.main([str(tmp_path), str(tmp_path / "large")])
    assert "two tables are named toy" in capsys.readouterr().err


def test_growth_shuffles_a_sorted_file_and_measures_each_fit(tmp_path, capsys):
    file, x = tmp_path / "sorted.csv", np.linspace(-1, 1, 400)
    np.savetxt(file, np.c_[x, x > 0], delimiter=",")
    assert growth.main([str(file), "--rows", "200", "--methods", "auto", "lightgbm"]) == 0
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines()[2:]]
    assert [row[:2] for row in rows] == [["auto", "180"], ["lightgbm", "180"]]
    for _, _, loss, _, before, peak in rows:
        assert float(loss) < 0.3
        assert 20 < int(before) <= int(peak)

    with pytest.raises(SystemExit):
        growth.main([str(file)])
    assert "the file's 400" in capsys.readouterr().err
