"""The figures of a page, each with its reading. The first is that of the first screen."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from fitdoctor.report import sliders
from fitdoctor.report.formats import Summary, Units
from fitdoctor.report.plots import Panel, curves, errormap, outcome, panels
from fitdoctor.report.plots.marks import Baseline
from fitdoctor.report.plots.scales import as_scores
from fitdoctor.report.svg import HEIGHT
from fitdoctor.report.wording import answer_for, plan
from fitdoctor.report.wording.answer import Answer

OF_THE_MAP = {
    errormap.segments: ("Which rows hold the error?", "A segment holds far more than its share."),
    errormap.predicted: ("How close are the predictions?", "Each dot is a row, of a sample."),
    errormap.residuals: (
        "Do the misses have a pattern?",
        "A bend is a pattern that the model missed; a funnel, noise that grows.",
    ),
    errormap.confusions: ("Which classes are confused?", "The commonest wrong answers."),
    errormap.calibration: (
        "Can its chances be trusted?",
        "Below the line, the model gives too high a chance. Larger dots hold more rows.",
    ),
}


@dataclass(frozen=True)
class Exhibit:
    draw: Panel
    title: str = ""
    reading: str = ""
    note: str = ""
    slider: sliders.Slider | None = None
    height: float = HEIGHT


def exhibits(summary: Summary, answer: Answer, *, interactive: bool) -> list[Exhibit]:
    kind = summary["kind"]
    if kind == "diagnosis":
        first = Exhibit(partial(outcome.bars, answer=answer), height=0.7 + 0.55 * len(answer.bars))
        return [first, *_evidence(summary.get("without_leaks") or summary, interactive)]
    if kind == "error_map":
        return _of_the_map(summary)
    if kind == "plan":
        shown = Exhibit(_main(summary), "What each budget buys", plan.reading(summary))
        return [shown] if summary["frontier"] else []
    if kind in ("decomposition", "tradeoff", "fan"):
        return [Exhibit(draw) for draw in panels(summary)]
    first = _with_slider(Exhibit(_main(summary)), summary, interactive)
    if interactive and kind == "surface":
        return [first, replace(_complexity(summary, None), reading="")]
    return [first]


def _main(summary: Summary) -> Panel:
    return _quoted(panels(summary)[0], summary)


def _quoted(draw: Panel, summary: Summary) -> Panel:
    def draw_quoted(ax: Axes) -> None:
        draw(ax)
        as_scores(ax, Units.of_result(summary))

    return draw_quoted


def _with_slider(exhibit: Exhibit, summary: Summary, interactive: bool) -> Exhibit:
    forecast = summary if summary["kind"] == "forecast" else summary.get("forecast")
    if not (interactive and forecast):
        return exhibit
    slider = sliders.rows_slider(forecast, Units.of_result(summary))
    return replace(exhibit, draw=sliders.with_rows_marker(exhibit.draw, forecast), slider=slider)


def _of_the_map(found: Summary) -> list[Exhibit]:
    return [
        Exhibit(partial(draw, summary=found), *OF_THE_MAP[draw]) for draw in errormap.charts(found)
    ]


def _evidence(summary: Summary, interactive: bool) -> list[Exhibit]:
    learning = summary["learning_curve"]
    rows = Exhibit(_main(summary), "Would more rows help?", answer_for(learning).headline)
    shown = [_with_slider(rows, summary, interactive)]
    if curve := summary["validation_curve"]:
        shown.append(_curve("Would another setting help?", curve, learning))
    if interactive and (surface := summary["surface"]):
        exhibit = _complexity(surface, Baseline.of(summary))
        shown.append(replace(exhibit, note=_basis(surface, learning)))
    if parts := summary["decomposition"]:
        title, reading = "Where does the error come from?", answer_for(parts).headline
        shown.append(Exhibit(panels(parts)[-1], title, reading, parts["note"]))
    if interactive and (curve := summary["feature_curve"]):
        shown.append(_curve("Would fewer columns help?", curve, learning))
    found = summary.get("error_map")
    return shown + (_of_the_map(found) if found and interactive else [])


def _curve(title: str, curve: Summary, learning: Summary) -> Exhibit:
    return Exhibit(_main(curve), title, answer_for(curve).headline, _basis(curve, learning))


def _basis(curve: Summary, learning: Summary) -> str:
    """Why the given model's error is not that of the learning curve, where it is not."""
    folds, all_folds = (np.shape(one["validation_scores"])[-1] for one in (curve, learning))
    rows = curve.get("rows") or (curve if "sizes" in curve else learning)["sizes"][-1]
    if (folds, rows) == (all_folds, learning["sizes"][-1]):
        return ""
    return f"From {folds} folds of {rows:,} training rows, so the figures differ from those above."


def _complexity(surface: Summary, baseline: Baseline | None) -> Exhibit:
    return Exhibit(
        _quoted(partial(curves.surface_steps, summary=surface, baseline=baseline), surface),
        "How does the setting change the learning curve?",
        answer_for(surface).headline,
        slider=sliders.complexity_slider(surface),
    )
