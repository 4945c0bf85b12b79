"""The page in headless Chromium, opened from a file."""

import re
import shutil

import numpy as np
import pytest

import fitdoctor as fd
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


def first_screen(tab):
    return " ".join(tab.get_by_label("The answer").inner_text().split())


def prose(tab):
    """The first screen without its picture."""
    parts = tab.get_by_label("The answer").locator("h1, p, li").all_inner_texts()
    return " ".join(" ".join(parts).split())


def chart_texts(tab):
    return tab.locator("svg text").all_text_contents()


def in_order(text, *phrases):
    places = [text.index(phrase) for phrase in phrases]
    return places == sorted(places)


def test_the_first_screen_gives_one_answer_in_order(visit, lean):
    tab = visit(lean, viewport={"width": 1280, "height": 720})
    assert in_order(
        first_screen(tab),
        "The model underfits",
        "High bias: the model is too rigid",
        "The typical miss (RMSE) falls from 2.00 to 1.20 if you do this:",
        "Set degree to 4 (now 1) (gains 0.600). Add derived columns: a * b (gains 0.200).",
        "It fits in seconds.",
        "Yes. Collect 4 times the rows (480), to gain a further 0.150",
        "rows where site is E",
        "If you do this",
    )
    answer = tab.get_by_label("The answer")
    assert (answer.locator("ol li").count(), answer.locator("svg").count()) == (2, 1)
    assert sum(answer.bounding_box()[side] for side in ("y", "height")) <= 720
    figures = re.findall(r"\d\.\d+", prose(tab))
    assert len(figures) == len(set(figures))


def test_alternatives_come_below_and_never_contradict_the_treatment(visit, lean):
    tab = visit(lean)
    below = " ".join(tab.locator("main").inner_text().split()).removeprefix(first_screen(tab))
    assert in_order(
        below,
        "Instead, one of these",
        "To keep your own model: set degree to 4",
        "Switch to a forest",
        "Not worth it a simpler setting (25% more error).",
        "how much worse the tested model did",
    )
    assert not re.search("forest|Not worth|Optimism", first_screen(tab))
    assert "Set degree to 4" not in below and "on 40 rows" not in below


def test_a_score_is_shown_as_one_and_the_classes_are_named(visit, fraud):
    tab = visit(fraud)
    said = first_screen(tab)
    assert "Classes: 'fraud' 14%, 'sound' 86%. The positive class is 'fraud'." in said
    assert "top of the ranking) probably rises from 0.633 to 0.683" in said
    assert "scores 0.700 (0.650 to 0.750)" in said and "higher is better" in said
    assert "1 - average" not in tab.locator("main").text_content()
    assert "A constant guess 0.145" in " ".join(tab.locator("main").inner_text().split())
    ticks = figure_with(tab, "Would more rows help?").locator("[id*=ytick] text").all()
    by_height = sorted(ticks, key=lambda tick: -tick.bounding_box()["y"])
    scores = [float(tick.text_content()) for tick in by_height]
    assert len(scores) > 1 and scores == sorted(scores)


def test_a_leak_is_the_headline_and_the_rest_is_without_it(visit, fraud):
    headline = "'fee' gives the target away. Without it, the model's average precision is 0.633."
    leak = {"kind": "leak", "columns": ["fee"], "message": "'fee' tells all.", "voids": True}
    leaking = {"headline": headline, "verdict": "at_floor", "findings": [leak]}
    tab = visit(fraud | leaking | {"without_leaks": fraud, "treatment": None})
    assert tab.locator("h1").inner_text() == headline
    said = first_screen(tab)
    assert in_order(said, headline, "The model underfits", "probably rises to 0.683")
    assert said.count("0.633") == 1 and "At the floor" not in said


def test_a_test_that_contradicts_the_advice_is_the_headline(visit, lean):
    message = "The test rows contradict the advice."
    finding = {"kind": "test_contradicts", "columns": [], "message": message, "voids": True}
    lean["findings"].append(finding)
    tab = visit(lean | {"test_gain": {"value": -0.3, "low": -0.5, "high": -0.1}})
    assert tab.locator("h1").inner_text() == message
    assert first_screen(tab).count("contradict") == 1 and "holds" not in prose(tab).split("Test")[1]


