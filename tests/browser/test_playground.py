"""The playground. Starting Python takes seconds, so a test makes one long visit."""

import re
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from svmlib.book.playground import EDGE, KERNELS, MOST_POINTS, OPENING, SCENES, picture, sample
from tests.browser.built import parse

PAGE = "chapters/playground"
HAN = re.compile("[\u4e00-\u9fff]")
PYTHON = re.compile(r"python-worker|doing/vendor/|svmlib\.zip")
FOUR = [[-1, -1, -1], [-1, 1, -1], [1, -1, 1], [1, 1, 1]]

in_chromium = pytest.mark.parametrize("browser", ["chromium"], indirect=True)


def numbers(points, kernel="linear", gamma=1, C=1):
    head = [1, 0, list(KERNELS).index(kernel), gamma, C, 0, 0, 0, len(points)]
    return "#scene=" + ",".join(f"{value:g}" for value in [*head, *np.ravel(points)])


def go(page, fragment):
    """Change the address, as a reader does who pastes a link to the open page."""
    script = """hash => new Promise(done => {
        addEventListener("hashchange", () => done(), {once: true});
        location.hash = hash;
    })"""
    page.wait_for_selector(".playground[data-state]")
    page.evaluate(script, fragment)


def arrive(page, address):
    page.goto("about:blank")
    page.goto(address)
    expect(page.locator(".playground")).to_have_attribute("data-state", "waiting")


def drawn(page):
    expect(
        page.locator('.playground[data-state="drawn"]:not([data-smo="running"])')
    ).to_be_visible()


def start(page):
    page.locator(".offer button").click()
    drawn(page)


def expect_points(page, points, within=0.0):
    """In the address, which follows the scene after a moment."""
    script = """([wanted, within]) => {
        const found = location.hash.split(",").slice(9).map(Number);
        return location.hash.startsWith("#scene=") && found.length === wanted.length
            && found.every((value, n) => Math.abs(value - wanted[n]) <= within);
    }"""
    page.wait_for_function(script, arg=[np.ravel(points).tolist(), within], timeout=10_000)


def expect_picture(page, scene):
    drawn(page)
    result = picture(**scene)
    count = np.count_nonzero(result["svm"]["beta"])
    expect(page.locator(".svm .note")).to_have_text(f"support vectors: {count}")
    for name, distance in result["distances"].items():
        shown = page.locator(f".panel.{name} .note").inner_text()
        assert float(shown[-5:]) == pytest.approx(distance, abs=0.002)


def pixel(page, x1, x2, panel="svm"):
    box = page.locator(f".panel.{panel} .plane").bounding_box()
    scale = box["width"] / (2 * EDGE)
    return round(box["x"] + (EDGE + x1) * scale), round(box["y"] + (EDGE - x2) * scale)


def is_on_screen(page, selector):
    box = page.locator(selector).first.bounding_box()
    return 40 <= box["y"] <= page.viewport_size["height"] - box["height"]  # under the header


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def scene_links(file):
    return [link["href"] for link in parse(file).select('article a[href*="playground.html#"]')]


def test_the_lecture_opens_each_scene_and_python_waits_to_be_asked(visit, site):
    page, requests = visit("chapters/lecture"), []
    page.on("request", lambda request: requests.append(request.url))
    links = scene_links(site / "chapters" / "lecture.html")
    page.locator(f'article a[href="{links[0]}"]').click()
    expect(page.locator(".panel.klr .plane g .positive").first).to_be_visible()
    expect(page.locator(".how-to-run")).to_be_hidden()
    expect(page.locator("article figure")).to_be_hidden()
    page.wait_for_load_state("load")
    assert is_on_screen(page, ".sentence") and is_on_screen(page, ".stage")
    assert list(filter(PYTHON.search, requests)) == []

    start(page)
    assert list(filter(PYTHON.search, requests))
    for link, prepared in zip(links, SCENES.values(), strict=True):
        anchor = urlsplit(link).fragment
        go(page, anchor)
        expect_points(page, prepared.points)
        expect_picture(page, prepared.scene)
        expect(page.locator(".sentence")).to_have_text(page.inner_text(f"#{anchor} > p"))
        assert is_on_screen(page, ".sentence") and is_on_screen(page, ".stage")

    page.get_by_role("button", name="Overview").click()
    expect_picture(page, OPENING.scene)
    page.get_by_role("button", name="Open this scene").last.click()
    expect_points(page, prepared.points)
    assert is_on_screen(page, ".stage")


