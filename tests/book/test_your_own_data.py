"""Chapter 8's own cells, run as a reader would run them, on small tables."""

import subprocess
import sys

import joblib
import matplotlib.pyplot as plt
import numpy as np
import onnxruntime
import openpyxl
import pandas as pd
import pytest
from matplotlib import font_manager

from tests.book.pages import cells, numbered
from tests.book.tables.wines import CLEAN, stops

SETTINGS, *CELLS = (cell.source for cell in cells(*numbered(8), "code"))
WINES = CLEAN.sample(frac=1, random_state=0).assign(visit=np.arange(60) // 3)
pytestmark = pytest.mark.filterwarnings("ignore:Column .* less reliable")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plt.switch_backend("agg")

    def run(table, **settings):
        table.to_csv("wines.csv", sep=";", decimal=",", index=False)
        names = {}
        exec(SETTINGS, names)
        names.update(TABLE="wines.csv", LABEL="Kind", **settings)
        with plt.rc_context():
            for source in CELLS:
                exec(source.replace("[25, 75, 225]", "[5]"), names)  # fewer trees, for speed
            for number in plt.get_fignums():
                plt.figure(number).canvas.draw()
        return names

    yield run
    plt.close("all")


def test_two_runs_keep_two_models_and_print_where(run, tmp_path, capsys):
    table = WINES.replace({"red": r"$\oops$", "white": "_<b>"}).rename(columns={"ash": r"$\a$"})
    first = run(table, GROUP="visit")
    saved = {path: path.read_bytes() for path in tmp_path.glob("model.*")}
    assert first["model"].cv is first["folds"] and len(first["classes"]) == 3
    assert 0 < first["low"] < first["p"] < first["high"] < 1

    run(table, DROP=["visit"])
    assert len(saved) == 2 and all(path.read_bytes() == saved[path] for path in saved)
    printed = capsys.readouterr().out
    for name in ["model.joblib", "model.onnx", "model-2.joblib", "model-2.onnx"]:
        assert (tmp_path / name).exists() and f"saved as {tmp_path / name}" in printed


def test_the_saved_model_reads_the_next_file(run, tmp_path):
    dear = (WINES["proline"] + 700).map("{:,.2f} €".format).str.translate(str.maketrans(".,", ",."))
    table = WINES.assign(proline=dear, kind=(WINES["kind"] != "red").astype(int))
    (tmp_path / "new.csv").write_text(
        "id;Cellar;proline;ash;alcohol\n007;NORTH ;1.100;2;12\n=1+1;east;2.100;2;14\n"
    )
    names = run(table, DROP=["visit"], NEW_TABLE="new.csv")
    assert names["table"].positive == 0 and names["shown"] == 0
    typed = {"cellar": ["north", "east"], "proline": [1100, 2100], "ash": 2, "alcohol": [12, 14]}
    for model in names["models"].values():
        expected = model.predict_proba(pd.DataFrame(typed))
        np.testing.assert_allclose(model.predict_proba(names["new"]), expected)

    score = "print(joblib.load('model.joblib').predict(svmlib.read_table('new.csv')).tolist())"
    printed = subprocess.check_output([sys.executable, "-c", f"import joblib, svmlib; {score}"])
    assert printed.strip() == b"[1, 0]"
    sheet = openpyxl.load_workbook(tmp_path / "model-answers.xlsx").active
    assert [cell.value for cell in sheet["A"] if cell.data_type == "s"] == ["id", "007", "=1+1"]
    assert [cell.value for cell in sheet["H"]] == ["prediction", 1, 0]

    exec(next(source for source in CELLS if "to_onnx" in source), names)  # a second time
    assert names["same"] and len(list(tmp_path.glob("*.onnx"))) == 2


@pytest.mark.filterwarnings("error:Glyph")
def test_chinese_names_are_drawn(run):
    if not any("CJK" in path for path in font_manager.findSystemFonts()):
        pytest.skip("The system has no Noto CJK font.")
    names = run(WINES.rename(columns={"ash": "灰分"}).replace({"red": "红葡萄酒"}), DROP=["visit"])
    assert "灰分" in [label.get_text() for label in plt.gca().get_yticklabels()]
    assert "红葡萄酒" in names["classes"]


def test_costs_and_times_reach_the_saved_models(run, tmp_path):
    (tmp_path / "new.csv").write_text(
        "cellar,proline,ash,alcohol\nNORTH,1300,,14.2\neast,400,2,12\n"
    )
    names = run(WINES, POSITIVE="red", COSTS=(1, 9), TIME="visit", NEW_TABLE="new.csv")
    assert names["model"].cv is names["folds"]
    assert names["answers"]["prediction"].tolist() == ["red", "not red"]

    saved = joblib.load(tmp_path / "model.joblib")
    rows = pd.DataFrame({"alcohol": 13, "ash": 2.3, "proline": range(400, 1400), "cellar": "east"})
    red = saved.predict_proba(rows)[:, 1]
    assert ((red > 0.1) & (red < 0.5)).any()
    np.testing.assert_array_equal(saved.predict(rows) == "red", red >= 0.1)

    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    feed = {name: rows[[name]].to_numpy(object if name == "cellar" else float) for name in rows}
    label, probabilities = session.run(None, feed)
    np.testing.assert_allclose(probabilities, names["model"].predict_proba(rows), atol=1e-5)
    np.testing.assert_array_equal(label == "red", probabilities[:, 1] >= 0.1)

    for model in names["models"].values():  # any of them may be the one that is saved
        answers = [model.predict_proba(rows[:1].assign(ash=[no])) for no in (np.nan, None, pd.NA)]
        assert np.ptp(answers, axis=0).max() == 0
        with stops(r"'ash' .*'\?'"):
            model.predict_proba(rows.assign(ash="?"))
