"""The answers of the curves and of a forecast. A headline is also its figure's reading."""

from collections.abc import Sequence

from fitdoctor.report.formats import (
    Summary,
    amount,
    interval,
    number,
    parameter,
    setting,
    with_interval,
)
from fitdoctor.report.wording.answer import Answer, Remark, Table

SHAPES = {
    "falling": "is still falling",
    "flat": "has levelled off",
    "rising": "is rising",
    "peaked": "has passed through a peak",
}


def learning(summary: Summary) -> Answer:
    label, ahead = summary["scale"]["label"], summary["forecast"]
    errors = summary["validation"]["value"]
    last = max((at for at, error in enumerate(errors) if error is not None), default=-1)
    headline = (
        f"With {amount(summary['sizes'][last])} training rows, the {label} is "
        f"{number(errors[last])} on new rows"
    )
    if (train := summary["train"]["value"][last]) is not None:
        headline += f" and {number(train)} on the rows trained on"
    return Answer(
        title="Learning curve",
        headline=headline + (f"; the curve {SHAPES[ahead['shape']]}." if ahead else "."),
        tables=[
            _errors(summary, "Rows", [amount(size) for size in summary["sizes"]]),
            *([_steps(ahead)] if ahead else []),
        ],
        remarks=_floor(summary) + (_horizon(ahead) if ahead else []),
    )


def validation(summary: Summary) -> Answer:
    name, errors = parameter(summary), summary["validation"]["value"]
    values = [setting(value) for value in summary["param_range"]]
    places = {**summary["places"], "now": summary["current"]}
    best, simplest, now = places["best"], places["simplest"], places["now"]
    label = summary["scale"]["label"]
    headline = f"The {label} is lowest at {name} = {values[best]} ({number(errors[best])})"
    if now is not None:
        headline += (
            ", as it is set now"
            if now == best
            else f", against {number(errors[now])} at {values[now]}, its value now"
        )
    if simplest != best:
        headline += f"; {values[simplest]} is simpler and within noise of the best"
    for place in set(places.values()) - {None}:
        values[place] += f" ({', '.join(mark for mark, at in places.items() if at == place)})"
    return Answer(
        title="Validation curve",
        headline=f"{headline}.",
        tables=[_errors(summary, name, values)],
        remarks=_floor(summary),
    )


def surface(summary: Summary) -> Answer:
    name, label = parameter(summary), summary["scale"]["label"]
    by_size = zip(
        summary["sizes"], summary["best_places"], summary["validation"]["value"], strict=True
    )
    rows = [
        (amount(size), setting(summary["param_range"][best]), number(errors[best]))
        for size, best, errors in by_size
    ]
    (fewest, first, _), (most, last, error) = rows[0], rows[-1]
    ends = f"{first} with {fewest} rows and " * (first != last) + f"{last} with {most} rows"
    return Answer(
        title=f"Error by rows and {name}",
        headline=f"The best {name} is {ends}, where the {label} is {error}.",
        tables=[Table(("Rows", f"Best {name}", f"Validation {label}"), rows)],
        remarks=_floor(summary),
    )


def forecast(summary: Summary) -> Answer:
    return Answer(
        title="Forecast",
        headline=(
            f"With {amount(summary['sizes'][-1])} rows, the {summary['label']} is about "
            f"{number(summary['ahead']['value'][0])} and the curve {SHAPES[summary['shape']]}."
        ),
        tables=[_steps(summary)],
        remarks=[Remark("Answer", text, "do") for text in summary.get("answers", ())]
        + _horizon(summary),
    )


def _errors(curve: Summary, axis: str, names: Sequence[str]) -> Table:
    label, band = curve["scale"]["label"], curve["validation"]
    points = zip(
        names, curve["train"]["value"], band["value"], band["low"], band["high"], strict=True
    )
    rows = [
        (
            name,
            number(train),
            number(error),
            "" if error is None else interval({"low": low, "high": high}),
        )
        for name, train, error, low, high in points
    ]
    return Table((axis, f"Training {label}", f"Validation {label}", "80% of folds"), rows)


def _steps(ahead: Summary) -> Table:
    last = amount(ahead["sizes"][-1])
    header = "Forecast at", f"{ahead['label']} (90% interval)", f"Gain over {last} rows"
    rows = [
        (f"{amount(step['rows'])} rows", with_interval(step["error"]), with_interval(step["gain"]))
        for step in ahead["steps"]
    ]
    now = {end: ahead["ahead"][end][0] for end in ("value", "low", "high")}
    return Table(header, [(f"{last} rows, smoothed", with_interval(now), ""), *rows])


def _horizon(ahead: Summary) -> list[Remark]:
    return [
        Remark(
            "Horizon", f"The forecast is validated up to {amount(ahead['validated_rows'])} rows."
        )
    ]


def _floor(curve: Summary) -> list[Remark]:
    if curve["floor"] is None:
        return []
    return [Remark("Floor", f"No model can beat the intrinsic error of {number(curve['floor'])}.")]
