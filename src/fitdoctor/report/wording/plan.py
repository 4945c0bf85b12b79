"""The answer of a budget plan."""

from itertools import groupby

from fitdoctor.phrases import listing
from fitdoctor.report.formats import Summary, Units, amount
from fitdoctor.report.wording import context
from fitdoctor.report.wording.answer import Answer, Remark, Section, Table

MOST_OPTIONS = 6
NAIVE = {"all_features": "All features", "cheapest": "Cheapest only"}
MARKS = {
    "tied": "Cannot be told apart from the best design.",
    "far": "More rows than the forecast was validated for.",
}


def answer(summary: Summary) -> Answer:
    best, units = summary["best"], Units.of(summary["scale"])
    others = [design for design in summary["options"] if not _same(design, best)][:MOST_OPTIONS]
    naive = {name: summary[key] for key, name in NAIVE.items() if summary[key]}
    groups = {
        "Runners-up" if best else "Nearest designs": [
            (purchase(one) + _marks(one), one) for one in others
        ],
        "Naive designs": [
            (name + (" (the best design)" if _same(one, best) else _marks(one)), one)
            for name, one in naive.items()
        ],
    }
    columns = "Rows", "Cost", units.name, "90% interval"
    tables = [
        Table((title, *columns), [_row(*pair, units) for pair in pairs])
        for title, pairs in groups.items()
        if pairs
    ]
    names = " ".join(row[0] for table in tables for row in table.rows)
    marks = [Remark(f"({mark})", text) for mark, text in MARKS.items() if f"({mark})" in names]
    expected = best and (
        f"Expect {units.name} {units.figure(best['error']['value'])} "
        f"(90% interval {units.interval(best['error'])})."
    )
    return Answer(
        title="Budget plan",
        headline=summary["headline"],
        gloss=context.metric(units),
        outcome=expected or "",
        remarks=[*_asked(summary, units), *context.own_loss(summary)],
        sections=[Section("Other designs", tables, marks)] * bool(tables),
    )


def changes(summary: Summary) -> list[Summary]:
    """The steps of the frontier at which another set of features becomes the best."""
    runs = groupby(summary["frontier"], key=lambda step: step["design"]["features"])
    return [next(steps) for _, steps in runs]


def reading(summary: Summary) -> str:
    if len(changes(summary)) < 2:
        return "The same columns are the best at every budget shown; more money buys more rows."
    return "The best columns depend on the budget: each number marks where another set takes over."


def switch(before: Summary, design: Summary) -> str:
    """What a design buys that the one before did not, and the reverse."""
    added = [name for name in design["bought"] if name not in before["bought"]]
    dropped = [name for name in before["bought"] if name not in design["bought"]]
    verbs = {"add": added, "drop": dropped}
    return "; ".join(f"{verb} {listing(names)}" for verb, names in verbs.items() if names)


def purchase(design: Summary, most: int = 6) -> str:
    return listing(design["bought"], most) or "Free columns only"


def _same(design: Summary, other: Summary | None) -> bool:
    return other is not None and all(design[key] == other[key] for key in ("features", "rows"))


def _marks(design: Summary) -> str:
    return "".join(f" ({mark})" for mark in MARKS if design[mark])


def _row(name: str, design: Summary, units: Units) -> tuple[str, ...]:
    error = design["error"]
    figures = amount(design["rows"]), amount(design["cost"]), units.figure(error["value"])
    return name, *figures, units.interval(error)


def _asked(summary: Summary, units: Units) -> list[Remark]:
    case = "to top up the rows in hand" if summary["top_up"] else "for a new collection"
    budget, target, asked = summary["budget"], summary["target_error"], []
    if budget is not None:
        asked.append(Remark("Budget", f"{amount(budget)}, {case}."))
    if target is not None:
        asked.append(Remark("Target", f"{units.name} {units.figure(target)}, {case}."))
    return asked
