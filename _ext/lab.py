"""Open your own copies of the chapters in JupyterLab. Other options are passed on to it."""

import argparse
import os
import sys
from pathlib import Path

import nbformat
from contents import pages
from copies import FOLDERS, add_copies, sound
from nbformat.sign import NotebookNotary
from passages import ROOT

FIRST = "chapters/lecture.ipynb"


def trust(files: list[Path]) -> None:
    """JupyterLab runs the script of a live figure only in a notebook that is trusted."""
    notary = NotebookNotary()
    for file in files:
        if file.suffix == ".ipynb":
            notary.sign(nbformat.read(file, nbformat.NO_CONVERT))
    notary.store.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--edition", choices=FOLDERS, default="en")
    which.add_argument("--author", action="store_true", help="open the book's sources instead")
    arguments, options = parser.parse_known_args()

    folder = ROOT if arguments.author else FOLDERS[arguments.edition]
    files = sound(pages()) if arguments.author else add_copies(arguments.edition)
    trust(files)

    # _jupyter/ leaves .md pages to JupyterLab's own viewer: jupyterlab-myst's ignores anchors.
    paths = [str(ROOT / "_jupyter"), os.environ.get("JUPYTER_CONFIG_PATH")]
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, paths))
    first = [str(folder / FIRST)] if folder / FIRST in files else []
    command = [sys.executable, "-m", "jupyterlab", *first, f"--ServerApp.root_dir={folder}"]
    sys.stdout.flush()
    os.execv(sys.executable, [*command, *options])


if __name__ == "__main__":
    main()