def test_the_mouse_edits_points_and_the_panels_show_the_known_solution(visit):
    page = visit(PAGE)
    go(page, numbers(FOUR, C=100))
    drawn(page)

    # The score is x1, so θ(score) passes 0.8 at ln 4 = 1.386.
    script = "(path, x) => path.isPointInFill(new DOMPoint(50 + 20 * x, 30))"
    band = page.locator(".panel.theta .tenth-8")
    assert [band.evaluate(script, x1) for x1 in (1.37, 1.40)] == [False, True]
    page.mouse.click(*pixel(page, 1, 1))
    expect(page.locator(".readout")).to_contain_text("(1.00, 1.00), label +1. SVM: margin 1.00")

    page.mouse.move(*pixel(page, 1, 1, "klr"))
    page.mouse.down()
    page.mouse.move(*pixel(page, 0.5, 3, "klr"), steps=5)  # beyond the edge
    page.mouse.up()
    expect_points(page, [*FOUR[:3], [0.5, EDGE, 1]], 0.03)
    drawn(page)
    assert page.locator(".panel.svm .tenth-6").evaluate(script, -0.1)  # the top turned left
    page.get_by_role("button", name="Undo").click()
    expect_points(page, FOUR)

    page.mouse.click(*pixel(page, 2, 0))
    for tool, place in [("Add −1", (-2, 0)), ("Flip", (1, -1)), ("Remove", (-1, -1))]:
        page.get_by_role("radio", name=tool).check()
        page.mouse.click(*pixel(page, *place, "platt"))
    edited = [[-1, 1, -1], [1, -1, -1], [1, 1, 1], [2, 0, 1], [-2, 0, -1]]
    expect_points(page, edited, 0.03)
    page.get_by_role("button", name="Clear").click()
    expect_points(page, [])
    expect(page.get_by_role("radio", name="Add +1")).to_be_checked()
    page.get_by_role("button", name="Undo").click()
    expect_points(page, edited, 0.03)

    page.get_by_label("Sample from").select_option("fan")
    expect_points(page, sample("fan", 40, 0))
    page.get_by_label("Number of points").select_option("20")
    page.get_by_role("button", name="New sample").click()
    expect_points(page, points := sample("fan", 20, 1))
    page.get_by_label("Kernel").select_option("polynomial")
    slider = page.get_by_role("slider", name="C", exact=True)
    slider.click(position={"x": 1, "y": 16})
    expect(slider).to_have_attribute("aria-valuetext", "0.01 (λ = 50)")
    expect_picture(page, dict(points=points, kernel="polynomial", gamma=1, C=0.01, problem="fan"))
    expect(page.locator(".truth .note")).to_be_empty()
    page.get_by_role("radio", name="Flip").check()
    page.mouse.click(*pixel(page, *points[0][:2]))
    expect(page.locator(".truth .note")).to_contain_text("no longer a sample")


def test_the_keyboard_alone_does_everything(visit, address):
    page = visit(PAGE)
    arrive(page, f"{address}{PAGE}.html{numbers(FOUR, 'gaussian')}")
    page.locator(".choice").last.focus()
    press(page, "Tab ArrowRight Tab Tab Enter")  # the tools, Undo, Start
    drawn(page)
    expect(page.get_by_role("application")).to_be_focused()
    expect(page.locator(".keys")).to_be_visible()

    press(page, "ArrowUp ArrowUp Shift+ArrowLeft Enter")
    expect_points(page, [*FOUR, [-0.01, 0.2, -1]])
    press(page, "n ArrowRight ArrowDown f")
    expect_points(page, [[-0.9, -1.1, 1], *FOUR[1:], [-0.01, 0.2, -1]])
    expect(page.locator(".readout")).to_contain_text("(−0.90, −1.10), label +1")
    press(page, "Escape p Delete")
    expect_points(page, [[-0.9, -1.1, 1], *FOUR[1:3], [-0.01, 0.2, -1]])
    press(page, "Control+z Control+z Control+z Control+z")
    expect_points(page, FOUR)

    press(page, "Tab ArrowRight Tab ArrowLeft Tab ArrowUp")
    expect(page).to_have_url(re.compile(r"#scene=1,0,1,0\.7,1\.5,"))
    press(page, "Tab Tab Tab Enter")
    expect_points(page, sample("moons", 40, 1))


