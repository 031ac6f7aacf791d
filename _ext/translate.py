"""Commands for the Chinese editions."""

import argparse
import sys

from chinese_sites import build_sites
from copies import add_copies
from editions import CHINESE
from passages import ROOT, translated_pages
from proofreading import gaps, mistranslations
from traditional import to_traditional


def check() -> None:
    faults = [
        f"{file.relative_to(ROOT)}: {fault}"
        for page, file in translated_pages().items()
        for fault in gaps(page, file) + mistranslations(page, file)
    ]
    if faults:
        sys.exit("\n".join([*faults, 'See "Changing a translation" in CONTRIBUTING.md.']))


def write_traditional() -> None:
    folder = ROOT / "_build" / "zh-Hant-text"
    folder.mkdir(parents=True, exist_ok=True)
    for file in translated_pages().values():
        (folder / file.name).write_text(to_traditional(file.read_text("utf-8")), "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, run, summary in (
        ("build", build_sites, "add both editions to _build/html"),
        ("check", check, "list the translations that are missing, orphaned or unlike the English"),
        ("traditional", write_traditional, "write the Traditional text to _build/zh-Hant-text"),
        ("notebooks", add_copies, "write to notebooks-zh the pages that it lacks"),
    ):
        commands.add_parser(name, help=summary).set_defaults(run=run)
    commands.choices["notebooks"].add_argument("edition", choices=CHINESE)
    arguments = vars(parser.parse_args())
    arguments.pop("run")(**arguments)


if __name__ == "__main__":
    main()
