"""Where the error lives, and how the predictions miss."""

from collections.abc import Callable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from fitdoctor.report.formats import Summary
from fitdoctor.report.plots import marks
from fitdoctor.report.plots.marks import Series, floats, literal
from fitdoctor.report.plots.scales import plain_ticks

LONGEST_CLASS = 12


def charts(summary: Summary) -> list[Callable[..., None]]:
    pictures = summary["pictures"]
    has = {
        segments: summary["segments"],
        predicted: pictures["actual"],
        residuals: pictures["actual"],
        confusions: pictures["confusions"],
        calibration: pictures["calibration"],
    }
    return [draw for draw, found in has.items() if found] or [confusions]


def segments(ax: Axes, summary: Summary) -> None:
    found = summary["segments"]
    places = np.arange(len(found))
    for part, shift, color in (("rows", -0.2, marks.GREY), ("error", 0.2, marks.ORANGE)):
        shares = floats([one[f"share_of_{part}"] for one in found])
        ax.barh(places + shift, shares, height=0.38, color=color, label=f"Share of the {part}")
    ax.set_yticks(places, [f"Segment {place + 1}" for place in places])
    ax.set_ylim(len(found) - 0.4, -0.6)
    _percentages(ax)


def predicted(ax: Axes, summary: Summary) -> None:
    said, actual = (floats(summary["pictures"][name]) for name in ("predicted", "actual"))
    _dots(ax, said, actual, "Actual")
    ends = [actual.min(), actual.max()]
    ax.plot(ends, ends, color=marks.ink(), linewidth=1, label="A perfect prediction")


def residuals(ax: Axes, summary: Summary) -> None:
    said, actual = (floats(summary["pictures"][name]) for name in ("predicted", "actual"))
    _dots(ax, said, actual - said, "Actual less predicted")
    ax.axhline(0, color=marks.ink(), linewidth=1)


def confusions(ax: Axes, summary: Summary) -> None:
    found = summary["pictures"]["confusions"]
    names = [" called ".join(literal(name, LONGEST_CLASS) for name in one[:2]) for one in found]
    ax.barh(range(len(found)), floats([one[2] for one in found]), height=0.6, color=marks.ORANGE)
    ax.set_yticks(range(len(found)), names)
    ax.set(ylim=(max(len(found), 1) - 0.4, -0.6), xlabel="Share of all rows")
    _percentages(ax)


def calibration(ax: Axes, summary: Summary) -> None:
    said, came_true, rows = floats(summary["pictures"]["calibration"]).T
    ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), xlabel="Chance given", ylabel="Came true")
    ax.plot([0, 1], [0, 1], color=marks.ink(), linewidth=1, label="Honest chances")
    marks.draw_line(ax, said, came_true, Series("The model", marks.BLUE, ""))
    ax.scatter(said, came_true, s=12 + 150 * rows / rows.max(), color=marks.BLUE)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.xaxis.set_major_formatter(PercentFormatter(1))


def _dots(ax: Axes, x: marks.Floats, y: marks.Floats, label: str) -> None:
    ax.plot(x, y, "o", color=marks.BLUE, markersize=3, alpha=0.5, markeredgewidth=0)
    ax.set(xlabel="Predicted", ylabel=label)
    plain_ticks(ax.xaxis)
    plain_ticks(ax.yaxis)


def _percentages(ax: Axes) -> None:
    plain_ticks(ax.xaxis)
    ax.xaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    ax.grid(axis="x", alpha=0.25)
