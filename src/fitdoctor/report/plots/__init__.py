"""Charts with matplotlib, on the user's axes or on a new figure."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from fitdoctor.errors import InputError
from fitdoctor.report.formats import Summary
from fitdoctor.report.plots import budget, curves, errormap, parts
from fitdoctor.report.plots.marks import Baseline

Panel = Callable[[Axes], None]

PANEL_INCHES = (5.2, 3.8)
MOST_COLUMNS = 3
CHARTS: dict[str, Callable[[Axes, Summary], None]] = {
    "plan": budget.frontier,
    "learning_curve": curves.learning,
    "validation_curve": curves.validation,
    "surface": curves.surface,
    "forecast": curves.forecast,
    "decomposition": parts.decomposition,
    "tradeoff": parts.tradeoff,
}


def plot(summary: Summary, ax: Any = None) -> Any:
    """Draw a result and return the Axes, or an array of them where it has several panels.

    `ax` is one Axes, for the main panel, or a sequence of them, for as many panels.
    """
    drawings = panels(summary, overlaid=isinstance(ax, Axes))
    axes = _new_axes(len(drawings)) if ax is None else np.ravel(ax)[: len(drawings)]
    if not axes.size or not all(isinstance(one, Axes) for one in axes):
        raise InputError(f"ax is a matplotlib Axes or a sequence of them, not {ax!r}.")
    for one, draw in zip(axes, drawings, strict=False):
        draw(one)
        if entries := legend_entries(one):
            one.legend(entries.values(), entries.keys(), fontsize="small", framealpha=0.6)
    return axes[0] if len(axes) == 1 else axes


def panels(summary: Summary, *, overlaid: bool = False) -> list[Panel]:
    """A result's charts, the main one first. `overlaid` puts all the fitted curves in one."""
    kind = summary["kind"]
    if kind == "error_map":
        return [partial(draw, summary=summary) for draw in errormap.charts(summary)]
    if kind == "diagnosis":
        summary = summary.get("without_leaks") or summary
        learning = partial(
            curves.learning,
            curve=summary["learning_curve"],
            baseline=Baseline.of(summary),
            noise=summary["noise_floor"],
            rows=summary["data"]["rows"],
        )
        others = filter(None, (summary["validation_curve"], summary["decomposition"]))
        return [learning, *(panel for other in others for panel in panels(other))]
    if kind == "fan":
        places = range(len(summary["titles"]))
        groups: list[Sequence[int]] = [places] if overlaid else [[place] for place in places]
        return [partial(parts.fan, summary=summary, panels=group) for group in groups]
    fans = panels(summary["fan"], overlaid=overlaid) if summary.get("fan") else []
    return [*fans, lambda ax: CHARTS[kind](ax, summary)]


def legend_entries(ax: Axes) -> dict[str, Any]:
    """Each label once."""
    handles, labels = ax.get_legend_handles_labels()
    return dict(zip(labels, handles, strict=True))


def _new_axes(many: int) -> Any:
    from matplotlib import pyplot  # it chooses a back end, which the page has no need for

    columns, rows = min(many, MOST_COLUMNS), -(-many // MOST_COLUMNS)
    size = PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows
    figure = pyplot.figure(figsize=size, layout="constrained")
    return np.array([figure.add_subplot(rows, columns, place + 1) for place in range(many)])
