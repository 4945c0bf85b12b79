"""Learning curves, validation curves, surfaces and forecasts."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import to_hex

from fitdoctor.report.formats import Summary, parameter, setting
from fitdoctor.report.plots import marks
from fitdoctor.report.plots.marks import Baseline, Series, floats
from fitdoctor.report.plots.scales import amount_axis, error_axis, is_number, parameter_axis

VALIDATION = Series("Validation", marks.BLUE, "o")
TRAINING = Series("Training", marks.ORANGE, "s", fill="none")  # hollow, so it hides nothing
FORECAST = Series("Forecast (90%)", marks.GREEN, "")
ROWS = "Training rows"
MOST_LINES = 7


def learning(
    ax: Axes,
    curve: Summary,
    baseline: Baseline | None = None,
    noise: float | None = None,
    rows: int | None = None,
) -> None:
    sizes = floats(curve["sizes"])
    ahead = curve["forecast"]["ahead"] if curve["forecast"] else {"rows": [], "low": [], "high": []}
    amount_axis(ax, ROWS, np.r_[sizes, ahead["rows"][-1:]])
    _fit_errors(ax, curve, ahead["low"], ahead["high"], noise, baseline=baseline)
    _draw_both(ax, sizes, curve)
    if curve["forecast"]:
        _draw_ahead(ax, ahead)
    marks.draw_levels(ax, curve["floor"], baseline, noise)
    if rows:
        marks.draw_place(ax, rows, "Rows in hand")


def forecast(ax: Axes, summary: Summary) -> None:
    sizes, ahead, target = floats(summary["sizes"]), summary["ahead"], summary["target_error"]
    amount_axis(ax, ROWS, np.r_[sizes, ahead["rows"][-1]])
    error_axis(ax, summary["label"], summary["errors"], ahead["low"], ahead["high"], target)
    marks.draw_line(ax, sizes, summary["errors"], replace(VALIDATION, label="Measured"))
    _draw_ahead(ax, ahead)
    if target is not None:
        ax.axhline(target, color=marks.ink(), linewidth=1, label="Target")
    for rows in summary["asked_rows"]:
        marks.draw_place(ax, rows, "Rows asked for")


def validation(ax: Axes, curve: Summary) -> None:
    values, best = curve["param_range"], curve["places"]["best"]
    places = parameter_axis(ax, parameter(curve), values)
    _fit_errors(ax, curve)
    _draw_both(ax, places, curve, joined=any(map(is_number, values)))
    marks.draw_levels(ax, curve["floor"])
    marks.draw_ring(ax, places[best], curve["validation"]["value"][best], "Best")
    if curve["current"] is not None:
        marks.draw_place(ax, places[curve["current"]], "Now")


def surface(ax: Axes, summary: Summary) -> None:
    """A validation line for each of a few values."""
    sizes, errors = floats(summary["sizes"]), floats(summary["validation"]["value"])
    amount_axis(ax, ROWS, sizes)
    error_axis(ax, f"Validation {summary['scale']['label']}", errors, summary["floor"])
    values = summary["param_range"]
    spaced = np.linspace(0, len(values) - 1, MOST_LINES).round().astype(int)
    shown = sorted({*spaced, summary["best_places"][-1]})
    colors = colormaps["viridis"](np.linspace(0.25, 0.85, len(shown)))
    for place, color, marker in zip(shown, colors, marks.MARKERS, strict=False):
        label = marks.literal(f"{parameter(summary)} = {setting(values[place])}")
        marks.draw_line(ax, sizes, errors[:, place], Series(label, to_hex(color), marker))
    marks.draw_levels(ax, summary["floor"])


def surface_steps(ax: Axes, summary: Summary, baseline: Baseline | None = None) -> None:
    """Every value's learning curve on the same axes, for a slider to show one at a time."""
    sizes = floats(summary["sizes"])
    amount_axis(ax, ROWS, sizes)
    _fit_errors(ax, summary, baseline=baseline)
    for place in range(len(summary["param_range"])):
        one = {
            name: {key: floats(values)[:, place] for key, values in summary[name].items()}
            for name in ("train", "validation")
        }
        _draw_both(ax, sizes, one, gid=marks.step_id(place))
    marks.draw_levels(ax, summary["floor"], baseline)


def _fit_errors(ax: Axes, curve: Summary, *others: Any, baseline: Baseline | None = None) -> None:
    bands = *curve["validation"].values(), *curve["train"].values()
    label, errors = curve["scale"]["label"], curve["validation"]["value"]
    error_axis(
        ax, label, errors, *bands, curve["floor"], *others, baseline=baseline and baseline.error
    )


def _draw_both(ax: Axes, x: marks.Floats, curve: Summary, **style: Any) -> None:
    for name, series in (("validation", VALIDATION), ("train", TRAINING)):
        if np.isfinite(floats(curve[name]["value"])).any():
            marks.draw_band(ax, x, curve[name], series, **style)


def _draw_ahead(ax: Axes, ahead: Summary) -> None:
    marks.draw_band(ax, floats(ahead["rows"]), ahead, FORECAST, linestyle=(0, (1, 1.2)))
