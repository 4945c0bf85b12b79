"""Which of a diagnosis's remedies is said where, and the words for all but the treatment."""

from fitdoctor.report.formats import Summary, Units, interval, number, real, share, with_interval
from fitdoctor.report.wording.answer import Remark, Section, Table

WORTH_TRYING = ("do", "maybe")
WORTH_SAVING = 1.0  # seconds of fitting
KINDS = {
    "more_rows": "more rows",
    "fewer_rows": "fewer rows",
    "more_features": "derived columns",
    "fewer_features": "fewer columns",
    "more_complex": "a more complex setting",
    "simpler": "a simpler setting",
    "more_regularization": "more regularisation",
    "less_regularization": "less regularisation",
    "other_model": "another model",
    "tuning": "retuning",
    "other_loss": "another loss",
    "target_scale": "another scale for the target",
    "differencing": "predicting the change",
    "scaling": "scaled columns",
    "rebalancing": "rebalanced classes",
    "cleaning": "cleaning",
}


def treatment(summary: Summary) -> Summary | None:
    """In a result of an earlier release, it is the one remedy that was tested."""
    if found := summary.get("treatment"):
        return dict(found)
    tested = (one for one in summary["remedies"] if one["words"] == summary["chosen"])
    return next((one | {"steps": [one], "cost": ""} for one in tested), None)


def is_tested(summary: Summary) -> bool:
    return treatment(summary) is not None


def more_rows(summary: Summary) -> Summary | None:
    """For the treated model if there is one; that remedy has code."""
    found = [one for one in summary["remedies"] if one["kind"] == "more_rows"]
    return max(found, key=lambda one: bool(one["code"]) == is_tested(summary), default=None)


def beside(summary: Summary) -> list[Remark]:
    """What is advised that no change of the model replaces: other columns, or other rows."""
    said = []
    for remedy in filter(_is_beside, summary["remedies"]):
        if remedy["basis"] == "inferred":
            effect = "."
        elif _saves_time(remedy):
            effect = f" (saves {number(remedy['seconds_saved'])} s a fit)."
        else:
            effect = f": alone, that gains {with_interval(remedy['gain'])}."
        label = "Fewer rows" if remedy["kind"] == "fewer_rows" else "Columns"
        said.append(Remark(label, remedy["words"] + effect, remedy["advice"]))
    return said


def _is_beside(remedy: Summary) -> bool:
    if remedy["kind"] == "fewer_rows":
        gains = remedy["advice"] == "do" and real(remedy["gain"]["low"]) > 0
        return gains or _saves_time(remedy)
    return remedy["basis"] == "inferred" or bool(
        remedy.get("widening") and remedy["advice"] == "do"
    )


def _saves_time(remedy: Summary) -> bool:
    return real(remedy["seconds_saved"]) >= WORTH_SAVING


def others(summary: Summary, *advice: str) -> list[Summary]:
    """Without the treatment's own steps, which alone would show a second, different gain."""
    steps = (treatment(summary) or {"steps": []})["steps"]
    said = {summary["chosen"], *(step["words"] for step in steps)}
    kinds = {step["kind"] for step in steps}
    return [
        one
        for one in summary["remedies"]
        if one["advice"] in advice
        and one["words"] not in said
        and one is not more_rows(summary)
        and not _is_beside(one)
        and not (one["kind"] == "fewer_rows" and one["advice"] == "do")  # it saves too little
        and not (one["advice"] == "no" and one["kind"] in (*kinds, "more_rows"))
    ]


def own_treatment(summary: Summary) -> Summary | None:
    own = summary.get("own_treatment")
    return own if own and _words(own) != _words(summary["treatment"]) else None


def _words(treatment: Summary) -> list[str]:
    return [step["words"] for step in treatment["steps"]]


def alternatives(summary: Summary) -> list[Summary]:
    """The best that keeps the user's model comes first, as one remedy."""
    found = others(summary, *WORTH_TRYING)
    if (own := own_treatment(summary)) is None:
        return found
    steps = _words(own)
    words = "; ".join(step[0].lower() + step[1:] for step in steps)
    whole = own | {"words": f"To keep your own model: {words}", "advice": "do", "rows": None}
    return [whole, *(one for one in found if [one["words"]] != steps)]


def sections(summary: Summary, units: Units) -> list[Section]:
    title = "Instead, one of these" if is_tested(summary) else "Might help"
    hopeful, useless = alternatives(summary), others(summary, "no")
    briefly = ", ".join(_briefly(remedy, summary) for remedy in useless)
    tables = [_gains(title, hopeful, units)] * bool(hopeful)
    remarks = [Remark("Not worth it", f"{briefly}.", "no")] * bool(useless)
    return [Section("What else was tried", tables, remarks)] * bool(tables or remarks)


def _gains(title: str, remedies: list[Summary], units: Units) -> Table:
    rows = [(one["words"], number(one["gain"]["value"]), interval(one["gain"])) for one in remedies]
    return Table((title, f"Gain in {units.name}", "90% interval"), rows, "maybe")


def _briefly(remedy: Summary, summary: Summary) -> str:
    name, gain = remedy.get("brief") or KINDS[remedy["kind"]], real(remedy["gain"]["value"])
    if not (size := share(abs(gain), summary["error"]["value"])):
        return name
    effect = "no change" if size == "0%" else f"{size} {'less' if gain > 0 else 'more'} error"
    return f"{name} ({effect})"


def recipes(summary: Summary) -> list[tuple[str, str]]:
    """The words and the code of each change that the page's script does not make."""
    if summary["kind"] != "diagnosis":
        return []
    found = summary.get("without_leaks") or summary
    listed = [*filter(_is_beside, found["remedies"]), *alternatives(found)]
    if not summary["origin"]["script"] and (first := treatment(found)):  # an earlier release's
        listed.insert(0, first | {"words": found["chosen"], "rows": None})
    return [
        (one["words"], "\n".join(filter(None, (one["code"], one.get("widening")))))
        for one in listed
        if one["code"] and one["rows"] is None
    ]
