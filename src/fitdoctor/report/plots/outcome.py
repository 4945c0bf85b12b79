"""The picture of a diagnosis's first screen."""

from matplotlib.axes import Axes

from fitdoctor.report.plots import marks
from fitdoctor.report.plots.scales import plain_ticks
from fitdoctor.report.wording.answer import Answer

COLORS = {"plain": marks.GREY, "note": marks.BLUE, "do": marks.GREEN, "maybe": marks.ORANGE}


def bars(ax: Axes, answer: Answer) -> None:
    """Each label stands above its bar, where a long one has room. The text has the figures."""
    for place, bar in enumerate(answer.bars):
        ax.barh(place, bar.value, height=0.42, color=COLORS[bar.tone])
        above = ax.get_yaxis_transform()
        ax.text(0.005, place - 0.28, marks.literal(bar.label), transform=above, va="bottom")
    ax.set(yticks=[], ylim=(len(answer.bars) - 0.55, -0.7), xlabel=marks.literal(answer.bars_label))
    ax.spines["left"].set_visible(False)
    plain_ticks(ax.xaxis)
