"""Colours, and the marks that several charts share."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import rcParams
from matplotlib.axes import Axes
from numpy.typing import NDArray

from fitdoctor.phrases import one_line, width
from fitdoctor.report.formats import Summary, real

Floats = NDArray[np.float64]

# Mid-tones that show on white and on black. Series also differ in marker or dashes.
BLUE, ORANGE, GREEN, PURPLE, GREY = "#2b83cf", "#dd7a0b", "#169c78", "#c46ba5", "#8a8f98"
MARKERS = "os^Dv<>ph*"
LONGEST_LABEL = 44
CUT: ContextVar[list[str]] = ContextVar("cut")  # the labels that a page must give in full


@dataclass(frozen=True)
class Series:
    label: str | None
    color: str
    marker: str
    fill: str = "full"


@dataclass(frozen=True)
class Baseline:
    error: float
    label: str

    @classmethod
    def of(cls, diagnosis: Summary) -> "Baseline":
        words = diagnosis["baseline_words"].removeprefix("a ")
        return cls(real(diagnosis["baseline"]), words[:1].upper() + words[1:])


def floats(values: Any) -> Floats:
    """Null becomes NaN, and "inf" infinity."""
    return np.array(values, dtype=np.float64)


def literal(text: str, most: int = LONGEST_LABEL) -> str:
    """Text that matplotlib will not read as a formula, and that fits."""
    text = one_line(text)
    if width(text) > most:
        CUT.get([]).append(text)
        text = next(text[:end] for end in range(most, -1, -1) if width(text[:end]) <= most - 3)
        text += "..."
    return text.replace("$", r"\$")


def ink() -> Any:
    """The colour of text in the style that is in force."""
    return rcParams["text.color"]


def draw_line(ax: Axes, x: Floats, values: Any, series: Series, **style: Any) -> None:
    """A point above the axis, whose limits must be set already, becomes an arrow at its edge."""
    y, top = floats(values), ax.get_ylim()[1]
    look: dict[str, Any] = {
        "marker": series.marker,
        "fillstyle": series.fill,
        "markersize": 4.5,
        "linewidth": 1.8,
    } | style
    ax.plot(x, _near(ax, y), color=series.color, label=series.label, **look)
    if (above := y > top).any():
        label = "Off the scale" if series.label else None
        arrows: dict[str, Any] = {"clip_on": False, "label": label, "gid": style.get("gid")}
        ax.plot(x[above], np.full(above.sum(), top), "^", color=series.color, **arrows)


def draw_band(
    ax: Axes, x: Floats, band: Summary, series: Series, *, joined: bool = True, **style: Any
) -> None:
    """`value` as a line, with `low` to `high` shaded around it."""
    low, high = (_near(ax, floats(band[end])) for end in ("low", "high"))
    shade: dict[str, Any] = {"color": series.color, "gid": style.get("gid")}
    if joined and len(x) > 1:
        ax.fill_between(x, low, high, alpha=0.17, linewidth=0, **shade)
    else:
        ax.vlines(x, low, high, alpha=0.3, linewidth=7, **shade)
        style |= {"linestyle": "none", "markersize": 6}
    draw_line(ax, x, band["value"], series, **style)


def draw_levels(
    ax: Axes, floor: float | None, baseline: Baseline | None = None, noise: float | None = None
) -> None:
    """`floor` is known; `noise` is an estimate that stands in for it."""
    if (level := noise if floor is None else floor) is not None:
        label = "Noise (at most)" if floor is None else "Intrinsic error"
        ax.axhline(float(level), color=ink(), linestyle="--", linewidth=1.1, label=label)
    if baseline is not None and baseline.error <= ax.get_ylim()[1]:
        label = literal(baseline.label)
        ax.axhline(baseline.error, color=GREY, linestyle="-.", linewidth=1.1, label=label)


def draw_place(ax: Axes, x: Any, label: str) -> None:
    ax.axvline(x, color=GREY, linestyle=":", linewidth=1.3, label=label)


def draw_ring(ax: Axes, x: Any, y: Any, label: str | None, gid: str | None = None) -> None:
    ring: dict[str, Any] = {"markersize": 11, "markerfacecolor": "none", "markeredgewidth": 1.5}
    ax.plot([x], floats([y]), "o", color=ink(), label=label, gid=gid, **ring)


def step_id(step: int) -> str:
    """Marks an artist that the page shows at one position of a slider only."""
    return f"step-{step}"


def _near(ax: Axes, values: Floats) -> Floats:
    """Renderers lose shapes with astronomical coordinates, so those are drawn just out of sight."""
    bottom, top = ax.get_ylim()
    lowest = bottom / 10 if ax.get_yscale() == "log" else 2 * bottom - top
    return values.clip(lowest, top + 10 * (top - bottom))
