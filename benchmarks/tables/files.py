"""The tables of a folder."""

from argparse import ArgumentParser
from pathlib import Path


def files_in(folder: Path, parser: ArgumentParser) -> dict[str, Path]:
    """By the tables' names. Without any, the parser stops the program."""
    paths = sorted([*folder.glob("*.csv"), *folder.glob("*.csv.gz")])
    if not paths:
        parser.error(f"{folder} holds no *.csv or *.csv.gz file")
    return {path.name.partition(".csv")[0]: path for path in paths}
