"""The answers of the curves. A headline is also its figure's reading."""

from collections.abc import Sequence
from dataclasses import replace

from fitdoctor.report.formats import Summary, Units, amount, parameter, setting
from fitdoctor.report.wording import context, forecast
from fitdoctor.report.wording.answer import Answer, Remark, Section, Table


def learning(summary: Summary) -> Answer:
    units, ahead = Units.of(summary["scale"]), summary["forecast"]
    errors = summary["validation"]["value"]
    last = max((at for at, error in enumerate(errors) if error is not None), default=-1)
    headline = (
        f"With {amount(summary['sizes'][last])} training rows, the {units.name} is "
        f"{units.figure(errors[last])} on new rows"
    )
    if (train := summary["train"]["value"][last]) is not None:
        headline += f" and {units.figure(train)} on the rows trained on"
    headline += f"; {forecast.shape(ahead)}." if ahead else "."
    measured = _errors(summary, "Rows", [amount(size) for size in summary["sizes"]])
    answer = _curve(summary, "Learning curve", headline, measured)
    if not ahead:
        return answer
    return replace(
        answer,
        tables=[forecast.steps(ahead, units)],
        remarks=[*answer.remarks, forecast.horizon(ahead)],
        sections=[Section("What was measured", [measured])],
    )


def validation(summary: Summary) -> Answer:
    name, errors = parameter(summary), summary["validation"]["value"]
    values = [setting(value) for value in summary["param_range"]]
    places = {**summary["places"], "now": summary["current"]}
    best, simplest, now = places["best"], places["simplest"], places["now"]
    units = Units.of(summary["scale"])
    headline = f"The {units.name} is best at {name} = {values[best]} ({units.figure(errors[best])})"
    if now is not None:
        headline += (
            ", as it is set now"
            if now == best
            else f", against {units.figure(errors[now])} at {values[now]}, its value now"
        )
    if simplest != best:
        headline += f"; {values[simplest]} is simpler and within noise of the best"
    for place in set(places.values()) - {None}:
        values[place] += f" ({', '.join(mark for mark, at in places.items() if at == place)})"
    return _curve(summary, "Validation curve", f"{headline}.", _errors(summary, name, values))


def surface(summary: Summary) -> Answer:
    name, units = parameter(summary), Units.of(summary["scale"])
    by_size = zip(
        summary["sizes"], summary["best_places"], summary["validation"]["value"], strict=True
    )
    rows = [
        (amount(size), setting(summary["param_range"][best]), units.figure(errors[best]))
        for size, best, errors in by_size
    ]
    (fewest, first, _), (most, last, error) = rows[0], rows[-1]
    ends = f"{first} with {fewest} rows and " * (first != last) + f"{last} with {most} rows"
    headline = f"The best {name} is {ends}, where the {units.name} is {error}."
    table = Table(("Rows", f"Best {name}", f"Validation {units.name}"), rows)
    return _curve(summary, f"Learning curves by {name}", headline, table)


def _curve(curve: Summary, title: str, headline: str, table: Table) -> Answer:
    units, floor = Units.of(curve["scale"]), curve["floor"]
    limit = f"The noise lets no model beat {units.figure(floor)}."
    return Answer(
        title=title,
        headline=headline,
        gloss=context.metric(units),
        tables=[table],
        remarks=[*context.own_loss(curve), *[Remark("Limit", limit)] * (floor is not None)],
    )


def _errors(curve: Summary, axis: str, names: Sequence[str]) -> Table:
    units, band = Units.of(curve["scale"]), curve["validation"]
    points = zip(
        names, curve["train"]["value"], band["value"], band["low"], band["high"], strict=True
    )
    rows = [
        (
            name,
            units.figure(train),
            units.figure(error),
            "" if error is None else units.interval({"low": low, "high": high}),
        )
        for name, train, error, low, high in points
    ]
    return Table((axis, f"Training {units.name}", f"Validation {units.name}", "80% of folds"), rows)
