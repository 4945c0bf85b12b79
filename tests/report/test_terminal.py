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
    assert len(text.splitlines()) <= 45
    assert max(map(len, text.splitlines())) <= width


def test_a_diagnosis_reads_in_order(diagnosis):
    text = words(as_text(diagnosis))
    expected = [
        "The model underfits",
        "High bias: the model is too rigid",
        "The typical miss (RMSE) falls from 2.00 to 1.20 if you do this:",
        "1. Set degree to 4 (now 1) (gains 0.600). 2. Add derived columns: a * b (gains 0.200).",
        "More rows? Yes.",
        "scores 1.25 (1.10 to 1.40). The gain holds.",
        "Your model now ■",
        "! 'c' never changes.",
        "To keep your own model: set degree to 4 (now 1) 0.610 0.460 to 0.760",
        "Not worth it a simpler setting (25% more error).",
        "Where site is E: 10% of the rows, 75% of the error.",
        "120 rows (24 kept for the test); regression",
    ]
    places = [text.index(phrase) for phrase in expected]
    assert places == sorted(places)
    assert (text.count("2.00"), text.count("1.20"), text.count("--")) == (1, 1, 0)


def test_code_is_shown_when_it_is_one_line(diagnosis):
    assert "a = 1" not in as_text(diagnosis)
    diagnosis["treatment"]["code"] = "from a import B\n\nimproved = B(" + "x=1, " * 30 + ")"
    assert diagnosis["treatment"]["code"].replace("\n\n", "\n") in as_text(diagnosis)


def test_fewer_rows_are_advised_only_if_that_saves_a_second(diagnosis):
    (fewer,) = (one for one in diagnosis["remedies"] if one["kind"] == "fewer_rows")
    for advice in ("note", "do"):
        fewer |= {"advice": advice, "seconds_saved": 0.9}
        assert "on 40 rows" not in as_text(diagnosis)
    fewer["seconds_saved"] = 12
    assert "on 40 rows (saves 12.0 s a fit)" in words(as_text(diagnosis))


def test_a_message_names_arguments_or_flags_as_the_reader_used(diagnosis):
    message = "The model is trained on the quantile loss. `scoring` overrules."
    diagnosis["findings"] = [
        {"kind": "metric", "columns": [], "message": message, "harmless": True}
    ]
    assert f"Metric {message}" in words(as_text(diagnosis)).partition("Your model now")[0]
    diagnosis["origin"]["command"] = "fitdoctor diagnose"
    assert "quantile loss. --metric overrules." in words(as_text(diagnosis))


def test_without_a_treatment_the_error_is_still_given(diagnosis):
    none = {"treatment": None, "own_treatment": None, "chosen": "the given model", "remedies": []}
    text = words(as_text(diagnosis | none))
    assert "(RMSE) is 2.00. No change to the model is likely to help." in text


def test_assumptions_are_shown(diagnosis):
    diagnosis["scale"]["positive_class"] = "sick"
    diagnosis["data"] |= {"notes": ["Dates are day first."], "left_out": {"Id": "identifier"}}
    text = words(as_text(diagnosis))
    assert "The positive class is 'sick'" in text
    assert "Dates are day first." in text
    assert "left out: Id (identifier)" in text


def test_a_run_that_was_cut_short_says_so(cut_short):
    text = words(as_text(cut_short))
    assert "Skipped: trials: 12 fits" in text
    assert "4 fits failed (20 rows): ValueError: singular" in text
    assert "Test Not measured" in text


def test_a_plan_names_the_naive_designs_and_survives_without_a_best(summaries):
    plan = summaries["plan"]
    assert all(name in as_text(plan) for name in ("Expect RMSE", "All features", "Cheapest only"))
    text = words(as_text(plan | {"best": None, "budget": None, "target_error": 0.1}))
    assert "Expect" not in text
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
    oddly_named["scale"]["label"] = "R²"
    text = words(printed(oddly_named, encoding, width=80))
    assert r"\u4fa1" in text
    assert ("(R2) falls" if encoding == "ascii" else "(R²) falls") in text
    assert "Your model now ###" in text


def test_the_terminal_needs_no_plotting_library():
    code = "import sys, fitdoctor.report.terminal; print({'matplotlib', 'jinja2'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_a_stored_test_that_contradicts_the_advice_comes_first(diagnosis):
    assert "contradict" not in as_text(diagnosis)
    diagnosis["test_gain"] = {"value": -0.25, "low": -0.4, "high": -0.1}
    opening = "! The test rows contradict the advice."
    assert words(as_text(diagnosis)).startswith(opening)