def test_the_button_copies_the_whole_script(visit, lean):
    lean["origin"]["script"] += "print('سعر <b>')\n"
    tab = visit(lean, permissions=["clipboard-read", "clipboard-write"])
    (button,) = tab.get_by_role("button").all()
    button.click()
    playwright.expect(button).to_have_text("Copied")
    assert tab.evaluate("navigator.clipboard.readText()") == lean["origin"]["script"]
    assert tab.locator("code").last.inner_text().startswith("import fitdoctor\nfitdoctor.diagnose(")


def test_a_forecast_leads_with_what_it_was_asked(visit):
    sizes = np.geomspace(100, 3200, 6)
    ahead = fd.forecast(sizes, None, 0.1 + 2 / np.sqrt(sizes), label="1 - accuracy")
    tab = visit(ahead.asked([1_000_000], 0.125, perfect=1).to_dict())
    assert re.fullmatch(
        r"Reaching accuracy 0\.875 takes about [\d,]+ rows \(.*\)\. "
        r"With 1,000,000 rows, expect accuracy 0\.[89]\d+ \(.*\)\.",
        tab.locator("h1").inner_text(),
    )
    assert {"Target", "Rows asked for", "accuracy"} <= {*chart_texts(tab)}
    assert "validated up to 102,400 rows; beyond, it is a rough guide" in first_screen(tab)
    assert "error" not in first_screen(tab)


def test_the_rows_slider_shows_the_gain_takes_a_number_and_prints_unmoved(visit, summaries):
    tab, ahead = visit(summaries["forecast"]), fd.load(summaries["forecast"])
    readout, start = tab.locator("output"), shown_steps(tab)
    at_start = readout.inner_text()
    tab.get_by_role("slider").press("End")
    assert readout.inner_text().startswith("With 51,200 rows") and shown_steps(tab) != start

    tab.get_by_role("spinbutton").fill("7777")
    figures = [float(one) for one in re.findall(r"-?\d\.\d+", readout.inner_text())]
    expected = [*vars(ahead.at(7777)).values(), *vars(ahead.gain(7777)).values()]
    assert "With 7,777 rows" in readout.inner_text() and "a gain of" in readout.inner_text()
    assert figures == pytest.approx(expected, rel=0.02, abs=1e-3)
    tab.get_by_role("spinbutton").fill("5")
    assert readout.inner_text() == "Type a number from 3,200 to 51,200."

    tab.emulate_media(media="print")
    assert shown_steps(tab) == start and tab.locator("input:visible, output:visible").count() == 0
    assert at_start in tab.locator("figure").inner_text()


def test_the_other_slider_redraws_the_curve(visit, summaries):
    chart = figure_with(visit(summaries["surface"]), "How does the setting")
    chart.locator("input").press("Home")
    assert chart.locator("output").inner_text().startswith("degree = 1:")
    assert shown_steps(chart) == {"0"}


def test_the_page_reads_without_scripts(visit, lean):
    tab = visit(lean, java_script_enabled=False)
    assert tab.locator("input:visible, button:visible").count() == 0
    assert "a gain of" in figure_with(tab, "Would more rows help?").inner_text()


def cells(tab, table):
    rows = tab.locator("table", has_text=table).locator("tbody tr").all()
    return [row.locator("td").all_inner_texts() for row in rows]


def test_a_plan_ties_no_dear_design_and_prices_a_target_out_of_reach(visit):
    X = np.random.default_rng(0).normal(size=(200, 3))
    y = 2 * X[:, 0] + np.random.default_rng(1).normal(size=200)
    prices = {"row_cost": 1, "feature_costs": {0: 1, 1: 10, 2: 10}, "n_jobs": 1}
    plan = fd.plan("linear", X, y, target_error=1.5, **prices)
    rows = cells(visit(plan.to_dict()), "Runners-up")
    dear = [row for row in rows if float(row[2].replace(",", "")) >= 2 * plan.best.cost]
    assert dear and not any("tied" in row[0] for row in dear)

    tab = visit(fd.plan("linear", X, y, target_error=0.1, **prices).to_dict())
    assert re.match(
        r"No design reaches RMSE 0\.1 .* for a cost of \d", tab.locator("h1").inner_text()
    )
    assert len(cells(tab, "Nearest designs")) > 1


