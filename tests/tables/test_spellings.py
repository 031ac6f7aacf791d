"""A random table, written in random ways, always gives the model of the clean table."""

import csv
import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from svmlib import AutoKernelClassifier, read_table

N_ROWS = 70
DATES = ["%Y-%m-%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d 00:00"]
NUMBERS = ["{:.2f}", "{:,.2f}", "${:,.2f}", " {:.2f} ", "{:+.2f}", "{:.2f} kg"]
WORDS = [str, str.upper, str.lower, "{} ".format, "\N{NO-BREAK SPACE}{}".format]
pytestmark = pytest.mark.filterwarnings("ignore:Labels read in")


def random_table(rng):
    X = pd.DataFrame(
        {
            "Amount": rng.normal(0, 10 ** rng.uniform(1, 6), N_ROWS).round(2),
            "Count": rng.integers(50, size=N_ROWS),
            "Day": pd.Timestamp("2015-01-01") + pd.to_timedelta(rng.choice(2000, N_ROWS), "D"),
            "Town": rng.choice(["Köln", "São Paulo", "台北", "Paris, Texas"], N_ROWS),
        }
    )
    score = X["Amount"].rank() + X["Day"].rank() + 30 * (X["Town"] == "台北")
    y = np.where(score + rng.normal(0, 10, N_ROWS) > score.median(), "Good", "Bad")
    return X.mask(rng.random(X.shape) < 0.05), y


def spelled(X, rng):
    """As text, with a random format for each column and a random spelling for each word."""
    number, date, gap = rng.choice(NUMBERS), rng.choice(DATES), rng.choice(["", "NA", "#N/A", " "])
    marks = str.maketrans(".,", rng.choice([".,", ",.", ", ", ".'"]))
    writers = {
        "Amount": lambda cell: number.format(cell).translate(marks),
        "Count": lambda cell: f"{cell:.0f}",
        "Day": lambda cell: cell.strftime(date),
        "Town": lambda cell: rng.choice(WORDS)(cell),
    }
    columns = {
        rng.choice(WORDS)(name): [gap if pd.isna(cell) else writers[name](cell) for cell in X[name]]
        for name in rng.permutation(list(X))
    }
    return pd.DataFrame(columns)


def saved(table, path, rng):
    if rng.random() < 0.2:
        table.to_excel(path.with_suffix(".xlsx"), index=False, startrow=rng.integers(3))
        return path.with_suffix(".xlsx")
    text = table.to_csv(
        index=rng.random() < 0.2,
        sep=str(rng.choice(list(",;\t|"))),
        quoting=int(rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=str(rng.choice(["\n", "\r\n"])),
    )
    text = rng.choice(["", "\n", "Loans, by town\n\n"]) + text + rng.choice(["", "\n\n"])
    path.write_bytes(text.encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"])))
    return path


@pytest.mark.parametrize("seed", range(6))
def test_many_spellings_give_one_model(seed, tmp_path):
    rng = np.random.default_rng(seed)
    X, y = random_table(rng)
    expected = AutoKernelClassifier().fit(X, y).predict_proba(X)
    for _ in range(4):
        table = spelled(X, rng)
        labelled = table.assign(outcome=[*(rng.choice(WORDS)(label) for label in y[:9]), *y[9:]])
        training = saved(labelled, tmp_path / "today.csv", rng)
        model = AutoKernelClassifier().fit(*read_table(training, label="Outcome"))
        rows = rng.choice(N_ROWS, rng.integers(1, 9), replace=False)
        new = table.iloc[rows, ::-1].rename(columns=str.swapcase)
        for arrived in (
            read_table(saved(new, tmp_path / "tomorrow.csv", rng)),
            pd.DataFrame(json.loads(new.to_json(orient="records"))),
            X.iloc[rows],
        ):
            assert_allclose(model.predict_proba(arrived), expected[rows], atol=1e-9)
