"""The examples in the README and the guide run as printed."""

import re
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import log_loss
from sklearn.preprocessing import FunctionTransformer

from svmlib import AutoKernelClassifier

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.filterwarnings("error")


def run_examples(page):
    names = {"__name__": "example"}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    return names


@pytest.fixture(scope="module")
def guide():
    return SimpleNamespace(**run_examples("docs/guide.md"))


def test_the_guide_gives_a_good_model(guide):
    assert guide.model.score(guide.X_test, guide.y_test) > 0.85


def test_the_text_recipe_reads_the_notes_and_the_other_columns(guide):
    X, y = guide.noted, guide.on_time
    without = AutoKernelClassifier().fit(guide.loans[:300], y[:300])
    assert guide.reader.score(X[300:], y[300:]) > without.score(guide.loans[300:], y[300:]) + 0.1
    new = pd.DataFrame(
        {"income": [40_000, 40_000, 8_000], "note": ["new car", "old debt", "new car"]}
    ).assign(home="own")
    assert guide.reader.predict(new).tolist() == [True, False, False]
    assert guide.reader[-1].columns_["read_as"].iloc[-2:].tolist() == ["number", "category"]


def test_embeddings_can_take_the_place_of_tf_idf(guide):
    def embed(notes):
        return np.array([[len(note), note.count("debt")] for note in notes])

    X, y = guide.noted, guide.on_time
    reader = clone(guide.reader).set_params(columntransformer__pipeline=FunctionTransformer(embed))
    assert reader.fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.8


def test_the_explanation_finds_the_rule_that_made_the_labels(guide):
    true_effect = 0.3 - np.where(guide.others["income"] > 15_000, 0.9, 0.3).mean()
    effects = guide.effects[True]
    assert effects["income"] == pytest.approx(true_effect, abs=0.1)
    assert effects["income"] < -0.3
    assert abs(effects["home"]) < 0.1


def test_the_forecast_beats_the_base_rate_and_falls_short_of_the_trend(guide):
    past, later = guide.busy[:800], guide.busy[800:]
    assert guide.forecaster.held_out_by_ == "cv"
    assert AutoKernelClassifier().fit(guide.days[:800], past).held_out_by_ == "rows"
    assert log_loss(later, guide.forecast) < log_loss(later, np.full(400, past.mean()))
    assert past.mean() < guide.forecast.mean() < later.mean() - 0.05


def test_later_dates_differ_only_by_their_place_in_the_calendar(guide):
    dates = pd.to_datetime(["2024-06-01", "2052-06-01"])  # the calendar repeats after 28 years
    with pytest.warns(UserWarning, match="outside the training range"):
        soon, late = guide.forecaster.predict_proba(pd.DataFrame({"date": dates, "rain": 0.5}))
    assert late == pytest.approx(soon, abs=1e-3)


def test_the_readme_gives_a_good_model(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = run_examples("README.md")
    unseen = pd.read_csv("svmlib/datasets/spambase.csv.gz").drop(index=names["X"].index[::5])
    with pytest.warns(UserWarning, match="outside the training range"):
        assert names["model"].score(unseen, unseen["type"]) > 0.9
