"""A chart as inline SVG that takes the page's font and text colour."""

import io
import re
import warnings
from math import ceil

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure

from fitdoctor.phrases import isolated, width
from fitdoctor.report.plots import Panel, legend_entries, marks

WIDTH, HEIGHT, LEGEND_ROW = 5.0, 3.0, 0.22  # inches; narrow, so that a phone shrinks it little
ROOM_FOR_LEGEND = 51  # characters, side by side
STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "fitdoctor",  # the same summary gives the same file
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.edgecolor": "#8a8f98",
    "legend.frameon": False,
    "legend.fontsize": 10,
    "legend.columnspacing": 1.2,
}


def inline_svg(draw: Panel, prefix: str, height: float) -> tuple[Markup, list[str]]:
    """The chart, and the full text of the labels that were cut to fit it.

    `prefix` keeps the chart's ids apart from those of the others in the document.
    """
    written, cut = io.StringIO(), list[str]()
    token = marks.CUT.set(cut)
    with matplotlib.style.context(["default", STYLE]), warnings.catch_warnings():
        # The browser's fonts draw the text, so matplotlib's need not have every letter.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        _figure(draw, height).savefig(written, format="svg", transparent=True)
    marks.CUT.reset(token)
    # Matplotlib's own style sheet would apply to the whole document.
    svg = re.sub(r"(?s)\A.*?(?=<svg)|<(metadata|style).*?</\1>", "", written.getvalue())
    svg = isolated(svg)
    svg = re.sub(r"<[^>]+>", lambda tag: _adapt(tag[0], prefix), svg)
    return Markup(svg), list(dict.fromkeys(cut))


def _figure(draw: Panel, height: float) -> Figure:
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    ax = figure.add_subplot()
    draw(ax)
    if entries := legend_entries(ax):
        columns = min(max(ROOM_FOR_LEGEND // max(map(len, entries)), 1), 3)
        if any(width(label) > len(label) for label in entries):
            columns = 1  # matplotlib cannot measure letters that its font lacks
        rows = ceil(len(entries) / columns)
        figure.legend(
            entries.values(),
            entries.keys(),
            loc="outside lower center",
            ncols=ceil(len(entries) / rows),
        )
        figure.set_figheight(height + LEGEND_ROW * rows)
    return figure


def _adapt(tag: str, prefix: str) -> str:
    tag = re.sub(r' id="step-(\d+)"', r' data-step="\1"', tag)
    tag = re.sub(r' id="|href="#|url\(#', rf"\g<0>{prefix}-", tag)
    return re.sub(r"font-family: [^;\"]+;?", "", tag).replace("#000000", "currentColor")
