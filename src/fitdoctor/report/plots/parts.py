"""Bias, variance and noise, and the fitted curves that show them."""

from collections.abc import Sequence
from itertools import cycle, product

import numpy as np
from matplotlib.axes import Axes

from fitdoctor.report.formats import Summary, parameter, share
from fitdoctor.report.plots import marks
from fitdoctor.report.plots.marks import Floats, Series, floats, literal
from fitdoctor.report.plots.scales import error_axis, is_number, parameter_axis, plain_ticks
from fitdoctor.report.wording.parts import PARTS

COLORS = {"bias": marks.PURPLE, "variance": marks.ORANGE, "noise": marks.GREY, "total": marks.BLUE}


def decomposition(ax: Axes, summary: Summary) -> None:
    total = summary["total"]["value"]
    value, low, high = (
        floats([summary[part][end] for part in PARTS]) for end in ("value", "low", "high")
    )
    names = [
        "\n".join([share(summary[part]["value"], total), *name.split()])
        for part, name in PARTS.items()
    ]
    ax.bar(names, value, width=0.6, color=[COLORS[part] for part in PARTS])
    ax.vlines(names, low, high, color=marks.ink(), linewidth=1.4, label="90% interval")
    ax.set_ylabel(literal(summary["loss"]))
    plain_ticks(ax.yaxis)


def tradeoff(ax: Axes, summary: Summary) -> None:
    values, best, each = summary["param_range"], summary["best_place"], summary["decompositions"]
    places = parameter_axis(ax, parameter(summary), values)
    lines = {part: [one[part]["value"] for one in each] for part in PARTS}
    error_axis(ax, each[best]["loss"], lines["total"], *lines.values())
    joined = "-" if any(map(is_number, values)) else "none"
    for part, marker in (("total", "o"), ("bias", "D"), ("variance", "s"), ("noise", "")):
        series = Series(PARTS[part], COLORS[part], marker)
        marks.draw_line(ax, places, lines[part], series, linestyle=joined if marker else "--")
    marks.draw_ring(ax, places[best], lines["total"][best], "Best")


def fan(ax: Axes, summary: Summary, panels: Sequence[int]) -> None:
    x, fits, y = (floats(summary[key]) for key in ("x", "fits", "data_y"))
    ax.plot(
        floats(summary["data_x"]), y, "o", color=marks.ink(), markersize=4, alpha=0.55, zorder=3
    )
    looks = product(("-", "--", ":"), (marks.BLUE, marks.ORANGE, marks.GREEN, marks.PURPLE))
    for panel, (dashes, color) in zip(panels, cycle(looks)):
        alpha = max(len(fits[panel]) ** -0.35, 0.25)
        lines = ax.plot(x, fits[panel].T, color=color, linestyle=dashes, alpha=alpha)
        lines[0].set_label(literal(summary["titles"][panel]))
    ax.set(
        ylim=_fan_limits(fits, y),
        xlabel=literal(summary["feature"]),
        ylabel=literal(summary.get("target") or "Prediction"),
    )
    plain_ticks(ax.xaxis)
    plain_ticks(ax.yaxis)


def _fan_limits(fits: Floats, y: Floats) -> tuple[float, float]:
    """The same in every panel: room for the data and the tamest fits, which wild ones may leave."""
    spread = np.ptp(y) or 1
    fits = np.nan_to_num(fits, nan=y[0]).clip(y.min() - 10 * spread, y.max() + 10 * spread)
    tamest = fits[np.ptp(fits, axis=(1, 2)).argmin()]
    return min(y.min(), tamest.min()) - spread / 4, max(y.max(), tamest.max()) + spread / 4
