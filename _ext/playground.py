"""Put the playground's widget on its page, where it stands in for the still picture.

The prepared scenes are written into the page, so that their points show before Python is loaded.
"""

import html
import json
from typing import Any

from browser_python import add_script, how_to_run
from docutils import nodes
from sphinx.application import Sphinx

from svmlib.book import playground

PAGE = "chapters/playground"


def settings() -> dict[str, Any]:
    anchored = {nodes.make_id(heading): scene for heading, scene in playground.SCENES.items()}
    return {
        "edge": playground.EDGE,
        "mostPoints": playground.MOST_POINTS,
        "kernels": list(playground.KERNELS),
        "problems": list(playground.PROBLEMS),
        "scenes": [
            {"anchor": anchor, **scene._asdict()}
            for anchor, scene in [(None, playground.OPENING), *anchored.items()]
        ],
    }


def place_widget(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    if docname != PAGE or app.builder.format != "html":
        return
    (still,) = (box for box in doctree.findall(nodes.container) if "cell" in box["classes"])
    still["classes"].append("playground-still")
    data = html.escape(json.dumps(settings(), separators=(",", ":")))
    widget = nodes.raw("", f'<div class="playground" data-settings="{data}"></div>', format="html")
    place = still.parent.index(still)
    still.parent[place:place] = [widget, how_to_run()]


def load_widget(app: Sphinx, pagename: str, *_: Any) -> None:
    if pagename == PAGE:
        add_script(app, pagename, "playground/main.js", "playground/playground.css")


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", place_widget)
    app.connect("html-page-context", load_widget)
    return {"parallel_read_safe": True}
