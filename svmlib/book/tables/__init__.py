"""Read, check and split a table for the chapter "Your own data"."""

from ._answers import save_answers
from ._as_numbers import AsNumbers, plain_text
from ._costs import threshold
from ._example import example
from ._paths import unused_path
from ._splits import Split, split
from ._table import Table, read

__all__ = [
    "AsNumbers",
    "Split",
    "Table",
    "example",
    "plain_text",
    "read",
    "save_answers",
    "split",
    "threshold",
    "unused_path",
]
