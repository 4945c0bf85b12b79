"""The answers about bias, variance and noise, and about fitted curves."""

from fitdoctor.report.formats import (
    Summary,
    amount,
    interval,
    number,
    parameter,
    real,
    setting,
    share,
)
from fitdoctor.report.wording.answer import Answer, Remark, Table

PARTS = {"bias": "Squared bias", "variance": "Variance", "noise": "Noise", "total": "Total"}
CAUSES = {
    "bias": "bias (a pattern that the model misses)",
    "variance": "variance (its dependence on the sample)",
    "noise": "noise",
}
GLOSS = (
    "Bias is a pattern that the model misses, and variance its dependence on the sample. Noise is "
    "what no model can predict."
)


def decomposition(summary: Summary) -> Answer:
    shares = {part: share(summary[part]["value"], summary["total"]["value"]) for part in PARTS}
    rows = [
        (name, _size(summary[part]), shares[part], interval(summary[part]))
        for part, name in PARTS.items()
    ]
    bias, variance, noise = (f"{shares[part]} {cause}" for part, cause in CAUSES.items())
    split = (
        f"{bias}, {variance} and {noise}" if shares["total"] else number(summary["total"]["value"])
    )
    return Answer(
        title="Bias, variance and noise",
        headline=f"With {amount(summary['rows'])} rows, the {summary['loss']} is {split}.",
        tables=[
            Table(("Part", summary["loss"], "Share", "90% interval"), rows),
            *(fan(summary["fan"]).tables if summary["fan"] else ()),
        ],
        remarks=_note(summary),
    )


def tradeoff(summary: Summary) -> Answer:
    name, at = parameter(summary), summary["best_place"]
    best = summary["decompositions"][at]
    pairs = zip(summary["param_range"], summary["decompositions"], strict=True)
    rows = [
        (
            setting(value) + " (best)" * (place == at),
            *(_size(parts[part]) for part in PARTS),
        )
        for place, (value, parts) in enumerate(pairs)
    ]
    return Answer(
        title="Bias against variance",
        headline=(
            f"Bias and variance balance best at {name} = {setting(summary['best'])}, where the "
            f"{best['loss']} is {number(best['total']['value'])}."
        ),
        gloss=GLOSS,
        tables=[Table((name, *PARTS.values()), rows)],
        remarks=_note(best),
    )


def fan(summary: Summary) -> Answer:
    refits, slope = len(summary["fits"][0]), summary["slope"]
    headline = f"Each line is the model's prediction along {summary['feature']}"
    if refits > 1:
        headline += f", from one of {refits} refits; the wider they fan out, the more variance"
    slopes = zip(summary["titles"], slope["mean"], slope["sd"], strict=True)
    rows = [(title, number(mean), number(sd)) for title, mean, sd in slopes]
    shown = 3 if refits > 1 else 2  # one fit has no spread
    header = ("Fit", "Mean slope", "Standard deviation")[:shown]
    return Answer(
        title="Fitted curves",
        headline=f"{headline}.",
        tables=[Table(header, [row[:shown] for row in rows])],
    )


def _size(part: Summary) -> str:
    """An estimate that was clipped at zero is only too small to measure."""
    is_clipped = part["value"] == 0 < real(part["high"])
    return f"< {number(part['high'])}" if is_clipped else number(part["value"])


def _note(parts: Summary) -> list[Remark]:
    return [Remark("Note", parts["note"])] if parts["note"] else []