@pytest.mark.parametrize(
    "kind", ["learning_curve", "validation_curve", "decomposition", "tradeoff"]
)
def test_a_page_names_its_file_and_target(visit, summaries, kind):
    summary = summaries[kind]
    summary.get("decompositions", [summary])[0]["target"] = "price"
    summary["origin"]["file"] = "houses.csv"
    tab = visit(summary)
    assert "for price in houses.csv" in first_screen(tab) and "houses.csv" in tab.title()


def test_no_part_of_a_tradeoff_is_exactly_zero(visit):
    X, y = fd.datasets.HOUSES.sample(600)
    degrees = {"param_range": range(5, 12), "rounds": 45, "noise": 1.0, "n_jobs": 1}
    rows = cells(
        visit(fd.bias_variance(fd.PolynomialRegressor(), X, y, **degrees).to_dict()), "Noise"
    )
    assert all(float(row[2]) > 0 for row in rows)
    assert not any(row[1] == "0" for row in rows)


def test_large_figures_fit_a_phone_and_its_axes(visit, summaries):
    for parts in summaries["tradeoff"]["decompositions"]:
        for name in ("bias", "variance", "noise", "total"):
            parts[name] = {end: 1.23e9 * value for end, value in parts[name].items()}
    tab = visit(summaries["tradeoff"], viewport={"width": 390, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 390
    assert tab.locator("td").evaluate_all(
        "all => all.every(td => td.scrollWidth <= td.clientWidth)"
    )
    assert "1bn" in chart_texts(tab) and not re.search(r"\de[+-]?\d", " ".join(chart_texts(tab)))


@pytest.mark.parametrize("kind", ["lean", "plan", "error_map"])
def test_a_phone_need_not_scroll_sideways(visit, summaries, lean, kind):
    tab = visit(summaries.get(kind, lean), viewport={"width": 360, "height": 700})
    assert tab.evaluate("document.documentElement.scrollWidth") == 360


def test_long_chinese_names_stay_inside_the_figure_and_are_given_in_full(visit, summaries):
    plan, names = (
        summaries["plan"],
        [f"{first}车间每日平均生产温度测量值" for first in ("第一", "第二")],
    )
    for place, step in enumerate(plan["frontier"]):
        bought = names if place < 3 else names[:1]
        step["design"] |= {"features": bought, "bought": bought}
    tab = visit(plan)
    frame = tab.locator("svg").bounding_box()
    for part in tab.locator("[id*=legend] :is(text, use)").all():
        box = part.bounding_box()
        assert frame["x"] <= box["x"] <= frame["x"] + frame["width"] - box["width"]
    assert f"1: {', '.join(names)}" in tab.locator("figure p").all_inner_texts()


def test_an_arabic_name_leaves_its_sentence_in_order(visit, lean):
    lean["treatment"]["steps"][0]["words"] = "Keep سعر, مساحة 25 times"
    script = """(step, words) => words.map(word => {
        const texts = document.createTreeWalker(step, NodeFilter.SHOW_TEXT), range = new Range();
        while (!texts.nextNode().data.includes(word));
        range.setStart(texts.currentNode, texts.currentNode.data.indexOf(word));
        range.setEnd(texts.currentNode, range.startOffset + word.length);
        return range.getBoundingClientRect().x;
    })"""
    places = (
        visit(lean).locator("ol li").first.evaluate(script, ["Keep", "سعر", "مساحة", "25", "times"])
    )
    assert places == sorted(places)


def test_the_error_map_is_drawn_alone_and_in_a_diagnosis(visit, summaries):
    tab = visit(summaries["error_map"])
    assert "Where site is E: 10% of the rows, 75% of the error." in first_screen(tab)
    assert {"Share of the error", "Actual", "Actual less predicted"} <= {*chart_texts(tab)}
    assert cells(tab, "Likeliest suspects") == [["Row 7", "99.0", "8.50", "98%"]]

    summary = summaries["diagnosis"] | dict.fromkeys(("validation_curve", "surface"))
    classes = {"confusions": [["cat", "dog", 0.1]], "calibration": [[0.2, 0.3, 9], [0.8, 0.7, 5]]}
    summary["error_map"]["pictures"] |= classes | {"actual": None}
    assert {"Share of the error", "cat called dog", "Came true"} <= {*chart_texts(visit(summary))}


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