@in_chromium  # Playwright cannot move a finger in Firefox
def test_a_finger_drags_a_point_and_elsewhere_scrolls_the_page(visit):
    page = visit(PAGE, phone=True)
    session = page.context.new_cdp_session(page)
    session.send("Emulation.setTouchEmulationEnabled", {"enabled": True})

    def touch(first, last=None):
        path = np.linspace(first, last, 8)[1:] if last else []
        for kind, (x, y) in [("touchStart", first), *(("touchMove", place) for place in path)]:
            event = {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            session.send("Input.dispatchTouchEvent", event)
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})

    go(page, numbers(FOUR))
    drawn(page)
    top = page.evaluate("scrollY")
    touch(pixel(page, 1, 1), pixel(page, 1, -2))
    touch(pixel(page, 0, 2))
    points = [*FOUR[:3], [1, -2, 1], [0, 2, 1]]
    expect_points(page, points, 0.04)

    box = page.get_by_role("slider").first.bounding_box()
    middle = box["y"] + box["height"] / 2
    touch((box["x"] + 0.4 * box["width"], middle), (box["x"] + box["width"], middle))
    expect(page).to_have_url(re.compile("#scene=1,0,0,1,1000,"))
    assert page.evaluate("scrollY") == top

    touch(pixel(page, 2.2, 0, "klr"), pixel(page, 2.2, 0))
    page.wait_for_function("top => scrollY > top + 100", arg=top)
    expect_points(page, points, 0.04)


def test_a_phone_shows_the_panels_and_the_sliders_together(visit, address):
    page = visit(PAGE, phone=True)
    arrive(page, f"{address}{PAGE}.html#the-weights-lie-in-the-span")
    assert is_on_screen(page, ".sentence") and is_on_screen(page, ".stage")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
    boxes = [plane.bounding_box() for plane in page.locator(".stage .plane").all()]
    assert len({box["x"] for box in boxes}) == len({box["y"] for box in boxes}) == 2
    page.evaluate("top => scrollBy(0, top - 90)", boxes[0]["y"])
    assert is_on_screen(page, ".stage") and is_on_screen(page, ".model")


def test_the_address_carries_a_scene_to_the_chinese_editions(visit, site, address, edition):
    page = visit(PAGE)
    for link, prepared in zip(
        scene_links(site / edition / "chapters" / "lecture.html"), SCENES.values(), strict=True
    ):
        arrive(page, f"{address}{edition}/chapters/{link}")
        expect_points(page, prepared.points)
        expect(page.locator(".sentence")).to_contain_text(HAN)

    fragment = numbers([*FOUR, [-2.5, 0.07, 1]], "polynomial", gamma=0.15, C=0.7)
    arrive(page, f"{address}{PAGE}.html{fragment}")
    points = page.locator(".stage .panel.svm .plane").inner_html()
    page.locator(f'.languages a[lang="{edition}"]').click()
    expect(page).to_have_url(f"{address}{edition}/{PAGE}.html{fragment}")
    expect(page.locator(".offer")).to_contain_text(HAN)
    assert page.locator(".stage .panel.svm .plane").inner_html() == points
    start(page)
    assert [value.inner_text() for value in page.locator(".playground .value").all()] == [
        "0.7 (λ = 0.714)",
        "0.15",
    ]
    words = set(re.findall("[A-Za-z]{3,}", page.inner_text(".playground")))
    assert words == {"SVM", "KLR", "Platt"}


@in_chromium  # Playwright cannot read Firefox's clipboard
def test_copy_link_copies_the_scene(visit, address):
    page = visit(PAGE)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied!")).to_be_visible()
    arrive(page, page.evaluate("navigator.clipboard.readText()") + ").")
    expect_points(page, OPENING.points)


