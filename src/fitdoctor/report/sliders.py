"""The page's two sliders. Every position is drawn here; the script picks one, and words it."""

from dataclasses import dataclass
from math import isfinite
from typing import Any

from matplotlib.axes import Axes

from fitdoctor.phrases import isolated, one_line
from fitdoctor.report.formats import Summary, Units, amount, number, parameter, real, setting
from fitdoctor.report.plots import Panel, marks

ENDS = ("value", "low", "high")


@dataclass(frozen=True)
class Slider:
    label: str
    positions: int
    start: int
    readout: str  # at the start, which is all that shows in print and without scripts
    data: dict[str, Any]  # for the script: `readouts`, or else `points` and a `sentence` to fill


def rows_slider(forecast: Summary, units: Units) -> Slider:
    points: list[list[Any]] = []
    for one in forecast["slider"]:
        value, *ends = (units.quoted(one["error"][end]) for end in ENDS)
        points.append(
            [one["rows"], value, *sorted(ends), *(real(one["gain"][end]) for end in ENDS)]
        )
    sentence = [
        "With ", f" rows, expect {units.name} ", " (", " to ", "): a gain of ", " (", " to ",
        f") over {amount(points[0][0])} rows.",
    ]  # fmt: skip
    start = min(len(points) // 2, sum(not one["far"] for one in forecast["slider"][1:]))
    figures = [amount(points[start][0]), *map(number, points[start][1:]), ""]
    readout = "".join(words + figure for words, figure in zip(sentence, figures, strict=True))
    points = [[value if isfinite(value) else None for value in point] for point in points]
    data = {
        "points": points,
        "sentence": [*map(_isolated, sentence)],
        "validated": forecast["validated_rows"],
    }
    return Slider("Rows", len(points), start, readout, data)


def with_rows_marker(draw: Panel, forecast: Summary) -> Panel:
    def draw_marked(ax: Axes) -> None:
        draw(ax)
        for step, point in enumerate(forecast["slider"]):
            marks.draw_ring(ax, point["rows"], point["error"]["value"], None, marks.step_id(step))

    return draw_marked


def complexity_slider(surface: Summary) -> Slider:
    name, now, units = parameter(surface), surface["current"], Units.of(surface["scale"])
    last = (surface[key]["value"][-1] for key in ("validation", "train"))
    readouts = [
        f"{name} = {setting(value)}{' (now)' * (place == now)}: {units.name} "
        f"{units.figure(error)} in validation and {units.figure(train)} in training, "
        f"with {amount(surface['sizes'][-1])} rows."
        for place, (value, error, train) in enumerate(
            zip(surface["param_range"], *last, strict=True)
        )
    ]
    start = surface["best_places"][-1] if now is None else now
    return Slider(
        name, len(readouts), start, readouts[start], {"readouts": [*map(_isolated, readouts)]}
    )


def _isolated(text: str) -> str:
    return isolated(one_line(text))
