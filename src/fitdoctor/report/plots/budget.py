"""The error that each budget buys."""

from itertools import pairwise, starmap

from matplotlib.axes import Axes

from fitdoctor.report.formats import Summary
from fitdoctor.report.plots import marks
from fitdoctor.report.plots.marks import Series, floats
from fitdoctor.report.plots.scales import amount_axis, error_axis
from fitdoctor.report.wording.plan import NAIVE, changes, purchase, switch

NAIVE_LOOKS = {"all_features": (marks.ORANGE, "--"), "cheapest": (marks.PURPLE, "-.")}
MOST_NAMED = 10


def frontier(ax: Axes, plan: Summary) -> None:
    steps = plan["frontier"]
    if not steps:
        ax.set(xlabel="Budget", ylabel=marks.literal(plan["scale"]["label"]))
        return
    budgets = floats([step["budget"] for step in steps])
    best = {
        end: [step["design"]["error"][end] for step in steps] for end in ("value", "low", "high")
    }
    naive = {key: [step[key] for step in steps] for key in NAIVE}
    amount_axis(ax, "Budget", budgets)
    error_axis(
        ax,
        plan["scale"]["label"],
        best["value"],
        *best.values(),
        *naive.values(),
        plan["target_error"],
    )
    marks.draw_band(ax, budgets, best, Series("Best design (90%)", marks.BLUE, "."), zorder=3)
    for key, (color, dashes) in NAIVE_LOOKS.items():
        marks.draw_line(ax, budgets, naive[key], Series(NAIVE[key], color, ""), linestyle=dashes)
    if plan["budget"] is not None:
        marks.draw_place(ax, plan["budget"], "Your budget")
    if plan["target_error"] is not None:
        ax.axhline(plan["target_error"], color=marks.ink(), linewidth=1, label="Target")
    turns = changes(plan)
    designs = [step["design"] for step in turns]
    bought = [purchase(designs[0], 3), *starmap(switch, pairwise(designs))]
    for turn, (step, words) in enumerate(zip(turns, bought, strict=True), start=1):
        at = step["budget"], float(step["design"]["error"]["value"])
        label = marks.literal(f"{turn}: {words}") if turn <= MOST_NAMED else None
        ax.plot(*at, "D", color=marks.BLUE, markersize=6, zorder=4, label=label)
        ax.annotate(
            str(turn),
            at,
            xytext=(0, -16 if turn % 2 else 8),
            textcoords="offset points",
            ha="center",
        )
