"""Put Python in the site, for the editors and the playground. The editions share one copy."""

import json
import shutil
from pathlib import Path
from subprocess import CalledProcessError
from zipfile import ZIP_DEFLATED, ZipFile

import vendor
from articles import STATIC
from docutils import nodes
from passages import ROOT
from sphinx.application import Sphinx
from sphinx.locale import _
from sphinx.util import logging

logger = logging.getLogger(__name__)

HOW_TO_RUN = (
    "To run this in the page, open the site from a web server, with JavaScript on. "
    "In a clone of the book, `make serve` starts a server, and `make lab` opens the notebooks."
)


def how_to_run() -> nodes.paragraph:
    """For a page whose script did not start, or could not load Python."""
    parts = enumerate(str(_(HOW_TO_RUN)).split("`"))
    text = [nodes.literal("", part) if n % 2 else nodes.Text(part) for n, part in parts]
    return nodes.paragraph("", "", *text, classes=["how-to-run"])


def shared_static(app: Sphinx, pagename: str) -> str:
    """The way from a page to the English site's ``_static``."""
    depth = pagename.count("/") + (app.config.book_edition != "en")
    return f"./{'../' * depth}_static"


def add_script(app: Sphinx, pagename: str, module: str, style: str) -> None:
    """Load two files of ``static/doing``. A page that is opened from the disk may not import."""
    address = json.dumps(f"{shared_static(app, pagename)}/doing/{module}")
    script = f"""if (location.protocol !== "file:")
      addEventListener("DOMContentLoaded", () => import({address}).catch(console.error));"""
    app.add_js_file(None, body=script)
    app.add_css_file("doing/doing.css")
    app.add_css_file(f"doing/{style}")


def pack_svmlib(file: Path) -> None:
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        # The data are named, because a reader's own table may lie beside them.
        for pattern in ("**/*.py", "datasets/spambase.csv.gz", "datasets/SPAMBASE.md"):
            for source in sorted((ROOT / "svmlib").glob(pattern)):
                archive.write(source, source.relative_to(ROOT))


def copy_files(app: Sphinx, error: Exception | None) -> None:
    if app.builder.format != "html" or error:
        return
    folder = Path(app.outdir, "_static", "doing")
    shutil.copytree(STATIC / "doing", folder, dirs_exist_ok=True)
    if app.config.book_edition != "en":
        return
    pack_svmlib(folder / "svmlib.zip")
    try:
        shutil.copytree(vendor.fetch(), folder / "vendor", dirs_exist_ok=True)
    except CalledProcessError as failure:
        logger.warning(
            "Pyodide, NumPy or the editor could not be fetched. "
            f"The site is built, but its pages cannot run code.\n{failure.stderr}"
        )


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("build-finished", copy_files)
    return {"parallel_read_safe": True}
