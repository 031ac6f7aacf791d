"""The chapter's settings: what they name, and the errors that ask for one."""

import textwrap
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ..._tables.cells import places, some


def wrapped(message: str) -> str:
    return textwrap.fill(message, 70, initial_indent="- ", subsequent_indent="  ")


def stop(*faults: str) -> NoReturn:
    raise ValueError("\n".join(["The table needs a decision:", *map(wrapped, faults)])) from None


@contextmanager
def asking_for_settings() -> Iterator[None]:
    """The library's errors name arguments of ``read_table``. The reader has settings instead."""
    try:
        yield
    except ValueError as error:
        message = str(error).replace("in read_table", "in READ")
        stop(message.replace('give it the dtype "category"', "add it to TEXT"))


def named(setting: str, given: Any, names: Collection[Any]) -> list[Any]:
    """The names that a setting means. It holds None, one name or several."""
    if given is None:
        return []
    wanted = [given] if isinstance(given, str) or not isinstance(given, Iterable) else list(given)
    found = places(wanted, names)
    if unclear := [name for name, place in zip(wanted, found) if place is None]:
        stop(f"{setting} names {some(unclear)}, but the choices are {some(names, 12)}.")
    return [list(names)[place] for place in found if place is not None]
