"""Keep a solution's output out of sight when a reader runs all the cells of a notebook."""

from contextlib import ExitStack
from html import escape
from typing import Any

from IPython.core.getipython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output


def fold_output() -> None:
    """Put what the running cell shows from here on into a box that opens with a click.

    An error is shown as usual. Outside a notebook this does nothing.
    """
    shell = get_ipython()
    if shell is None or not hasattr(shell, "kernel"):
        return
    capturing = ExitStack()
    captured = capturing.enter_context(capture_output())

    def show(result: object) -> None:
        shell.events.unregister("post_run_cell", show)
        capturing.close()
        printed = captured.stdout + captured.stderr
        parts = [{"text/plain": printed}] if printed else []
        parts += [output.data for output in captured.outputs]
        body = "".join(map(_as_html, parts))
        style = "cursor: pointer; display: list-item"  # JupyterLab's own style drops the triangle
        # JupyterLab shows the first line of a collapsed output, so the body starts on the second.
        box = f'<details><summary style="{style}">Output</summary>\n{body}</details>'
        if parts:
            display({"text/html": box}, raw=True)

    shell.events.register("post_run_cell", show)


def _as_html(bundle: dict[str, Any]) -> str:
    if "text/html" in bundle:
        return bundle["text/html"]
    text = escape(bundle.get("text/plain", ""))
    if "image/png" in bundle:
        return f'<img src="data:image/png;base64,{bundle["image/png"]}" alt="{text}">'
    return f'<pre style="margin: 0">{text}</pre>'
