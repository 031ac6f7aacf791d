"""Serve the built site on this machine and open it in the system's Chromium and Firefox."""

import shutil
import threading
from contextlib import closing
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.book.pages import PAGES, ROOT

expect.set_options(timeout=30_000)

DESKTOP = {"width": 1400, "height": 900}
PHONE = {"width": 360, "height": 740}


class QuietHandler(SimpleHTTPRequestHandler):
    served = []

    def log_message(self, *args):
        self.served.append(self.path)


def pytest_generate_tests(metafunc):
    """A test that takes `name` runs on every page; one that takes `chapter`, on every notebook."""
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", PAGES)
    if "chapter" in metafunc.fixturenames:
        metafunc.parametrize("chapter", [n for n in PAGES if (ROOT / f"{n}.ipynb").exists()])


@pytest.fixture(scope="session")
def site():
    folder = ROOT / "_build" / "html"
    assert (folder / "index.html").exists(), "build the site first, with `make book`"
    return folder


@pytest.fixture(scope="session", params=["zh-Hans", "zh-Hant"])
def edition(site, request):
    assert (site / request.param).exists(), "build the Chinese editions first, with `make book-zh`"
    return request.param


@pytest.fixture(scope="session")
def address(site):
    """Under a subpath, as on GitHub Pages."""
    handler = partial(QuietHandler, directory=site.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}/"
        server.shutdown()


@pytest.fixture
def served():
    """The paths that the server was asked for, by a page or by its workers."""
    return QuietHandler.served


def installed(*programs):
    path = next(filter(None, map(shutil.which, programs)), None)
    assert path, f"the browser tests need {' or '.join(programs)} on the PATH"
    return path


@pytest.fixture(scope="session")
def launch():
    """Start one of the system's browsers. Playwright drives a stock Firefox through BiDi."""
    with sync_playwright() as playwright:
        yield {
            "chromium": lambda: playwright.chromium.launch(
                executable_path=installed("chromium", "google-chrome"),
                args=["--force-prefers-reduced-motion"],
            ),
            "firefox": lambda: playwright.firefox.launch(
                channel="moz-firefox",
                executable_path=installed("firefox-esr", "firefox"),
                firefox_user_prefs={
                    "ui.prefersReducedMotion": 1,
                    # Playwright loses track of a page that Back takes from the cache.
                    "browser.sessionhistory.max_total_viewers": 0,
                },
            ),
        }


@pytest.fixture(scope="session", params=["chromium", "firefox"])
def browser(launch, request):
    with closing(launch[request.param]()) as running:
        yield running


@pytest.fixture
def visit(browser, address):
    """Open a page. An outside request (blocked), a missing file or a script error is a fault."""
    faults = []
    page = browser.new_page(reduced_motion="null")  # as the browser was started
    page.set_default_timeout(120_000)

    def block(route):
        faults.append(f"outside request: {route.request.url}")
        route.abort()

    page.route(lambda url: not url.startswith(address), block)
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("response", lambda reply: reply.status < 400 or faults.append(f"missing: {reply.url}"))

    def open_page(name, phone=False, maths=True):
        if not maths:  # setting the formulas takes most of a page's time
            page.route("**/tex-chtml.js", lambda route: route.fulfill(body=""))
        page.set_viewport_size(PHONE if phone else DESKTOP)
        page.goto(f"{address}{name}.html")
        page.evaluate("async () => { await window.MathJax?.startup?.promise }")
        return page

    yield open_page
    page.close()
    assert faults == []
