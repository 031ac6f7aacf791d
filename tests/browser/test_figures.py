"""Every figure can be enlarged, on the page's own theme, and put away again."""

import pytest
from playwright.sync_api import expect

from tests.browser.built import NARROW, UNFOLD, parse

# Enlarges each figure in turn, and lists those that gain little, are distorted, or change theme.
FAULTS = """async () => {
    const faults = [];
    for (const figure of document.querySelectorAll("article img")) {
        if (!figure.checkVisibility()) continue;
        await figure.decode();
        figure.click();
        const dialog = document.querySelector("dialog[open]");
        const copy = dialog.querySelector("img");
        await copy.decode();
        const [before, after] = [figure, copy].map(image => image.getBoundingClientRect());
        const colour = element => getComputedStyle(element).backgroundColor;
        const aspect = figure.naturalWidth / figure.naturalHeight;
        const checks = {
            larger: after.width > 1.2 * before.width && after.height > 1.2 * before.height,
            shape: Math.abs(after.height - after.width / aspect) < 2,
            reachable: after.left >= 0 && after.top >= 0,
            theme: colour(dialog) === colour(document.body),
        };
        copy.click();
        checks.closed = !dialog.open;
        for (const name in checks) if (!checks[name]) faults.push([name, figure.alt]);
    }
    return faults;
}"""


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_every_figure_is_enlarged_on_the_theme_of_the_page(visit, site, name):
    if not parse(site / f"{name}.html").select("article img"):
        return
    page = visit(name, maths=False)
    page.evaluate(UNFOLD)
    for theme, size in [("light", NARROW), ("dark", {"width": 1400, "height": 900})]:
        page.set_viewport_size(size)
        page.evaluate("theme => { document.documentElement.dataset.theme = theme }", theme)
        assert page.evaluate(FAULTS) == [], (theme, size)


@pytest.mark.parametrize("page_name", ["chapters/lecture", "docs/performance"])
def test_a_tap_enlarges_a_figure_on_a_phone(visit, page_name):
    page = visit(page_name, phone=True)
    figure, enlarged = page.locator("article img").first, page.locator("dialog.enlarged img")
    figure.click()
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    page.get_by_role("button", name="Close").click()
    expect(enlarged).to_have_count(0)
    figure.press("Enter")
    expect(enlarged).to_be_visible()
    page.keyboard.press("Escape")
    expect(enlarged).to_have_count(0)
