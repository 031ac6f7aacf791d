"""The examples in the README and the guide run as printed."""

import re
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parent.parent

pytestmark = pytest.mark.filterwarnings("error")


def run_examples(page):
    names = {"__name__": "example"}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / page).read_text("utf-8"), re.DOTALL):
        exec(code, names)
    return names


def test_the_guide_gives_a_good_model():
    names = run_examples("docs/guide.md")
    assert names["model"].score(names["X_test"], names["y_test"]) > 0.85


def test_the_readme_gives_a_good_model(monkeypatch):
    monkeypatch.chdir(ROOT)
    names = run_examples("README.md")
    unseen = pd.read_csv("svmlib/datasets/spambase.csv.gz").drop(index=names["X"].index[::5])
    with pytest.warns(UserWarning, match="outside the training range"):
        assert names["model"].score(unseen, unseen["type"]) > 0.9
