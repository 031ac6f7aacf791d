"""How long a reader waits for Python in the built site, in Chromium, from a local server."""

import os
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from threading import Thread
from typing import Any

from playwright.sync_api import Browser, Locator, Page, sync_playwright

SITE = Path(__file__).resolve().parents[1] / "_build" / "html"
LAB = "chapters/build_it_yourself.html"
SCENE_OF_80_POINTS = "chapters/playground.html#platt-scaling-corrects-the-scale"
VISITS, MOVES = 5, 20
# The kernel, and a key to press on the slider of C.
SETTINGS = {
    "Gaussian kernel, C = 1": ("gaussian", None),
    "Gaussian kernel, largest C": ("gaussian", "End"),
    "linear kernel, largest C": ("linear", "End"),
}

# The milliseconds from the next event of a kind to the first frame in which a selector matches.
STOPWATCH = """(root, [kind, selector]) => {
    window.elapsed = new Promise((resolve) => addEventListener(kind, async ({ timeStamp }) => {
        do await new Promise(requestAnimationFrame); while (!root.matches(selector));
        setTimeout(() => resolve(performance.now() - timeStamp));
    }, { once: true, capture: true }));
}"""


class CountingHandler(SimpleHTTPRequestHandler):
    python_bytes = 0

    def log_request(self, *_: Any) -> None:
        if "/vendor/python/" in self.path or self.path.endswith("svmlib.zip"):
            CountingHandler.python_bytes += os.path.getsize(self.translate_path(self.path))


def click_to_result(editor: Locator, button: str, result: str) -> float:
    editor.evaluate(STOPWATCH, ["click", f":has({result}):has([aria-disabled=true])"])
    editor.get_by_role("button", name=button, exact=True).click()
    return editor.page.evaluate("window.elapsed")


def open_unasked(browser: Browser, address: str, times: dict[str, list[float]]) -> Page:
    """A new page has an empty cache."""
    CountingHandler.python_bytes = 0
    page = browser.new_page()
    page.goto(address, wait_until="networkidle")
    times.setdefault("Python's bytes before the reader asks", []).append(
        CountingHandler.python_bytes
    )
    return page


def time_the_lab(page: Page, times: dict[str, list[float]]) -> None:
    """The lab has the longest checks, and each runs the earlier steps too."""
    page.locator(".editor .cm-editor").last.wait_for()
    *steps, ending = page.locator(".editor").all()
    for number, step in enumerate(steps):
        step.get_by_role("button", name="Take ours").click()
        name = f"{'A later' if number else 'The first'} click to a verdict, ms"
        times.setdefault(name, []).append(click_to_result(step, "Check", ".verdict.correct"))
    wait = click_to_result(ending, "Run", ".printed:not(:empty)")
    times.setdefault("Training the lab's classifiers and svmlib's, ms", []).append(wait)


def time_the_playground(page: Page, times: dict[str, list[float]]) -> None:
    widget = page.locator(".playground")
    drawn, final = '[data-state="drawn"]', '[data-state="drawn"]:not([data-smo="running"])'
    widget.get_by_role("button", name="Start").click()
    for name, (kernel, key) in SETTINGS.items():
        widget.get_by_role("combobox", name="Kernel").select_option(kernel)
        if key:
            widget.get_by_role("slider", name="C", exact=True).press(key)
        page.wait_for_selector(f".playground{final}")
        widget.get_by_role("application").press("n")
        for picture, selector, moves in (("new", drawn, MOVES), ("final", final, 4)):
            for move in range(moves):
                widget.evaluate(STOPWATCH, ["keydown", selector])
                page.keyboard.press(["ArrowLeft", "ArrowUp", "ArrowRight", "ArrowDown"][move % 4])
                row = f"Moving a point to the {picture} picture, ms: {name}"
                times.setdefault(row, []).append(page.evaluate("window.elapsed"))


def main() -> None:
    times: dict[str, list[float]] = {}
    handler = partial(CountingHandler, directory=str(SITE))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server, sync_playwright() as playwright:
        Thread(target=server.serve_forever, daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}/"
        program = shutil.which("chromium") or shutil.which("google-chrome")
        browser = playwright.chromium.launch(executable_path=program)
        for _ in range(VISITS):
            with open_unasked(browser, site + LAB, times) as page:
                time_the_lab(page, times)
        with open_unasked(browser, site + SCENE_OF_80_POINTS, times) as page:
            time_the_playground(page, times)
    print("| Measure | Median | Most |\n|---|--:|--:|")
    for name, values in times.items():
        print(f"| {name} | {median(values):,.0f} | {max(values):,.0f} |")


if __name__ == "__main__":
    main()
