"""The menu, the folded answers, the figures and the tables respond to the reader."""

import re

import pytest
from playwright.sync_api import expect


def test_front_page_leads_to_the_preface(visit, address):
    page = visit("chapters/glossary")
    page.goto(address)
    expect(page).to_have_url(f"{address}chapters/preface.html")


def test_phone_menu_opens_and_leads_to_a_chapter(visit):
    page = visit("chapters/preface", phone=True)
    link = page.locator('.bd-docs-nav a[href="03_platt_scaling.html"]')
    expect(link).not_to_be_in_viewport()
    page.locator(".primary-toggle:visible").click()
    link.click()
    expect(page.locator("article h1")).to_contain_text("Platt")


@pytest.mark.parametrize("kind", ["solution", "question"])
def test_answers_start_folded_and_unfold_by_keyboard(visit, kind):
    box = visit("chapters/02_error_measures").locator(f"div.admonition.{kind}").first
    answer = box.locator("p:not(.admonition-title)").first
    expect(answer).to_be_hidden()
    box.locator("button.toggle-button").press("Enter")
    expect(answer).to_be_visible()


def test_each_slider_changes_its_figure_by_keyboard(visit, chapter):
    page = visit(chapter)
    sliders = page.locator(".svmlib-live").get_by_role("slider").all()
    if chapter.removeprefix("chapters/")[:2] in {"01", "02", "03", "04", "05"}:
        assert sliders, "each of chapters 1 to 5 has a live figure"
    for slider in sliders:
        picture = slider.locator("xpath=ancestor::*[.//img][1]").locator("img:visible").first
        slider.press("Home")
        first = picture.screenshot()
        slider.press("ArrowRight")
        second = picture.screenshot()
        slider.press("End")
        assert first != second
        assert first != picture.screenshot()


@pytest.mark.parametrize(("kind", "part"), [("solution", "p"), ("question", "mjx-container")])
def test_a_click_anywhere_on_a_title_toggles_that_block_alone(visit, kind, part):
    page = visit("chapters/01_svm_as_regularization")
    titles = page.locator(f"div.{kind} > .admonition-title")
    clicked = titles.last if part == "p" else titles.filter(has=page.locator(part)).last
    other = page.locator("div.exercise + div.solution > .admonition-title").first
    unfolded = page.locator(".toggle:not(.toggle-hidden) > .admonition-title")
    other.click()
    # On the words that name the exercise, or on a formula.
    target = (clicked, {"x": 130, "y": 20}) if part == "p" else (clicked.locator(part).first, None)
    for expected in ([other, clicked], [other]):
        target[0].click(position=target[1])
        assert set(unfolded.all_text_contents()) == {title.text_content() for title in expected}
    assert "#" not in page.url


def test_a_slider_agrees_with_its_picture_after_going_back(visit, address):
    page = visit("chapters/01_svm_as_regularization")
    figure = page.locator(".svmlib-live").first
    slider, picture = figure.get_by_role("slider").first, figure.locator("img")
    pictures = {slider.input_value(): picture.get_attribute("src")}
    slider.press("Home" if slider.input_value() != "0" else "End")
    pictures[slider.input_value()] = picture.get_attribute("src")
    page.goto(f"{address}chapters/references.html")
    page.go_back()
    page.wait_for_timeout(1000)  # a browser restores a form after the page has loaded, silently
    assert picture.get_attribute("src") == pictures[slider.input_value()]


def luminance(colour):
    """As WCAG 2 defines it."""
    shares = [int(value) / 255 for value in re.findall(r"\d+", colour)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in shares]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear))


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_the_defaults_of_a_linked_signature_are_legible(visit, theme):
    page = visit("docs/api")
    page.evaluate("theme => { document.documentElement.dataset.theme = theme }", theme)
    page.locator("dt.sig:has(.default_value)").first.evaluate("e => { location.hash = e.id }")
    signature = page.locator("dt:target")
    colours = (
        signature.evaluate("e => getComputedStyle(e).backgroundColor"),
        signature.locator(".default_value").first.evaluate("e => getComputedStyle(e).color"),
    )
    darker, lighter = sorted(map(luminance, colours))
    assert (lighter + 0.05) / (darker + 0.05) >= 7
