"""The answer of a forecast, which leads with any questions that it was asked."""

from math import inf

from fitdoctor.report.formats import Summary, Units, amount, real, with_interval
from fitdoctor.report.wording import context
from fitdoctor.report.wording.answer import Answer, Remark, Table

SHAPES = {
    "falling": "is still improving",
    "flat": "has levelled off",
    "rising": "is getting worse",
    "peaked": "has passed through its worst",
}


def answer(summary: Summary) -> Answer:
    units, goal = Units.of_result(summary), summary["goal"]
    now = (
        f"With {amount(summary['sizes'][-1])} rows, the {units.name} is about "
        f"{units.figure(summary['ahead']['value'][0])}, and {shape(summary)}."
    )
    answers = [_way_to(summary, units)] if goal else []
    answers += [
        f"With {amount(one['rows'])} rows, expect {units.name} {units.with_interval(one['error'])}."
        for one in summary["at_asked"]
    ]
    is_far = any(one["far"] for one in filter(None, (goal, *summary["at_asked"])))
    far = Remark(
        "Caution",
        f"This forecast is validated up to {amount(summary['validated_rows'])} rows; beyond, it "
        "is a rough guide. Measure the curve at larger sizes.",
        "maybe",
    )
    # An earlier release stored only its sentences.
    stored = [Remark("Answer", text, "do") for text in summary["answers"] if not answers]
    return Answer(
        title="Forecast",
        headline=" ".join(answers) or now,
        gloss=now * bool(answers),
        tables=[steps(summary, units)],
        remarks=[*stored, far if is_far else horizon(summary)],
    )


def shape(ahead: Summary) -> str:
    return f"it {SHAPES[ahead['shape']]}"


def steps(ahead: Summary, units: Units) -> Table:
    last = amount(ahead["sizes"][-1])
    header = "Forecast at", f"{units.name} (90% interval)", f"Gain over {last} rows"
    rows = [
        (
            f"{amount(one['rows'])} rows",
            units.with_interval(one["error"]),
            with_interval(one["gain"]),
        )
        for one in ahead["steps"]
    ]
    return Table(header, rows)


def horizon(ahead: Summary) -> Remark:
    return Remark(
        "Horizon", f"The forecast is validated up to {amount(ahead['validated_rows'])} rows."
    )


def _way_to(summary: Summary, units: Units) -> str:
    goal, rows = summary["goal"], summary["goal"]["rows"]
    target = f"{units.name} {units.quoted(summary['target_error']):.6g}"
    if rows is None:
        probably = "probably " * goal["with_luck"]
        return f"The target, {target}, is {probably}not reachable with this model."
    if goal["from_start"]:
        hint = " If you meant a score, use --target-score." * context.is_from_command(summary)
        fewest = amount(summary["sizes"][0])
        return (
            f"The target, {target}, is reached even with {fewest} rows, the fewest measured.{hint}"
        )
    most = "perhaps never" if real(rows["high"]) == inf else f"{rows['high']:,.0f}"
    return (
        f"Reaching {target} takes about {rows['value']:,.0f} rows ({rows['low']:,.0f} to {most})."
    )
