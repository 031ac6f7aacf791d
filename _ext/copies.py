"""Keep a reader's own copies of the book's pages. A file that is there is never written again."""

import json
import os
from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

import nbformat
from contents import images, pages
from editions import Edition
from passages import ROOT
from readers import Book

# Outside _build, so that `make clean` spares them.
FOLDERS = {
    "en": ROOT / "notebooks",
    "zh-Hans": ROOT / "notebooks-zh" / "zh-Hans",
    "zh-Hant": ROOT / "notebooks-zh" / "zh-Hant",
}
RECORD = ".copied.json"  # a digest of each file as it was first written


def shown(file: Path) -> str:
    return file.relative_to(ROOT).as_posix()


def sound(files: Iterable[Path]) -> list[Path]:
    """The files that can be read. The others are named."""
    found = []
    for file in files:
        try:
            text = file.read_text(encoding="utf-8")
            if file.suffix == ".ipynb":
                nbformat.validate(nbformat.reads(text, 4))
        except FileNotFoundError:
            print(f"{shown(file)} is missing.")
        except Exception:  # nbformat raises whatever the damage leads to
            print(f"{shown(file)} is damaged, and is left as it is.")
        else:
            found.append(file)
    return found


def fresh_files(edition: str, sources: list[Path]) -> dict[str, bytes]:
    texts = Edition(edition, sources).texts()
    book = Book({shown(page): text for page, text in texts.items()}, edition)
    files = {name: text.encode() for name, text in book.pages(book.address_in_lab).items()}
    return files | {shown(file): file.read_bytes() for page in sources for file in images(page)}


def write_whole(file: Path, content: bytes) -> None:
    """An interruption must not leave half a file, which would then pass for the reader's."""
    file.parent.mkdir(parents=True, exist_ok=True)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    draft.write_bytes(content)
    draft.replace(file)


def read_record(folder: Path) -> dict[str, str]:
    with suppress(OSError, TypeError, ValueError):
        return dict(json.loads((folder / RECORD).read_bytes()))
    return {}


def add_copies(edition: str) -> list[Path]:
    """Write the files that the edition's folder lacks, and return its sound pages."""
    folder, sources = FOLDERS[edition], sound(pages())
    record, older = read_record(folder), []
    for name, content in fresh_files(edition, sources).items():
        copy, mark = folder / name, sha256(content).hexdigest()
        if not os.path.lexists(copy):
            write_whole(copy, content)
            record[name] = mark
        elif record.get(name) != mark:
            older.append(shown(copy))
    write_whole(folder / RECORD, json.dumps(record, indent=1).encode())

    copies = sound(filter(os.path.lexists, (folder / shown(page) for page in pages())))
    # Without one of its pages the others differ too, in their references to it.
    if older and sources == pages():
        print("The book has changed since these copies were made:", *older, sep="\n  ")
    print(f"Your copies are in {shown(folder)}/, and are never overwritten.")
    print("For a fresh copy, rename or delete the file or the folder, and run this command again.")
    return copies
