"""The answer of an error map, alone or inside a diagnosis."""

from fitdoctor.phrases import count
from fitdoctor.report.formats import Summary, number, percent
from fitdoctor.report.wording import context
from fitdoctor.report.wording.answer import Answer, Remark, Section, Table

EVEN = "The error is spread evenly: no simple rule marks rows on which the model is clearly worse."
MOST_SUSPECTS = 5


def answer(summary: Summary) -> Answer:
    segments, tables = summary["segments"], _suspects_table(summary, summary)
    loss = summary["loss"]
    worst = segments and f"The error is concentrated where {segments[0]['words']}."
    return Answer(
        title="Error map",
        headline=worst or EVEN,
        gloss=f"Each row was predicted by a model that had not seen it, and judged by the {loss}.",
        steps=[_segment(one) for one in segments],
        remarks=[_suspects(summary, summary), *context.own_loss(summary)],
        sections=[Section("Suspect rows", tables)] * bool(tables),
    )


def sections(found: Summary, summary: Summary) -> list[Section]:
    """Of the map that was `found` in a diagnosis. A terminal gets only the worst segment."""
    segments = [
        Remark(f"Segment {at}", _segment(one), "maybe")
        for at, one in enumerate(found["segments"], start=1)
    ]
    suspects = [_suspects(found, summary)] * bool(found["suspects"]["rows"])
    rest = segments[1:] if segments else [Remark("Segments", EVEN)]
    return [
        Section("Where the error lives", (), segments[:1]),
        Section("", (), rest, on_page_only=True),
        Section("", (), suspects),
        Section("", _suspects_table(found, summary), on_page_only=True),
    ]


def _segment(segment: Summary) -> str:
    rows, error = percent(segment["share_of_rows"]), percent(segment["share_of_error"])
    return (
        f"Where {segment['words']}: {rows} of the rows, {error} of the error. {segment['remedy']}"
    )


def _suspects(found: Summary, summary: Summary) -> Remark:
    suspects = found["suspects"]
    if not (named := len(suspects["rows"])):
        return Remark("Suspects", "No row's target is likelier wrong than right.")
    where = "--suspects FILE.csv" if context.is_from_command(summary) else "`suspects_frame()`"
    return Remark(
        "Suspects",
        f"The target is likelier wrong than right in {count(named, 'row')}, which {where} lists. "
        f"In all, about {max(suspects['wrong_in_all'], named):,.0f} of {suspects['checked']:,} "
        "may be wrong.",
        "maybe",
    )


def _suspects_table(found: Summary, summary: Summary) -> list[Table]:
    suspects, noun = found["suspects"], "Line" if summary["origin"]["file"] else "Row"
    columns = (
        suspects[name][:MOST_SUSPECTS] for name in ("labels", "targets", "expected", "chances")
    )
    rows = [
        (f"{noun} {label}", _value(target), _value(expected), percent(chance))
        for label, target, expected, chance in zip(*columns, strict=True)
    ]
    return [Table(("Likeliest suspects", "Target", "Expected", "Chance wrong"), rows)] * bool(rows)


def _value(value: object) -> str:
    return number(value) if isinstance(value, float) or value is None else str(value)
