"""The lecture's slides hold its text, fit the screen and follow the keyboard."""

import pytest
from playwright.sync_api import expect

from tests.book.pages import LECTURE, bundles, cells
from tests.browser.built import parse

SLIDES = "chapters/lecture-slides"
OPTIONS = [cell.metadata.get("slideshow", {}) for cell in cells(LECTURE)]
KINDS = [options.get("slide_type") for options in OPTIONS]
COUNT = KINDS.count("slide") + sum(len(options.get("breaks", [])) for options in OPTIONS)

# Steps through the slides. For each: whether all of it is on screen, its smallest type, and how
# large its figure's 10.5 pt labels are. A formula counts with the size of its main line.
MEASURE = """() => [...document.querySelectorAll(".slide")].map(slide => {
    slide.querySelectorAll("details").forEach(answer => answer.open = true);
    dispatchEvent(new Event("resize"));
    const edge = slide.getBoundingClientRect();
    const fits = [...slide.querySelectorAll("h1, h2, header, p, li, img, pre, table, mjx-math")]
        .map(part => part.getBoundingClientRect())
        .every(box => box.top >= edge.top - 1 && box.bottom <= edge.bottom + 1
            && box.right <= edge.right + 1);
    const parts = [...document.querySelectorAll("nav, .current :not(mjx-container *)")];
    const size = Math.min(...parts.map(part => parseFloat(getComputedStyle(part).fontSize)));
    const zoom = Math.min(9, ...[...slide.querySelectorAll("img")].map(image => 1.5 * Math.min(
        image.width / image.naturalWidth, image.height / image.naturalHeight)));  // 150 dpi
    const shown = slide.matches(".current");
    document.getElementById("next").click();
    return {fits: shown && fits, size: Math.round(size), label: zoom * 10.5 * 100 / 72};
})"""


def test_the_lecture_links_to_slides_that_hold_all_of_it(visit):
    page = visit("chapters/lecture")
    parts = ["table", ".math", ".question", "h2"]
    on_the_page = [page.locator(f"article.bd-article {part}").count() for part in parts]
    page.get_by_role("link", name="Slides", exact=True).first.click()
    expect(page.locator(".slide")).to_have_count(COUNT)
    assert [page.locator(f".slide {part}").count() for part in parts] == on_the_page
    shown = [cell for cell, kind in zip(cells(LECTURE), KINDS) if kind != "skip"]
    expect(page.locator(".cell")).to_have_count(sum(cell.cell_type == "code" for cell in shown))
    expect(page.locator("figure img")).to_have_count(sum(len(bundles(cell)) for cell in shown))


@pytest.mark.parametrize("folder", ["", "zh-Hans/", "zh-Hant/"])
def test_every_slide_fits_in_legible_type(visit, folder):
    """A slide that fails here needs `breaks` in its cell's metadata, or fewer words."""
    page = visit(folder + SLIDES)
    page.evaluate("async () => { await document.fonts.ready }")
    for width, height, text, label in [(1280, 720, 24, 20), (1024, 768, 20, 19)]:
        page.set_viewport_size({"width": width, "height": height})
        page.keyboard.press("Home")
        measured = enumerate(page.evaluate(MEASURE), start=1)
        assert [
            (n, m) for n, m in measured if not m["fits"] or m["size"] < text or m["label"] < label
        ] == []


def test_a_translation_is_cut_into_the_same_slides(site, edition):
    def blocks(folder):
        slides = parse(folder / f"{SLIDES}.html").select(".slide > div")
        return [[block.name for block in slide.find_all(recursive=False)] for slide in slides]

    assert blocks(site / edition) == blocks(site)


def test_space_turns_the_page_whatever_was_used_last(visit):
    page = visit(SLIDES)
    counter = page.locator("nav output")
    for control, number in [("#next", 3), ("#previous", 3), ("#previous", 3)]:
        page.locator(control).click()
        page.keyboard.press("Space")
        expect(counter).to_have_text(f"{number} / {COUNT}")
    asking = page.locator(".slide").evaluate_all(
        "all => all.flatMap((slide, i) => slide.querySelector('summary') ? i + 1 : [])"
    )
    for clicks, number in enumerate(asking):  # the answer is unseen, open, or closed again
        page.evaluate("number => { location.hash = number }", number)
        expect(counter).to_have_text(f"{number} / {COUNT}")
        for _ in range(clicks):
            page.locator(".current summary").click(position={"x": 5, "y": 10})
        page.keyboard.press("Space")
        expect(counter).to_have_text(f"{number + 1} / {COUNT}")
    page.keyboard.press("Shift+Space")
    expect(counter).to_have_text(f"{number} / {COUNT}")


def test_keys_turn_the_slides_and_show_an_answer_first(visit):
    page = visit(SLIDES)
    last = COUNT
    for key, number in [("ArrowRight", 2), ("End", last), ("PageUp", last - 1), ("Home", 1)]:
        page.keyboard.press(key)
        expect(page.locator("nav output")).to_have_text(f"{number} / {last}")
    while not page.locator(".current details").count():
        page.keyboard.press("Space")
    answer = page.locator(".current details > p").first
    expect(answer).to_be_hidden()
    page.keyboard.press("ArrowRight")
    expect(answer).to_be_visible()


def test_formulas_are_set_when_opened_from_the_disk(browser, site):
    page = browser.new_page()
    page.goto((site / f"{SLIDES}.html").as_uri())
    expect(page.locator("mjx-container").first).to_be_attached()
    expect(page.locator(".math:not(:has(mjx-container)), mjx-merror")).to_have_count(0)
    page.close()
