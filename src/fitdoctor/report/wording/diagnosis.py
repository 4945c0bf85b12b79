"""The first screen of a diagnosis. Each quantity appears on it once."""

from dataclasses import replace
from math import isfinite

from fitdoctor.report.formats import Summary, Units, interval, number, real, with_interval
from fitdoctor.report.wording import context, errormap, remedies
from fitdoctor.report.wording.answer import Answer, Bar, Remark, Section, Table

VERDICTS = {
    "high_bias": ("High bias", "the model is too rigid, and misses a pattern that the data holds"),
    "high_variance": (
        "High variance",
        "the model learns accidents of its training rows, which new rows do not repeat",
    ),
    "both": ("Bias and variance", "the model misses a real pattern, and also learns accidents"),
    "at_floor": ("At the floor", "most of the error is noise, which no model can predict"),
    "no_signal": ("No signal", "as far as can be seen, the columns say nothing about the target"),
    "inconclusive": ("Inconclusive", "the evidence fits more than one cause of the error"),
}


def answer(summary: Summary) -> Answer:
    if not (without := summary.get("without_leaks")):
        return _answer(summary, states_now=True)
    caution = (
        "A leak is something that will not be known when predicting. All that follows is the "
        "answer without it. If it will be known, `keep` overrules."
    )
    return replace(
        _answer(without | {"origin": summary["origin"]}, states_now=False),
        alerts=[summary["headline"]],
        cautions=[context.spoken(caution, summary)],
    )


def _answer(summary: Summary, *, states_now: bool) -> Answer:
    units, treatment = Units.of(summary["scale"]), remedies.treatment(summary)
    verdict, gloss = VERDICTS[summary["verdict"]]
    found = summary.get("error_map")
    return Answer(
        title="Diagnosis",
        alerts=_stored_contradiction(summary),
        verdict=verdict,
        headline=summary.get("reading") or summary["headline"],
        gloss=f"{gloss}.",
        outcome=_outcome(summary, treatment, units, states_now),
        steps=_steps(treatment) if treatment else (),
        code=_one_line(treatment["code"]) if treatment else "",
        where_code_is=_where_code_is(summary) if treatment else "",
        remarks=[
            *_certainty(treatment),
            *_rows(summary, treatment),
            *remedies.beside(summary),
            _test(summary, units),
            *_naive(summary, units),
            *context.own_loss(summary),
        ],
        bars=_bars(summary, treatment, units),
        bars_label=f"{context.capital(units.name)}: {units.better}",
        sections=[
            *remedies.sections(summary, units),
            *(errormap.sections(found, summary) if found else ()),
            _method(summary, units),
        ],
    )


def _outcome(summary: Summary, treatment: Summary | None, units: Units, states_now: bool) -> str:
    subject, error = f"The {units.name}", real(summary["error"]["value"])
    if units.gloss:
        is_noun = units.gloss.startswith("the ")
        plain, term = (units.gloss, units.name) if is_noun else (f"the {units.name}", units.gloss)
        subject = f"{context.capital(plain)} ({term})"
    if treatment is None:
        now = f"{subject} is {units.figure(error)}. " * states_now
        was_cut = (summary.get("run") or {}).get("skipped")
        found = "has shown a gain yet" if was_cut else "is likely to help"
        return f"{now}No change to the model {found}."
    now, then = units.pair(error, error - real(treatment["gain"]["value"]))
    verb = "probably " * (real(treatment["gain"]["low"]) <= 0) + (
        "rises" if units.perfect else "falls"
    )
    return f"{subject} {verb} {f'from {now} ' * states_now}to {then} if you do this:"


def _steps(treatment: Summary) -> list[str]:
    """The gain of a lone step is the whole, which has been said."""
    steps = treatment["steps"]

    def gain(step: Summary) -> str:
        value = real(step["gain"]["value"])
        return f" (gains {number(value)})" if value > 0 else " (no gain by itself)"

    return [step["words"] + gain(step) * (len(steps) > 1) + "." for step in steps]


def _one_line(code: str) -> str:
    lines = list(filter(None, code.splitlines()))
    statements = [line for line in lines if not line.startswith(("import ", "from "))]
    return "\n".join(lines) if len(statements) == 1 else ""


def _where_code_is(summary: Summary) -> str:
    if context.is_from_command(summary):
        return "--script FILE.py writes the code."
    return "The code is in `script`." if summary["origin"]["script"] else "The report has the code."


def _certainty(treatment: Summary | None) -> list[Remark]:
    if treatment is None:
        return []
    gain = treatment["gain"]
    said = f"The gain is likely to be from {interval(gain)} (a 90% interval)."
    if real(gain["low"]) <= 0:
        said += " It may be none, but trying is free."
    return [Remark("Range", said), *[Remark("Cost", treatment["cost"])] * bool(treatment["cost"])]


