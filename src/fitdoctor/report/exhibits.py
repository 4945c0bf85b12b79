"""The evidence on a page: which figures, each with its reading."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from fitdoctor.report import sliders
from fitdoctor.report.formats import Summary, real, share, with_interval
from fitdoctor.report.plots import Panel, curves, panels
from fitdoctor.report.wording import answer_for, diagnosis, plan


@dataclass(frozen=True)
class Exhibit:
    draw: Panel
    title: str = ""
    reading: str = ""
    note: str = ""
    slider: sliders.Slider | None = None


@dataclass(frozen=True)
class GainBar:
    """A remedy's gain on an axis that all remedies share; places are percentages of its length."""

    words: str
    advice: str
    figures: str
    places: dict[str, float] | None


def exhibits(summary: Summary, *, interactive: bool) -> list[Exhibit]:
    kind = summary["kind"]
    shown = [Exhibit(draw) for draw in panels(summary)]
    if kind == "diagnosis":
        shown = _evidence(summary, shown[0].draw, interactive)
    elif kind == "plan":
        shown = [replace(shown[0], title="What each budget buys", reading=plan.reading(summary))]
        return shown if summary["frontier"] else []
    forecast = summary if kind == "forecast" else summary.get("forecast")
    if interactive and forecast:
        marked = sliders.with_rows_marker(shown[0].draw, forecast)
        shown[0] = replace(shown[0], draw=marked, slider=sliders.rows_slider(forecast))
    if interactive and kind == "surface":
        shown.append(replace(_complexity(summary, None), title="", reading=""))
    return shown


def gain_bars(summary: Summary) -> list[GainBar]:
    remedies, error = summary.get("remedies", ()), summary.get("error", {}).get("value")
    ends = [
        real(end) for one in remedies if diagnosis.has_gain(one) for end in one["gain"].values()
    ]
    ends = [0.0, *filter(math.isfinite, ends)]
    # One disastrous change must not squeeze the gains out of sight.
    left, right = max(min(ends), -max(*ends, real(error) / 4)), max(ends)

    def place(value: float | str | None) -> float:
        along = (real(value) - left) / ((right - left) or 1)
        return round(100 * min(1.0, max(0.0, along)), 1)

    def bar(remedy: Summary) -> GainBar:
        gain, words, advice = remedy["gain"], remedy["words"], remedy["advice"]
        if not diagnosis.has_gain(remedy):
            return GainBar(words, advice, "gain unknown", None)
        figures = filter(None, (with_interval(gain), share(gain["value"], error), remedy["basis"]))
        places = {end: place(value) for end, value in (gain | {"zero": 0}).items()}
        return GainBar(words, advice, " · ".join(figures), places)

    return [bar(remedy) for remedy in remedies]


def _evidence(summary: Summary, draw: Panel, interactive: bool) -> list[Exhibit]:
    learning = summary["learning_curve"]
    shown = [Exhibit(draw, "Would more rows help?", answer_for(learning).headline)]
    if curve := summary["validation_curve"]:
        shown.append(_exhibit("Would another setting help?", curve, _basis(curve, learning)))
    if interactive and (surface := summary["surface"]):
        exhibit = _complexity(surface, summary["baseline"])
        shown.append(replace(exhibit, note=_basis(surface, learning)))
    if parts := summary["decomposition"]:
        shown.append(_exhibit("Where does the error come from?", parts, parts["note"]))
    if interactive and (curve := summary["feature_curve"]):
        shown.append(_exhibit("Would fewer columns help?", curve, _basis(curve, learning)))
    return shown


def _exhibit(title: str, part: Summary, note: str) -> Exhibit:
    return Exhibit(panels(part)[-1], title, answer_for(part).headline, note)


def _basis(curve: Summary, learning: Summary) -> str:
    """Why the given model's error is not that of the learning curve, where it is not."""
    folds, all_folds = (np.shape(one["validation_scores"])[-1] for one in (curve, learning))
    rows = curve.get("rows") or (curve if "sizes" in curve else learning)["sizes"][-1]
    if (folds, rows) == (all_folds, learning["sizes"][-1]):
        return ""
    return f"From {folds} folds of {rows:,} training rows, so the figures differ from those above."


def _complexity(surface: Summary, baseline: float | None) -> Exhibit:
    return Exhibit(
        partial(curves.surface_steps, summary=surface, baseline=baseline),
        "How does the setting change the learning curve?",
        answer_for(surface).headline,
        slider=sliders.complexity_slider(surface),
    )
