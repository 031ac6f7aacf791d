"""``read_table`` finds the same cells and labels in a file, whichever program saved it."""

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from svmlib import AutoKernelClassifier, read_table

RNG = np.random.default_rng(0)
LOANS = pd.DataFrame(
    {
        "amount": RNG.integers(500, 40_000, 80) + 0.5,
        "rate": RNG.integers(20, 300, 80) / 10,
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(RNG.integers(900, size=80), "D"),
        "zip": RNG.choice(["071", "0071", "20"], 80),
    }
)
LOANS["repaid"] = (LOANS["rate"] + RNG.normal(0, 4, 80) < 15).astype(int)
CSV = LOANS.to_csv(index=False)


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "loans.csv").write_text(text)
        return tmp_path / "loans.csv"

    return save


@pytest.fixture(scope="module")
def clean():
    X = LOANS.drop(columns="repaid")
    return AutoKernelClassifier().fit(X, LOANS["repaid"]).predict_proba(X)


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx", "parquet"])
def test_each_kind_of_file_gives_one_model(suffix, tmp_path, saved, clean):
    path = tmp_path / f"training.{suffix}"
    if suffix in ("csv", "tsv"):
        LOANS.to_csv(path, sep="," if suffix == "csv" else "\t", index=False)
    else:
        (LOANS.to_excel if suffix == "xlsx" else LOANS.to_parquet)(path, index=False)
    model = AutoKernelClassifier().fit(*read_table(path, label="repaid"))
    assert_allclose(model.predict_proba(read_table(saved(CSV))), clean)
    assert model.classes_.tolist() == [0, 1]


def test_a_sheet_with_a_title_percentages_and_totals(tmp_path, saved, clean):
    book = openpyxl.Workbook()
    shares = LOANS.assign(rate=LOANS["rate"] / 100).to_numpy().tolist()
    book.active.append(["Exported by the bank"])
    sheet = book.create_sheet()
    shares[0][0] = f"{shares[0][0]:,}"  # a number that was typed as text
    for row in [["Loans of 2020"], [], list(LOANS), ["$", "(%)"], *shares, [], ["Total", 9]]:
        sheet.append(row)
    for cell in sheet["B"]:
        cell.number_format = "0.0%"
    book.save(tmp_path / "loans.xlsx")
    with pytest.warns(UserWarning, match="only units.*left out as a total"):
        model = AutoKernelClassifier().fit(*read_table(tmp_path / "loans.xlsx", label="repaid"))
    new = LOANS.assign(rate=LOANS["rate"].map("{}%".format)).to_csv(index=False)
    assert_allclose(model.predict_proba(read_table(saved(new))), clean)


def test_a_sheet_is_read_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in [["town", "zip"], ["Oslo", 71], [None, 20]]:
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active["B2"].number_format = book.active["ZZ1048576"].number_format = "0000"
    book.save(path := tmp_path / "zips.xlsx")
    assert read_table(path, encoding="gbk").to_numpy().tolist() == [["Oslo", "0071"], ["Oslo", 20]]
    book.active["B3"] = "=B2+1"
    book.save(path)
    with pytest.raises(ValueError, match="formula in cell B3 has no saved value"):
        read_table(path)


def test_large_codes_in_a_parquet_file(tmp_path):
    pl.DataFrame({"code": [2**60, 2**60 + 1, None]}).write_parquet(tmp_path / "codes.parquet")
    assert read_table(tmp_path / "codes.parquet")["code"].nunique() == 2


@pytest.mark.filterwarnings("ignore:Data row 9 is left out as a total")
@pytest.mark.parametrize(
    "text",
    [
        "age,city,\n" + "31,Rome,ok\n" * 8,
        "age,city\t\n" + "31,Rome\t\n" * 8,
        '"Loans\nof 2024",\nage,city\n' + "31,Rome\n" * 8,
        "age,city\n" + "31,Rome\n" * 8 + "248,\n",
        "age,city\n" + "31,Rome\n" * 8 + "248,Total\nSource: a bank,\n",
    ],
    ids=["nameless column", "last tab", "long title", "bare sum", "footnote"],
)
def test_the_table_is_found_without_a_label(text, saved):
    X = read_table(saved(text), sheet_name="for another file")
    assert X["age"].tolist() == ["31"] * 8


@pytest.mark.parametrize("header", ["0,1,spam", "a,,spam", ",town,spam"])
def test_a_class_with_the_name_of_the_label_is_no_header(header, saved):
    rows = "0,NA,spam\n1,5,ham\n2,NA,spam\n3,6,ham\n"
    assert read_table(saved(f"{header}\n{rows}"), label="spam")[1].tolist() == ["spam", "ham"] * 2


def test_no_new_row_is_lost_in_silence(saved):
    assert read_table(saved('c\n1\n""\n3\n'))["c"].isna().tolist() == [False, True, False]
    with pytest.warns(UserWarning, match="empty or as a header: 1, first at data row 2"):
        assert len(read_table(saved("a,b\n1,2\n,\n3,4\n"))) == 2


@pytest.mark.parametrize(
    ("written", "labels"),
    [
        (["0", "1", "1.0", "0.000"], [0, 1, 1, 0]),
        (["TRUE", "false", "True", "FALSE"], [True, False, True, False]),
        (["ill", "well", "ill\t", "well "], ["ill", "well", "ill", "well"]),
        (["01", "1", "01", "1"], ["01", "1", "01", "1"]),
    ],
    ids=repr,
)
def test_labels_keep_their_type(written, labels, saved):
    _, y = read_table(saved("x,y\n" + "".join(f"1,{cell}\n" for cell in written)), label="y")
    assert list(map(repr, y.tolist())) == list(map(repr, labels))


def test_a_row_without_a_label_is_left_out(saved):
    with pytest.warns(UserWarning, match="no label: 1, first at data row 2"):
        X, y = read_table(saved("x,y\n1,a\n2,\n3,b\n"), label="Y")
    assert X["x"].tolist() == ["1", "3"] and X.index.equals(y.index)


def test_what_the_options_say_stays_in_the_model(saved):
    cells = {"sum": ["950", "1,234", "-999"], "day": ["01/02/2020", "03/04/2020", "05/06/2020"]}
    table = pd.concat([pd.DataFrame(cells | {"zip": [1, 2, 3], "y": [0, 1, 1]})] * 8)
    path = saved(table.to_csv(index=False))
    options = {"thousands": ",", "dayfirst": True, "na_values": [-999], "dtype": {"zip": str}}
    model = AutoKernelClassifier().fit(*read_table(path, label="y", **options))
    assert model.columns_["detail"].tolist() == [
        "decimal point, missing if -999",
        "day first, no zone, missing if -999",
        "3 levels, missing if -999",
    ]
    typed = table.assign(sum=[950, 1234, np.nan] * 8)
    typed["day"] = pd.to_datetime(table["day"], dayfirst=True)
    assert_allclose(model.predict_proba(read_table(path)), model.predict_proba(typed))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c,c,y\n1,2,a\n", "More than one column is named 'c'"),
        ("c,c ,y\n1,2,a\n", "More than one column is named 'c'"),
        ("c,y\n1,a\n2,NA\n", "'NA' in column 'y' may mark a missing value"),
        ("c,y\n1,0\n2,1\n3,-\n", "'-' in column 'y' may mark a missing value"),
        ("c,z\n1,a\n", "no column 'y'"),
        ("y" + ",x" * 100_001 + "\n", "limit is 100,000 columns"),
    ],
    ids=range(6),
)
def test_says_what_is_wrong(text, message, saved):
    with pytest.raises(ValueError, match=message):
        read_table(saved(text), label="y")
