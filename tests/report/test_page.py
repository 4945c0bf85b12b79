import re
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from markupsafe import escape

import fitdoctor as fd
from fitdoctor.report.exhibits import exhibits
from fitdoctor.report.page import fragment, page
from fitdoctor.report.wording import answer_for

STORED = Path(__file__).parent.parent / "stored"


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


def test_only_code_worth_trying_is_offered(lean):
    html = page(lean)
    assert "own = 1" in html and "forest = 1" in html
    assert "useless = 1" not in html


def test_a_figure_from_fewer_fits_says_so(diagnosis):
    def notes():
        shown = exhibits(diagnosis, answer_for(diagnosis), interactive=False)
        return " ".join(exhibit.note for exhibit in shown)

    diagnosis["validation_curve"]["validation_scores"] = np.zeros((3, 2))
    diagnosis["validation_curve"]["rows"] = 36
    assert "From 2 folds of 36 training rows" in notes()
    diagnosis["validation_curve"] = None
    assert "folds of" not in notes()


@pytest.mark.parametrize("path", sorted(STORED.glob("*.json")), ids=lambda path: path.stem)
def test_results_of_the_first_release_render_whole(path):
    result = fd.load(path)
    html = result.to_html()
    assert "<svg" in html and "n/a" not in str(result)
    if result.KIND == "diagnosis":
        assert "falls from 1.72 to 1.14 if you do this" in html
        hopeful = [one for one in result.remedies if one.advice == "do"]
        assert all(str(escape(one.code)) in html and one.words in html for one in hopeful)


def test_the_style_needs_no_recent_safari(summaries):
    recent = "::details-content|text-wrap|@scope|@starting-style|light-dark|anchor|field-sizing"
    assert not re.search(
        recent, "".join(re.findall(r"(?s)<style>.*?</style>", page(summaries["fan"])))
    )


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
