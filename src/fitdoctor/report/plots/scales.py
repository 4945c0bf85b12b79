"""Axes that suit their values."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from fitdoctor.phrases import width
from fitdoctor.report.formats import Units, setting
from fitdoctor.report.plots.marks import Floats, floats, literal

# In multiples of the least error: how far an axis reaches, and where fits count as exploded.
LINEAR_REACH, LOG_REACH, EXPLODED = 5, 50, 1000
WIDE = 8  # a ratio of the ends from which an axis is logarithmic
MOST_TICKS = 8
LARGE = {1e12: "tn", 1e9: "bn", 1e6: "M"}
ROOM_FOR_LABELS = 44  # characters, side by side


def error_axis(ax: Axes, label: str, errors: Any, *others: Any, baseline: Any = None) -> None:
    """Fit the vertical axis to `errors`, and to the rest as far as the errors stay readable."""
    ax.set_ylabel(literal(label))
    main, level = _finite(errors), _finite(baseline)
    if not main.size:
        return
    shown = np.concatenate([main, level[level <= 2 * main.max()], *map(_finite, others)])
    least, middle = main.min(), np.median(main)
    if least > 0 and middle > LINEAR_REACH * least:
        top = LOG_REACH * least if main.max() > EXPLODED * least else 2 * main.max()
        ax.set_yscale("log")
        ax.set_ylim(shown[shown >= least / LINEAR_REACH].min() / 1.3, min(shown.max(), top) * 1.3)
    else:
        # An error of zero or less gives no scale to call the others wild by.
        reach = max(LINEAR_REACH * least, 3 * middle) if least > 0 else np.inf
        bottom, top = shown.min(), np.minimum(shown.max(), reach)
        margin = 0.06 * ((top - bottom) or abs(top) or 1)
        ax.set_ylim(bottom - margin, top + margin)
    plain_ticks(ax.yaxis)
    ax.grid(axis="y", alpha=0.25)


def amount_axis(ax: Axes, label: str, amounts: Floats) -> None:
    """A horizontal axis of rows, money or a parameter's numbers."""
    low, high = amounts.min(), amounts.max()
    steps = np.diff(amounts)
    if low > 0 and high >= WIDE * low and not np.allclose(steps, steps[0], rtol=0.2, atol=0):
        ax.set_xscale("log")
        ax.set_xlim(low / (high / low) ** 0.04, high * (high / low) ** 0.04)
    ax.set_xlabel(literal(label))
    plain_ticks(ax.xaxis, whole=bool((amounts % 1 == 0).all()))


def parameter_axis(ax: Axes, name: str, values: Sequence[Any]) -> Floats:
    """The place of each value: itself where a number line can hold them, else its turn."""
    if all(map(is_number, values)):
        numbers = floats(values)
        steps = np.diff(numbers)
        is_ordered = (steps > 0).all() or (steps < 0).all()
        # Zero beside powers of ten fits neither a linear axis nor a logarithmic one.
        is_crowded = numbers.min() <= 0 and steps.size and abs(steps).max() > 20 * abs(steps).min()
        if is_ordered and not is_crowded:
            amount_axis(ax, name, numbers)
            return numbers
    places = np.arange(len(values))
    every = -(-len(values) // MOST_TICKS) if any(map(is_number, values)) else 1
    ticks = places[::-every][::-1]  # from the end, where None tends to be
    labels = [literal(setting(values[tick]), 24) for tick in ticks.tolist()]
    is_tight = len(labels) * max(map(width, labels)) > ROOM_FOR_LABELS
    ax.set_xticks(ticks, labels, rotation=30 * is_tight, ha="right" if is_tight else "center")
    ax.set(xlabel=literal(name), xlim=(-0.5, len(values) - 0.5))
    return floats(places)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def plain_ticks(axis: Axis, *, whole: bool = False) -> None:
    """Few ticks, written out in full and not as powers or offsets."""
    if axis.get_scale() == "log":
        low, high = axis.get_view_interval()
        subs = (1, 2, 5) if high < 60 * low else (1, 3) if high < 1000 * low else (1,)
        axis.set_major_locator(LogLocator(subs=subs, numticks=6 if subs == (1,) else 12))
        axis.set_minor_locator(NullLocator())
    else:
        axis.set_major_locator(MaxNLocator(5, integer=whole, steps=[1, 2, 5, 10]))
    axis.set_major_formatter(FuncFormatter(lambda value, _: tick(value)))


def tick(value: float) -> str:
    """
    >>> [tick(value) for value in (2500.0, 5e8, 1.5e9, 0.00002, -0.0)]
    ['2,500', '500M', '1.5bn', '0.00002', '0']
    """
    for size, suffix in LARGE.items():
        if size <= abs(value) < 1e18:
            return f"{value / size:,.7g}{suffix}"
    if 1e-9 <= abs(value) < 1e-3:
        return f"{value:.12f}".rstrip("0")
    return f"{round(value, 14) + 0:,.7g}"


def as_scores(ax: Axes, units: Units) -> None:
    """Relabel a finished chart of errors, so that up is better and the ticks are scores."""
    if not units.perfect:
        return
    ax.invert_yaxis()
    ax.set_ylabel(literal(units.name))
    ax.yaxis.set_major_formatter(FuncFormatter(lambda value, _: tick(units.quoted(value))))
    for line in ax.lines:
        if not line.get_clip_on():  # the arrows of points that are off the scale
            line.set_marker("v")


def _finite(values: Any) -> Floats:
    flat = floats(values).ravel()
    return flat[np.isfinite(flat)]
