"""The page in headless Chromium, opened from a file."""

import shutil

import pytest

from fitdoctor.report.page import page

playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    flags = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=CHROMIUM, args=flags)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a summary's page, and fails the test on any console error or further request."""
    file, trouble, tabs = tmp_path / "report.html", [], []

    def open_page(summary, **options):
        file.write_text(page(summary), encoding="utf-8")
        tabs.append(tab := browser.new_page(**options))
        tab.on("pageerror", trouble.append)
        tab.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        tab.on("request", lambda request: request.url == file.as_uri() or trouble.append(request))
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for tab in tabs:
        tab.close()
    assert trouble == []


def figure_with(tab, heading):
    return tab.locator("figure", has_text=heading)


def shown_steps(figure):
    script = """parts => parts.filter(part => getComputedStyle(part).display != 'none')
                             .map(part => part.dataset.step)"""
    return set(figure.locator("svg [data-step]").evaluate_all(script))


def test_the_sliders_move_their_readouts_and_charts(visit, diagnosis):
    tab = visit(diagnosis)
    rows = figure_with(tab, "Would more rows help?")
    rows.locator("input").press("Home")
    ahead = diagnosis["forecast"]["ahead"]
    assert f"With {ahead['rows'][0]:.0f} training rows" in rows.locator("output").inner_text()
    assert shown_steps(rows) == {"0"}
    rows.locator("input").press("End")
    assert f"RMSE {ahead['value'][-1]:.2f}" in rows.locator("output").inner_text()

    complexity = figure_with(tab, "How does the setting")
    values = diagnosis["surface"]["param_range"]
    assert "(now)" in complexity.locator("output").inner_text()
    complexity.locator("input").press("End")
    assert complexity.locator("output").inner_text().startswith(f"degree = {values[-1]}:")
    assert shown_steps(complexity) == {str(len(values) - 1)}


def test_the_page_reads_without_scripts(visit, diagnosis):
    tab = visit(diagnosis, java_script_enabled=False)
    assert tab.locator("input:visible").count() == 0
    assert tab.locator("output span:visible").count() == 2


def test_the_first_screen_holds_the_answer(visit, diagnosis):
    tab = visit(diagnosis, viewport={"width": 1280, "height": 720})
    for words in ("underfits", "never changes", "Do this", "Not worth it", "Optimism"):
        box = tab.get_by_text(words).first.bounding_box()
        assert box["y"] + box["height"] < 720


@pytest.mark.parametrize("kind", ["diagnosis", "plan", "tradeoff"])
def test_a_phone_need_not_scroll_sideways(visit, summaries, kind):
    tab = visit(summaries[kind], viewport={"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_charts_are_light_in_the_dark_and_dark_in_print(visit, summaries):
    tab = visit(summaries["learning_curve"], color_scheme="dark")
    red = "text => parseInt(getComputedStyle(text).fill.slice(4))"
    assert tab.locator("svg text").first.evaluate(red) > 200
    tab.emulate_media(media="print")
    assert tab.locator("svg text").first.evaluate(red) < 60


def test_names_stay_text(visit, oddly_named, odd_name):
    tab = visit(oddly_named)
    assert odd_name in tab.title()
    assert tab.locator("#x").count() == 0
    for place in ("svg text", "td", "li", "label", "code"):
        assert any(odd_name in text for text in tab.locator(place).all_text_contents()), place