def test_a_bad_address_gets_a_sentence(visit, address):
    good, page = numbers(FOUR), visit(PAGE)
    arrive(page, f"{address}{PAGE}.html{good[:-3]}")
    notice = page.locator(".playground .notice")
    expect(notice).to_contain_text(f"damaged, or has more than {MOST_POINTS} points")
    assert is_on_screen(page, ".playground .notice")
    shown = page.inner_html(".stage")
    for bad in [
        *(good[:end] for end in (6, 7, 12, len(good) - 1, len(good) - 2)),
        good + ",0",
        good.replace("=1,", "=2,"),
        good.replace("=1,0,", "=1,6,"),
        good.replace("=1,0,0,", "=1,0,3,"),
        numbers(FOUR, C=0),
        numbers(FOUR, gamma=-1),
        *(numbers([point]) for point in ([9, 0, 1], [0, 0, 0], [np.nan, 0, 1], [0.001, 0, 1])),
        numbers([[0, 0, 1]] * (MOST_POINTS + 1)),
        numbers([[0, 0, 1]] * 20_000),
        '#scene=<img src="x">',
        "#scene=%E0%",
    ]:
        notice.evaluate("node => node.replaceChildren()")
        go(page, bad)
        assert "damaged" in notice.inner_text(), bad[:80]
    assert page.inner_html(".stage") == shown


def test_awkward_scenes_get_a_picture_or_a_sentence(visit):
    page = visit(PAGE)
    crowd = sample("moons", MOST_POINTS, 0)
    for fragment, sentence in [
        (numbers([]), "Add at least one point of each class"),
        (numbers(FOUR[:2]), "Add at least one point of each class"),
        (numbers(FOUR[:3]), "Needs two different points of each class"),
        (numbers([[0, 0, 1], [0, 0, -1]], "gaussian"), "support vectors: 2"),
        (numbers([[1, 1, 1], [1, 1, -1]] * 5, "polynomial", 20, 1000), "Needs two different"),
        (numbers(FOUR + FOUR, "gaussian", 0.05, 0.01), "A = "),
        (numbers([[0, 0, 1], [1, 1, 1], [0, 1, -1], [1, 0, -1]]), "A is negative"),
        (numbers(crowd[:60], "polynomial", 20, 1000), "stopped before it converged"),
        (numbers(crowd, "gaussian", 20), f"of {MOST_POINTS} non-zero"),
    ]:
        go(page, fragment)
        drawn(page)
        assert sentence in page.inner_text(".playground")
        assert not re.search("NaN|Infinity|undefined", page.inner_html(".parts"))
    page.mouse.click(*pixel(page, 2.3, 2.3))
    expect(page.locator(".message")).to_contain_text(f"at most {MOST_POINTS} points")
    expect_points(page, crowd)


@in_chromium
def test_a_late_sample_gives_way_to_a_later_choice(visit):
    page = visit(PAGE)
    page.get_by_role("button", name="New sample").click()
    page.get_by_role("button", name="Representer theorem").click()
    drawn(page)
    expect_points(page, SCENES["The weights lie in the span"].points)


@in_chromium
def test_a_failed_download_can_be_tried_again(visit):
    page = visit(PAGE)
    page.route(PYTHON, lambda route: route.abort(), times=1)
    page.locator(".offer button").click()
    page.get_by_role("button", name="Try again").click()
    expect_picture(page, OPENING.scene)


@in_chromium
def test_without_python_the_page_shows_the_still_picture(visit, site):
    page = visit(PAGE)
    page.route(PYTHON, lambda route: route.abort())
    page.locator(".offer button").click()
    expect(page.locator(".playground .notice")).to_contain_text("Python could not run")
    for address in (None, (site / f"{PAGE}.html").as_uri()):
        if address:
            page.unroute_all()
            page.goto(address)
        expect(page.locator(".how-to-run")).to_be_visible()
        expect(page.locator("article figure img")).to_be_visible()
        expect(page.locator(".stage")).to_be_hidden()
