"""A copy of the project without git, as a source archive unpacks."""

import os
import shutil
import sys

from tests.book.pages import ROOT


def unpack(folder):
    for name in ("_ext", "_jupyter", "chapters", "docs", "translations"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("_config.yml", "_toc.yml", "pyproject.toml"):
        shutil.copy(ROOT / name, folder)
    return folder


def lab_command(project, *options):
    """The arguments for `subprocess` that do what `make lab` does, with Jupyter's files apart."""
    home = {
        f"JUPYTER_{kind}_DIR": str(project / ".jupyter") for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    arguments = [sys.executable, project / "_ext" / "lab.py", *options]
    return {"args": arguments, "cwd": project, "env": os.environ | home}