def _rows(summary: Summary, treatment: Summary | None) -> list[Remark]:
    """Whether to collect more, and which."""
    if (remedy := remedies.more_rows(summary)) is None:
        return []
    advice, gain = remedy["advice"], with_interval(remedy["gain"])
    words = remedy["words"].removesuffix(" for the improved model").removesuffix(" for this model")
    further = "a further " * bool(treatment and remedy["code"])
    untreated = " for the unchanged model" * bool(treatment and not remedy["code"])
    said = {
        "do": f"Yes. {words}, to gain {further}{gain}{untreated}.",
        "maybe": f"Perhaps. {words}, and you might gain {further}{gain}{untreated}.",
    }.get(
        advice, f"No. They would gain little or nothing{' after this' * bool(further)}{untreated}."
    )
    segments = (summary.get("error_map") or {}).get("segments", ())
    if scarce := [one["words"] for one in segments if one["cause"] == "few_rows"]:
        said += f" Those that help most are rows where {scarce[0]}."
    return [Remark("More rows?", said, advice if advice in remedies.WORTH_TRYING else "plain")]


def _test(summary: Summary, units: Units) -> Remark:
    if (test := summary["test"]) is None:
        return Remark("Test", "Not measured: the run ended before the test.")
    model = "the changed model" if remedies.is_tested(summary) else "the model"
    rows = f"{summary['data']['test_rows']:,} rows"
    said = f"On {rows} kept aside, {model} scores {units.with_interval(test)}."
    if gain := summary["test_gain"]:
        said += " The gain holds." * (real(gain["low"]) > 0)
        is_open = real(gain["low"]) <= 0 <= real(gain["high"])
        said += " They neither show a gain nor rule one out." * is_open
    return Remark("Test", said)


def _naive(summary: Summary, units: Units) -> list[Remark]:
    if not real(summary["baseline"]) < real(summary["error"]["low"]):
        return []
    guess = context.capital(summary["baseline_words"])
    said = f"{guess} beats the model as it is now, with {units.figure(summary['baseline'])}."
    return [Remark("Baseline", said, "maybe")]


def _bars(summary: Summary, treatment: Summary | None, units: Units) -> list[Bar]:
    error, rows = real(summary["error"]["value"]), remedies.more_rows(summary)
    errors = [
        (context.capital(summary["baseline_words"]), real(summary["baseline"]), "plain"),
        ("Your model now", error, "note"),
    ]
    if treatment:
        error -= real(treatment["gain"]["value"])
        errors.append(("If you do this", error, "do"))
    if rows and rows["advice"] in remedies.WORTH_TRYING and bool(rows["code"]) == bool(treatment):
        label = "And with more rows" if treatment else "With more rows"
        errors.append((label, error - real(rows["gain"]["value"]), rows["advice"]))
    return [Bar(label, units.quoted(one), tone) for label, one, tone in errors if isfinite(one)]


def _stored_contradiction(summary: Summary) -> list[str]:
    """An earlier release stored no finding for it."""
    gain, kinds = summary["test_gain"], [one["kind"] for one in summary["findings"]]
    is_untold = gain and real(gain["high"]) < 0 and "test_contradicts" not in kinds
    return ["The test rows contradict the advice. Check it on new rows."] * bool(is_untold)


def _method(summary: Summary, units: Units) -> Section:
    test, gain, curve = summary["test"], summary["test_gain"], summary["learning_curve"]
    guess = context.capital(summary["baseline_words"])
    rows = [
        (guess, units.figure(summary["baseline"]), ""),
        _row("Your model, carried over to all the rows", summary["error"], units),
        (
            f"Your model on the folds, which train on {curve['sizes'][-1]:,} rows"
            + _familiar(summary["familiar"]),
            units.figure(curve["validation"]["value"][-1]),
            "",
        ),
    ]
    remarks = []
    if test:
        tested = "The changed model" if remedies.is_tested(summary) else "Your model"
        rows.append(
            _row(f"{tested} on the test rows{_familiar(summary['test_familiar'])}", test, units)
        )
    if test and gain:
        given = units.figure(real(test["value"]) + real(gain["value"]))
        rows.append(("Your model on the test rows", given, ""))
        remarks.append(Remark("Test gain", f"{with_interval(gain)}."))
    if optimism := summary["optimism"]:
        gloss = "how much worse the tested model did on the test rows than in validation"
        remarks.append(Remark("Optimism", f"{with_interval(optimism)}: {gloss}."))
    table = Table(("Model", context.capital(units.name), "90% interval"), rows)
    return Section("How it was measured", [table], remarks, on_page_only=True)


def _row(name: str, error: Summary, units: Units) -> tuple[str, str, str]:
    return name, units.figure(error["value"]), units.interval(error)


def _familiar(scores: Summary) -> str:
    listed = ", ".join(f"{name} {number(value)}" for name, value in scores.items())
    return f" ({listed})" * bool(listed)
