import io
import subprocess
import sys

import pytest
from rich.console import Console

from fitdoctor.report.terminal import as_text, show
from fitdoctor.report.wording import answer_for


def words(text):
    return " ".join(text.split())


def printed(summary, encoding="utf-8", **options):
    stream = io.TextIOWrapper(io.BytesIO(), encoding=encoding, write_through=True)
    show(summary, Console(file=stream, **options))
    return stream.buffer.getvalue().decode(encoding)


@pytest.mark.parametrize("width", [80, 100])
def test_every_kind_fits_a_screen(summary, width):
    text = printed(summary, width=width)
    assert answer_for(summary).headline in words(text)
    assert len(text.splitlines()) <= 30
    assert max(map(len, text.splitlines())) <= width


def test_a_diagnosis_reads_in_order(diagnosis):
    text = words(as_text(diagnosis))
    expected = [
        "! 'c' never changes.",
        "120 rows (24 kept for the test); regression",
        "The model underfits",
        "Set degree to 4 (now 1) 0.800 40% 0.600 to 1.00",
        "Might help Switch to a forest 0.200 10% -0.100 to 0.500",
        "Measure something new (gain unknown)",
        "Not worth it more rows (no change), a simpler setting (25% worse)",
        "Error now RMSE 2.00 90% interval 1.80 to 2.20. Measured with 72 rows: RMSE",
        "R² 0.500",
        "Test error RMSE 1.25 90% interval 1.10 to 1.40. R² 0.750",
        "0.0500 (-0.100 to 0.200)",
    ]
    places = [text.index(phrase) for phrase in expected]
    assert places == sorted(places)
    assert "1.99" not in text  # the bound on the inferred gain


def test_assumptions_are_shown(diagnosis):
    diagnosis["scale"]["positive_class"] = "sick"
    diagnosis["data"] |= {"notes": ["Dates are day first."], "left_out": {"Id": "identifier"}}
    text = words(as_text(diagnosis))
    assert "the positive class is 'sick'" in text
    assert "Dates are day first." in text
    assert "left out: Id (identifier)" in text


def test_a_run_that_was_cut_short_says_so(cut_short):
    text = words(as_text(cut_short))
    assert "Skipped: trials: 12 fits" in text
    assert "4 fits failed (20 rows): ValueError: singular" in text
    assert "Test error not measured" in text


def test_a_plan_names_the_naive_designs_and_survives_without_a_best(summaries):
    plan = summaries["plan"]
    assert all(name in as_text(plan) for name in ("Best design", "All features", "Cheapest only"))
    text = words(as_text(plan | {"best": None, "budget": None, "target_error": 0.1}))
    assert "Best design" not in text
    assert "Target RMSE 0.100" in text


def test_a_forecast_prints_its_answers(summaries):
    assert "Not reachable." in as_text(summaries["forecast"] | {"answers": ["Not reachable."]})


def test_names_stay_text(oddly_named, odd_name):
    text = printed(oddly_named, width=100)
    assert f"!  {odd_name}" in text
    assert r"two\nlines\x1b[31m" in text
    assert "\x1b" not in text


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_a_narrow_encoding_spells_out_what_it_lacks(oddly_named, encoding):
    text = words(printed(oddly_named, encoding, width=80))
    assert r"\u4fa1" in text
    assert ("R2 0.500" if encoding == "ascii" else "R² 0.500") in text


def test_the_terminal_needs_no_plotting_library():
    code = "import sys, fitdoctor.report.terminal; print({'matplotlib', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_test_that_contradicts_the_advice_comes_first(diagnosis):
    assert "contradict" not in as_text(diagnosis)
    diagnosis["test_gain"] = {"value": -0.25, "low": -0.4, "high": -0.1}
    opening = "! The test rows contradict the advice: the given model has 1.00 there"
    assert words(as_text(diagnosis)).startswith(opening)
