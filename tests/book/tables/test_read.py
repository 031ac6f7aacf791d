"""A table as people save it gives the clean result, or a message where it is ambiguous."""

import gzip

import numpy as np
import pandas as pd
import pytest

from svmlib.book import tables
from tests.book.tables.wines import CLEAN, assert_reads_as, changed, stops

CSV = CLEAN.to_csv(index=False)
EUROPEAN = CLEAN.to_csv(index=False, sep=";", decimal=",")
HEADER, BODY = CSV.split("\n", 1)
DAYS = pd.Series(pd.date_range("2024-01-02", periods=len(CLEAN), freq="3D"))


@pytest.fixture
def save(tmp_path):
    def save(content, name="table.csv"):
        content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def read(save):
    return lambda content, label="kind", **settings: tables.read(save(content), label, **settings)


def written(pattern):
    return CLEAN.assign(proline=CLEAN["proline"].map(pattern.format))


HARMLESS = {
    "clean": CSV,
    "byte-order mark": CSV.encode("utf-8-sig"),
    "UTF-16": CSV.encode("utf-16"),
    "Windows line ends": CSV.replace("\n", "\r\n"),
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "thousands": written("{:,}"),
    "currency": written("${:,.2f}"),
    "unit": written("{} mg"),
    "spaces after commas": CSV.replace(",", ", "),
    "header's case": f"{HEADER.upper()} \n{BODY}",
    "titles": f"Wines, of Italy\nTarget;kind\n\n{EUROPEAN}",
    "blank first line": f"\n{CSV}",
    "empty rows": CSV + ",,,,\n\n,,,,\n",
    "empty column": CSV.replace("\n", ",\n"),
    "trailing commas below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "row of units": f"{HEADER}\nvol,g/l,mg/l,,\n{BODY}",
    "repeated header": CSV + HEADER,
    "total": CSV + "780,140,45000,,Total\n",
    "label's spelling": changed("kind", [0, 1], " RED\N{NO-BREAK SPACE}"),
    "category's spelling": changed("cellar", [0], "SU\N{COMBINING DIAERESIS}D"),
    "saved index": CLEAN.to_csv(),
    "row numbers": CLEAN.assign(sample=CLEAN.index * 7 + 100),
    "text identifier": CLEAN.assign(sample=[f"W-{n}" for n in CLEAN.index]),
    "repeated identifier": CLEAN.assign(vat_id=CLEAN.index // 4),
}


@pytest.mark.parametrize("case", HARMLESS)
def test_reads_with_no_setting(read, case):
    assert_reads_as(read(HARMLESS[case]))


def test_reads_a_compressed_file_and_a_frame_whose_index_has_holes(save):
    assert_reads_as(tables.read(save(gzip.compress(EUROPEAN.encode()), "table.csv.gz"), "kind"))
    assert_reads_as(tables.read(CLEAN.drop([2, 5]), "kind"), CLEAN.drop([2, 5]))


# The table, the words of the message, and the settings that then give the clean table.
AMBIGUOUS = {
    "cp1252": (CSV.encode("cp1252"), "Set encoding", {"options": {"encoding": "cp1252"}}),
    "copy of the label": (CLEAN.assign(k=CLEAN["kind"].str[0]), "'k' restates", {"drop": "K"}),
    "footer": (CSV + "Source: a cellar", "fewer fields.* row 61", {"options": {"skipfooter": 1}}),
    "long line": (CSV + "1,5,2,3,east,red", "do not split", {"options": {"nrows": 60}}),
}


@pytest.mark.parametrize("case", AMBIGUOUS)
def test_names_the_cause_and_reads_with_a_setting(read, case):
    content, message, settings = AMBIGUOUS[case]
    with stops(message):
        read(content)
    assert_reads_as(read(content, **settings))


@pytest.mark.parametrize("word", ["pending", "inf", "1,5"])
def test_a_stray_word_among_numbers(read, word):
    with stops(f"'ash' .*{word}.* na_values in READ"):
        read(changed("ash", [4], word))
    table = read(changed("ash", [4], word), options={"na_values": [word]})
    assert_reads_as(table, changed("ash", [4], np.nan))


def test_a_question_mark_among_the_numbers_is_reported_as_missing(read):
    table = read(changed("ash", [4], "?"))
    assert_reads_as(table, changed("ash", [4], np.nan))
    assert "Read as missing in 'ash': '?'" in str(table)


@pytest.mark.parametrize("cell", ["−2.5", "(2.5)", "2.5-", "-25e-1", "-２.５"])
def test_ways_to_write_a_number(read, cell):
    assert_reads_as(read(changed("ash", [4], cell)), changed("ash", [4], -2.5))


@pytest.mark.parametrize(("mark", "decimal"), [".,", ",."])
def test_a_mark_before_three_digits_needs_a_setting_or_another_column(read, mark, decimal):
    amounts = [950, 1234, 870, 15400, 12] * 12
    table = CLEAN[["kind"]].assign(price=[f"{n:,}".replace(",", mark) for n in amounts])
    with stops(f"'price' holds '1[{mark}]234'.* Set decimal"):
        read(table)
    assert read(table, options={"decimal": decimal}).X["price"].tolist() == amounts
    assert read(table.assign(size=[f"1{decimal}5", "2"] * 30)).X["price"].tolist() == amounts


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y"])
def test_dates(read, form):
    assert read(CLEAN.assign(day=DAYS.dt.strftime(form))).X["day"].tolist() == DAYS.tolist()


def test_dates_that_may_begin_with_the_day_or_the_month(read):
    table = CLEAN.assign(day=["01/02/2024", "03/04/2024"] * 30)
    with stops("'day' .* dayfirst"):
        read(table)
    assert read(table, options={"dayfirst": True}).X["day"][0] == pd.Timestamp("2024-02-01")


@pytest.mark.parametrize("word", ["NA", "None"])
def test_a_label_that_may_be_missing_is_the_readers_decision(read, word):
    table = changed("kind", range(6), word)
    with stops(f"'{word}' may mark a missing value.* RELABEL"):
        read(table)
    assert_reads_as(read(table, relabel={word: word}), table)
    assert_reads_as(read(table, relabel={word: None}), CLEAN[6:])


def test_classes_that_differ_only_in_case_can_be_kept_apart(read):
    table = changed("kind", range(6), "RED")
    assert_reads_as(read(table, relabel={"RED": "RED", "red": "red"}), table)


@pytest.mark.parametrize(
    ("table", "note"),
    [
        (changed("kind", [2, 5], ""), "no label: 2, first at data row 3"),
        (changed("kind", [0], "rde"), "under 5 rows are hard to learn and to test: 'rde'"),
        (pd.concat([CLEAN, CLEAN[:9]]), "are kept: 9, first at data row 61"),
        (CLEAN.assign(id=1 + CLEAN.index), "identifiers: 'id'"),
    ],
    ids=range(4),
)
def test_reports(read, table, note):
    assert note in " ".join(str(read(table)).split())


def test_text_and_numbers_overrule_what_a_column_looks_like(read):
    table = CLEAN.assign(post=["01", "1", "1.0"] * 20, id=CLEAN.index)
    X = read(table, text=["post"], numbers=["id"]).X
    assert X["post"][:3].tolist() == ["01", "1", "1"] and X["id"].tolist() == list(range(60))


def test_a_file_with_no_header(read):
    with stops('"header": None'):
        read(BODY)
    assert read(BODY, 4, options={"header": None}).y.tolist() == CLEAN["kind"].tolist()


def test_the_positive_class_and_its_threshold(read):
    table = read(CLEAN, positive="RED")
    assert table.positive == "red" and set(table.y) == {"red", "not red"}
    assert tables.threshold(table, (1, 4)) == 0.2 and tables.threshold(table, None) == 0.5
    assert read(CLEAN, relabel={"white": "red"}).positive == "pink"
    with stops("two positive numbers"):
        tables.threshold(table, (0, 1))
    with stops("Set POSITIVE"):
        tables.threshold(read(CLEAN), (1, 4))


@pytest.mark.parametrize(
    ("table", "settings", "message"),
    [
        (CLEAN, {"label": "alcohol"}, "a quantity, not a class.* LABEL"),
        (CLEAN, {"label": "type"}, "no column 'type'.*'kind'"),
        (CLEAN, {"drop": ["patient"]}, "DROP names 'patient'"),
        (CLEAN, {"positive": "blue"}, "POSITIVE names 'blue'"),
        (CLEAN, {"relabel": {"blue": None}}, "RELABEL names 'blue'"),
        (CLEAN, {"group": "cellar", "time": "ash"}, "not both"),
        (CLEAN, {"time": "cellar"}, "TIME needs dates or numbers"),
        (changed("cellar", [2], ""), {"group": "cellar"}, "'cellar' .* missing.* data row 3"),
        (CLEAN.assign(kind="red"), {}, "Every row has the label 'red'"),
        (CLEAN[["kind"]], {}, "No column is left"),
        (CLEAN[:0], {}, "no rows"),
        ("", {}, "file is empty"),
    ],
    ids=range(12),
)
def test_says_what_is_wrong(read, table, settings, message):
    with stops(message):
        read(table, **settings)


def test_new_rows_are_read_as_the_table_was(read, save):
    table = CLEAN.assign(day=DAYS.dt.strftime("%d/%m/%Y"))
    new = "DAY,Cellar,proline,ash,alcohol,other\n01/02/2024,NORTH,1.300,,14,x\n"
    row = read(table.to_csv(index=False, sep=";", decimal=",")).read_new(save(new)).iloc[0]
    assert row.dropna().tolist() == [14, 1300, "north", pd.Timestamp("2024-02-01")]


@pytest.mark.parametrize(
    ("new", "message"),
    [
        (changed("ash", [0], "?")[:1], r"'ash' should hold numbers, but holds '\?'"),
        (CLEAN.drop(columns="ash"), "lacks .*'ash'"),
        (CLEAN[:0], "no rows"),
    ],
    ids=range(3),
)
def test_says_what_is_wrong_with_new_rows(read, save, new, message):
    with stops(message):
        read(CLEAN).read_new(save(new))
