"""The page's two sliders. Every position is drawn and worded here; the script only picks one."""

from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes

from fitdoctor.report.formats import Summary, amount, number, parameter, setting, with_interval
from fitdoctor.report.plots import Panel, marks

EVERY = 2  # of the forecast's points


@dataclass(frozen=True)
class Slider:
    label: str
    readouts: Sequence[str]
    start: int


def rows_slider(forecast: Summary) -> Slider:
    readouts = [
        f"With {amount(round(float(format(point['rows'], '.3g'))))} training rows, expect "
        f"{forecast['label']} {with_interval(point)}."
        for point in _points(forecast)
    ]
    return Slider("Rows", readouts, len(readouts) // 2)


def with_rows_marker(draw: Panel, forecast: Summary) -> Panel:
    def draw_marked(ax: Axes) -> None:
        draw(ax)
        for step, point in enumerate(_points(forecast)):
            marks.draw_ring(ax, point["rows"], point["value"], None, marks.step_id(step))

    return draw_marked


def complexity_slider(surface: Summary) -> Slider:
    name, now = parameter(surface), surface["current"]
    last = (surface[key]["value"][-1] for key in ("validation", "train"))
    readouts = [
        f"{name} = {setting(value)}{' (now)' * (place == now)}: {surface['scale']['label']} "
        f"{number(error)} in validation and {number(train)} in training, "
        f"with {amount(surface['sizes'][-1])} rows."
        for place, (value, error, train) in enumerate(
            zip(surface["param_range"], *last, strict=True)
        )
    ]
    return Slider(name, readouts, surface["best_places"][-1] if now is None else now)


def _points(forecast: Summary) -> list[Summary]:
    ahead = forecast["ahead"]
    return [{key: ahead[key][at] for key in ahead} for at in range(0, len(ahead["rows"]), EVERY)]
