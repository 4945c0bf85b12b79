"""Proposals and forecasts as ranked remedies."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.result import OPEN, Advice, Remedy
from fitdoctor.diagnosis.search import Patient, Proposal
from fitdoctor.diagnosis.second_opinions import second_opinion, vanishing_variance
from fitdoctor.diagnosis.trying import Tried
from fitdoctor.problem.estimate import MATERIAL, Estimate

MORE_ROWS = 4  # times the rows
WORTH_A_CHANGE = 0.01  # of the error
DOUBT = 0.005
FEWEST_ROWS = 30  # a smaller sample is a gamble, whatever it does on average
MANY_ROWS = 50_000  # from here on, training on fewer is worth the trouble
SLOW_SECONDS = 1.0


def advice_for(gain: Estimate, error: float, least: float) -> Advice:
    """A change is recommended only if even the low end of its interval is a gain."""
    if gain.low > 0 and gain.value >= least * abs(error):
        return "do"
    promising = gain.value >= least * abs(error) / 2 and gain.high >= MATERIAL * abs(error)
    undecided = gain.high >= OPEN * abs(error)
    return "maybe" if (promising or undecided) and gain.value > 0 else "no"


def measured(proposal: Proposal, patient: Patient, gains: Gains, final_size: int) -> Remedy:
    trial = proposal.trial
    gain = gains.of(trial, proposal.among)
    advice, words = advice_for(gain, gains.yardstick, WORTH_A_CHANGE), proposal.words
    if trial.size < final_size or len(trial.cells) < min(2, len(gains.bench.folds)):
        advice = "maybe" if advice == "do" else advice
    if trial.size < gains.bench.folds.largest:
        words += f" (tried on {trial.size:,} rows)"
    code = patient.code_of(trial)
    remedy = Remedy(proposal.kind, gain, advice, "measured", words, code, brief=proposal.brief)
    if proposal.takes_same_X:
        return replace(remedy, estimator=trial.estimator)
    return replace(remedy, code=f"{code}\n# Fit it on a frame with the columns that it names.")


def more_rows(
    gains: Gains, tried: Tried, changes: Sequence[Remedy], rival: Growth | None
) -> Remedy:
    """For the given model."""
    growth, rows = gains.growth, gains.rows
    share = gains.forecast_share(growth, MORE_ROWS * rows, rows)
    value = second_opinion(
        share.value, growth, rival, tried.validation_curve, tried.screen_size, rows, MORE_ROWS
    )
    gain = share.plus(value - share.value).times(abs(gains.error.value))
    if growth.better_history:
        gain = gain.clip(-np.inf, 0.0)
    if (least := vanishing_variance(growth.top.base, changes)) and least.value > gain.value:
        gain = Estimate(least.value, max(least.low, gain.low), max(least.high, gain.high))
    advice = advice_for(gain, gains.yardstick, MATERIAL)
    advice = "maybe" if growth.ends_far_from(MORE_ROWS * rows) else advice
    words = f"{_collect(gains)} for this model"
    return Remedy(
        "more_rows", gains.bounded(gain), advice, "forecast", words, rows=MORE_ROWS * rows
    )


def more_rows_after(change: Remedy, gains: Gains, growth: Growth) -> Remedy | None:
    """For the improved model, on top of its own gain."""
    rows, error = MORE_ROWS * gains.rows, abs(gains.error.value - change.gain.value)
    if (share := growth.share(rows, gains.rows)) is None:
        return None
    gain, words = gains.bounded(share.times(error)), f"{_collect(gains)} for the improved model"
    least_error = WORTH_A_CHANGE / MATERIAL * gains.yardstick  # of which a gain is worth having
    advice = advice_for(gain, max(error, least_error), MATERIAL)
    return replace(
        change,
        kind="more_rows",
        gain=gain,
        advice=advice,
        basis="forecast",
        words=words,
        rows=rows,
        brief="",
    )


def _collect(gains: Gains) -> str:
    problem, rows = gains.bench.problem, MORE_ROWS * gains.rows
    if problem.groups is None and problem.time is None:
        return f"Collect {MORE_ROWS} times the rows ({rows:,})"
    what = "history" if problem.groups is None else "groups"
    return f"Collect {MORE_ROWS} times the {what} ({rows:,} rows)"


def fewer_rows(gains: Gains) -> Remedy | None:
    """The smallest sample that loses nothing material; if there is none, what halving costs."""
    growth, error = gains.growth, gains.error.value
    top = gains.given(growth.top.size)
    if recent := growth.better_history:
        gain, words = gains.of_history(recent), f"Train on only the latest {recent.size:,} rows"
        advice = advice_for(gain, gains.yardstick, MATERIAL)
        return Remedy("fewer_rows", gain, advice, "measured", words, rows=recent.size)
    unmeasured = abs(error - top.value) + DOUBT * abs(error)  # about the step to all the rows

    def loss(size: int) -> Estimate:
        return (top - gains.given(size)).estimate(unmeasured, error - top.value)

    enough = None
    for trial in reversed(growth.trials):
        gain = loss(trial.size)
        harmless = -2 * gain.value < MATERIAL * abs(error) and -gain.low < MATERIAL * abs(error)
        if trial.size < FEWEST_ROWS or not harmless:
            break
        enough = trial
    # Any sample is enough for a model that learns nothing.
    if not gains.error.high < gains.baseline:
        enough = None
    if enough is None or enough.size > gains.rows / 2:
        half = growth.at_most(gains.rows / 2)
        if half is None or not gains.given(half.size).known.any():
            return None
        words = f"Train on only {half.size:,} rows"
        return Remedy("fewer_rows", loss(half.size), "no", "measured", words, rows=half.size)
    share = enough.size / gains.rows
    full_seconds = growth.top.seconds * gains.rows / growth.top.size
    return Remedy(
        "fewer_rows",
        loss(enough.size),
        "do" if gains.rows >= MANY_ROWS else "note",
        "measured",
        f"Train this model on {enough.size:,} rows: about as good, and {1 - share:.0%} less to fit",
        rows=enough.size,
        seconds_saved=full_seconds - enough.seconds if growth.top.seconds > SLOW_SECONDS else None,
    )


def new_measurements(error: Estimate) -> Remedy:
    """Nothing here can measure this gain: it is anything up to the whole error."""
    words = "Measure something new: these columns hold little more that any model here could use"
    return Remedy("more_features", Estimate(0.0, 0.0, abs(error.value)), "note", "inferred", words)


def ranked(remedies: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """The recommended ones first, each group by its gain."""

    def place(remedy: Remedy) -> tuple[bool, bool, float]:
        return not remedy.recommended, remedy.basis != "inferred", -remedy.gain.value

    return tuple(sorted(remedies, key=place))
