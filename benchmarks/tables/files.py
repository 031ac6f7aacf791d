"""The tables of a folder."""

from argparse import ArgumentParser
from pathlib import Path

import pandas as pd


def files_in(folder: Path, parser: ArgumentParser) -> dict[str, Path]:
    """By the tables' names. Without any, the parser stops the program."""
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    if not paths:
        parser.error(f"{folder} holds no *.csv or *.csv.gz file")
    return {path.name.partition(".csv")[0]: path for path in paths}


def labelled_tables(files: dict[str, Path], parser: ArgumentParser) -> dict[str, pd.DataFrame]:
    """If one has no label, the parser stops the program."""
    tables = {name: pd.read_csv(path) for name, path in files.items()}
    if unlabelled := [name for name, table in tables.items() if "label" not in table]:
        parser.error(f"there is no column named label in {', '.join(unlabelled)}")
    return tables
