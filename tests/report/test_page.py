import re

import matplotlib
from markupsafe import escape

from fitdoctor.report.page import fragment, page
from fitdoctor.report.wording import answer_for


def ids(html):
    return re.findall(r'<[^>]* id="([^"]+)"', html)


def test_every_kind_is_one_small_page_whose_references_resolve(summary):
    style = dict(matplotlib.rcParams)
    html = page(summary)
    assert f"<h1>{escape(answer_for(summary).headline)}</h1>" in html
    assert "<svg" in html and len(html.encode()) < 1_000_000
    assert len(ids(html)) == len(set(ids(html)))
    assert set(re.findall(r'(?:url\(|href=")#([^)"]+)', html)) <= set(ids(html))
    assert dict(matplotlib.rcParams) == style


def test_the_same_summary_gives_the_same_page(summaries):
    assert page(summaries["forecast"]) == page(summaries["forecast"])


def test_only_code_worth_trying_is_offered(diagnosis):
    html = page(diagnosis)
    assert "a = 1\nb = 2" in html and "forest = 1" in html
    assert "useless = 1" not in html


def test_a_figure_from_fewer_fits_says_so(diagnosis):
    assert re.findall(r"From (\d+) folds of (\d+)", page(diagnosis)) == [("2", "72")]
    diagnosis["validation_curve"]["rows"] = 36
    assert "folds of 36 training rows" in page(diagnosis)


def test_a_run_that_was_cut_short_says_so(cut_short):
    for html in (page(cut_short), fragment(cut_short)):
        assert "trials: 12 fits" in html and "ValueError: singular" in html
        assert "<input" not in html


def test_a_plan_without_designs(summaries):
    empty = dict.fromkeys(("best", "all_features", "cheapest")) | {"options": [], "frontier": []}
    assert "<svg" not in page(summaries["plan"] | empty)


def test_fragments_share_no_ids_and_style_only_themselves(summaries):
    first, second = (fragment(summaries["learning_curve"]) for _ in range(2))
    assert ids(first) and not set(ids(first)) & set(ids(second))
    assert "<script" not in first and "#000000" not in first
    (css,) = re.findall(r"(?s)<style.*?>(.*?)</style>", first)
    selectors = re.findall(r"(?m)^\s*(\S.*?) \{", css)
    assert all(selector.startswith((".fitdoctor", "@container")) for selector in selectors)
