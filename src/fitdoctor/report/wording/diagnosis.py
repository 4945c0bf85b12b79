"""The answer of a diagnosis."""

from fitdoctor.report.formats import Summary, interval, number, real, share, with_interval
from fitdoctor.report.wording.answer import Answer, Fact, Remark, Table

VERDICTS = {
    "high_bias": "High bias",
    "high_variance": "High variance",
    "both": "Bias and variance",
    "at_floor": "At the floor",
    "no_signal": "No signal",
    "inconclusive": "Inconclusive",
}
ADVICE = {"do": "Do this", "maybe": "Might help", "no": "Not worth it", "note": "Also"}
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
}


def answer(summary: Summary) -> Answer:
    target = summary["data"]["target"]
    return Answer(
        title=f"Diagnosis for {target}" if target else "Diagnosis",
        verdict=VERDICTS[summary["verdict"]],
        headline=summary["headline"],
        facts=[_error_now(summary), _test_error(summary)],
        tables=[table for advice in ("do", "maybe") if (table := _gains(summary, advice)).rows],
        remarks=_remarks(summary),
    )


def has_gain(remedy: Summary) -> bool:
    """An inferred remedy was neither tried nor forecast, so its gain is unknown."""
    return bool(remedy["basis"] != "inferred")


def _gains(summary: Summary, advice: str) -> Table:
    rows = [
        (
            remedy["words"],
            number(remedy["gain"]["value"]),
            share(remedy["gain"]["value"], summary["error"]["value"]),
            interval(remedy["gain"]),
        )
        if has_gain(remedy)
        else (remedy["words"], "unknown", "", "")
        for remedy in summary["remedies"]
        if remedy["advice"] == advice
    ]
    header = ADVICE[advice], f"{summary['scale']['label']} gain", "Share", "90% interval"
    return Table(header, rows, advice)


def _remarks(summary: Summary) -> list[Remark]:
    remedies = summary["remedies"]
    remarks = [
        Remark(ADVICE["note"], _note(remedy), "note")
        for remedy in remedies
        if remedy["advice"] == "note"
    ]
    if useless := [_briefly(remedy, summary) for remedy in remedies if remedy["advice"] == "no"]:
        remarks.append(Remark(ADVICE["no"], ", ".join(useless), "no"))
    return remarks


def _note(remedy: Summary) -> str:
    if not has_gain(remedy):
        return f"{remedy['words']} (gain unknown)."
    seconds = remedy["seconds_saved"]
    return f"{remedy['words']}" + (f" (saves {number(seconds)} s a fit)." if seconds else ".")


def _briefly(remedy: Summary, summary: Summary) -> str:
    name = KINDS[remedy["kind"]]
    if remedy["kind"] == "more_rows" and remedy["code"]:
        name += " for the improved model"
    gain = real(remedy["gain"]["value"])
    size = share(abs(gain), summary["error"]["value"])
    if not has_gain(remedy) or not size:
        return name
    effect = "no change" if size == "0%" else f"{size} {'better' if gain > 0 else 'worse'}"
    return f"{name} ({effect})"


def _error_now(summary: Summary) -> Fact:
    constant = f"A constant guess has {number(summary['baseline'])}."
    detail = f"{_beside(summary['error'], summary['familiar'])} {constant}"
    return Fact("Error now", _error(summary, summary["error"]), detail)


def _test_error(summary: Summary) -> Fact:
    test, optimism = summary["test"], summary["optimism"]
    if test is None:
        return Fact("Test error", "not measured", "The run ended before the test.")
    detail = f"{_beside(test, summary['test_familiar'])} Tested once: {summary['chosen']}."
    if optimism:
        detail += f" Optimism (test less validation error): {with_interval(optimism)}."
    return Fact("Test error", _error(summary, test), detail)


def _error(summary: Summary, estimate: Summary) -> str:
    return f"{summary['scale']['label']} {number(estimate['value'])}"


def _beside(estimate: Summary, familiar: Summary) -> str:
    others = "".join(f"; {name} {number(value)}" for name, value in familiar.items())
    return f"90% interval {interval(estimate)}{others}."
