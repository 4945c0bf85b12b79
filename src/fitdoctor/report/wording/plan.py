"""The answer of a budget plan."""

from itertools import groupby

from fitdoctor.phrases import listing
from fitdoctor.report.formats import Summary, amount, interval, number
from fitdoctor.report.wording.answer import Answer, Fact, Remark, Table

MOST_OPTIONS = 6
NAIVE = {"all_features": "All features", "cheapest": "Cheapest only"}
MARKS = {
    "tied": "Cannot be told apart from the best design.",
    "far": "More rows than the forecast was validated for.",
}


def answer(summary: Summary) -> Answer:
    best, target = summary["best"], summary["data"]["target"]
    others = [design for design in summary["options"] if not _same(design, best)][:MOST_OPTIONS]
    naive = {name: summary[key] for key, name in NAIVE.items() if summary[key]}
    groups = {
        "Best design": [(_name(best, is_best=True), best)] if best else [],
        "Runners-up" if best else "Nearest designs": [(_name(one), one) for one in others],
        "Naive designs": [
            (f"{name}{_marks(one, _same(one, best))}", one) for name, one in naive.items()
        ],
    }
    columns = "Rows", "Cost", summary["scale"]["label"], "90% interval"
    tables = [
        Table(
            (title, *columns),
            [_row(*pair) for pair in pairs],
            "do" if title == "Best design" else "plain",
        )
        for title, pairs in groups.items()
        if pairs
    ]
    names = " ".join(row[0] for table in tables for row in table.rows)
    return Answer(
        title=f"Budget plan for {target}" if target else "Budget plan",
        headline=summary["headline"],
        facts=_facts(summary),
        tables=tables,
        remarks=[Remark(f"({mark})", text) for mark, text in MARKS.items() if f"({mark})" in names],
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
    return "; ".join(f"{verb} {listing(names, 2)}" for verb, names in verbs.items() if names)


def purchase(design: Summary, most: int = 6) -> str:
    return listing(design["bought"], most) or "Free columns only"


def _same(design: Summary, other: Summary | None) -> bool:
    return other is not None and all(design[key] == other[key] for key in ("features", "rows"))


def _name(design: Summary, *, is_best: bool = False) -> str:
    # The best design is a shopping list, so it is given in full.
    bought = purchase(design, len(design["bought"])) if is_best else purchase(design)
    return bought + _marks(design, is_best)


def _marks(design: Summary, is_best: bool) -> str:
    return "".join(
        f" ({mark})" for mark in MARKS if design[mark] and not (is_best and mark == "tied")
    )


def _row(name: str, design: Summary) -> tuple[str, ...]:
    error = design["error"]
    return (
        name,
        amount(design["rows"]),
        amount(design["cost"]),
        number(error["value"]),
        interval(error),
    )


def _facts(summary: Summary) -> list[Fact]:
    label, best = summary["scale"]["label"], summary["best"]
    case = ["To top up the rows in hand." if summary["top_up"] else "For a new collection."]
    facts = []
    if summary["budget"] is not None:
        facts.append(Fact("Budget", amount(summary["budget"]), case))
    if summary["target_error"] is not None:
        target = f"{label} {number(summary['target_error'])}"
        facts.append(Fact("Target", target, [] if facts else case))
    if best:
        expected = f"{label} {number(best['error']['value'])}"
        facts.append(Fact("Expect", expected, [f"90% interval {interval(best['error'])}."]))
    return facts
