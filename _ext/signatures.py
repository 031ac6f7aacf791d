"""Keep what is private or automatic out of the API reference."""

import re
from typing import Any, NamedTuple

from sphinx.application import Sphinx

from svmlib import plots


class _Example(NamedTuple):
    field: int


def skip_field(
    app: Sphinx, what: str, name: str, member: Any, skip: bool, options: Any
) -> bool | None:
    """A named tuple lists its fields under Attributes, as the other classes do."""
    return True if isinstance(member, type(vars(_Example)["field"])) else None


def tidy_signature(
    app: Sphinx,
    what: str,
    name: str,
    member: Any,
    options: Any,
    signature: str | None,
    returns: str | None,
) -> tuple[str | None, str | None]:
    """Drop private arguments. Write a colour by its name, and a palette or a function as dots."""
    if signature:
        signature = re.sub(r", _\w+(?=[,)])", "", signature)
        signature = re.sub(r"\(('#\w{6}',? ?){2,}\)|<function <?\w+>?>", "...", signature)
        for colour in filter(str.isupper, plots.__all__):
            signature = signature.replace(repr(getattr(plots, colour)), colour)
    return signature, returns


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("autodoc-skip-member", skip_field)
    app.connect("autodoc-process-signature", tidy_signature)
    return {"parallel_read_safe": True}
