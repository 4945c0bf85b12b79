"""The answer of a diagnosis."""

from fitdoctor.report.formats import Summary, amount, interval, number, real, share, with_interval
from fitdoctor.report.wording.answer import Answer, Fact, Remark, Table

VERDICTS = {
    "high_bias": "High bias",
    "high_variance": "High variance",
    "both": "Bias and variance",
    "at_floor": "At the floor",
    "no_signal": "No signal",
    "inconclusive": "Inconclusive",
}
ADVICE = {"do": "Do this", "maybe": "Might help", "no": "Not worth it", "note": "Consider"}
WORTH_TRYING = ("do", "maybe")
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


def answer(summary: Summary) -> Answer:
    target = summary["data"]["target"]
    return Answer(
        title=f"Diagnosis for {target}" if target else "Diagnosis",
        verdict=VERDICTS[summary["verdict"]],
        headline=summary["headline"],
        facts=[_error_now(summary), _test_error(summary)],
        tables=[table for advice in WORTH_TRYING if (table := _gains(summary, advice)).rows],
        remarks=_remarks(summary),
    )


def has_gain(remedy: Summary) -> bool:
    """An inferred remedy was neither tried nor forecast, so its gain is unknown."""
    return bool(remedy["basis"] != "inferred")


def recipes(summary: Summary) -> list[Summary]:
    """The remedies whose code is worth pasting. That of more rows repeats another remedy's."""
    return [
        remedy
        for remedy in summary.get("remedies", ())
        if remedy["advice"] in WORTH_TRYING and remedy["code"] and remedy["rows"] is None
    ]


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
    header = ADVICE[advice], f"{summary['scale']['label']} gain", "Of error", "90% interval"
    return Table(header, rows, advice)


def _remarks(summary: Summary) -> list[Remark]:
    remedies = summary["remedies"]
    remarks = [
        Remark(ADVICE["note"], _note(remedy), "note")
        for remedy in remedies
        if remedy["advice"] == "note"
    ]
    if useless := [_briefly(remedy, summary) for remedy in remedies if remedy["advice"] == "no"]:
        why = ". None surely beats a constant guess." * (summary["verdict"] == "no_signal")
        remarks.append(Remark(ADVICE["no"], ", ".join(useless) + why, "no"))
    return remarks


def _note(remedy: Summary) -> str:
    if not has_gain(remedy):
        return f"{remedy['words']} (gain unknown)."
    seconds = remedy["seconds_saved"]
    return str(remedy["words"]) + (f" (saves {number(seconds)} s a fit)." if seconds else ".")


def _briefly(remedy: Summary, summary: Summary) -> str:
    name = remedy.get("brief") or KINDS[remedy["kind"]]
    if remedy["kind"] == "more_rows" and remedy["code"]:
        name += " for the improved model"
    gain = real(remedy["gain"]["value"])
    size = share(abs(gain), summary["error"]["value"])
    if not has_gain(remedy) or not size:
        return name
    effect = "no change" if size == "0%" else f"{size} {'better' if gain > 0 else 'worse'}"
    return f"{name} ({effect})"


def _error_now(summary: Summary) -> Fact:
    better = ", which is better" * (real(summary["baseline"]) < real(summary["error"]["value"]))
    constant = f"A constant guess has {number(summary['baseline'])}{better}."
    curve = summary["learning_curve"]
    measured = _quoted(summary, curve["validation"]["value"][-1]) | summary["familiar"]
    familiar = _familiar(f"Measured with {amount(curve['sizes'][-1])} rows: ", measured)
    return _error("Error now", summary, summary["error"], [*familiar, constant])


def _test_error(summary: Summary) -> Fact:
    if summary["test"] is None:
        return Fact("Test error", "not measured", ["The run ended before the test."])
    score = _quoted(summary, summary["test"]["value"]) if summary["scale"]["perfect"] else {}
    details = _familiar("", score | summary["test_familiar"])
    details.append(f"Tested once: {summary['chosen']}.")
    if gain := summary["test_gain"]:
        before = f"The given model has {_given_on_test(summary)} there"
        details.append(f"{before}: a gain of {with_interval(gain)}.")
    if optimism := summary["optimism"]:
        details.append(f"Optimism (test less validation error): {with_interval(optimism)}.")
    return _error("Test error", summary, summary["test"], details)


def _quoted(summary: Summary, error: float | None) -> Summary:
    """The metric as people quote it: F1 itself, where the error is 1 - F1."""
    scale = summary["scale"]
    return {scale["familiar"]: scale["perfect"] - real(error) if scale["perfect"] else error}


def _given_on_test(summary: Summary) -> str:
    return number(real(summary["test"]["value"]) + real(summary["test_gain"]["value"]))


def _familiar(opening: str, scores: Summary) -> list[str]:
    line = opening + ", ".join(f"{name} {number(value)}" for name, value in scores.items())
    return [f"{line[0].upper()}{line[1:]}."] if scores else []


def _error(label: str, summary: Summary, error: Summary, details: list[str]) -> Fact:
    value = f"{summary['scale']['label']} {number(error['value'])}"
    return Fact(label, value, [f"90% interval {interval(error)}.", *details])
