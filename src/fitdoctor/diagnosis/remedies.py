"""Proposals and forecasts as ranked remedies."""

from collections.abc import Sequence
from typing import Any

from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.result import MATERIAL, OPEN, SIMPLER, Advice, Remedy
from fitdoctor.diagnosis.search import Proposal
from fitdoctor.models.knobs import is_linear_fit
from fitdoctor.problem.estimate import Estimate

MORE_ROWS = 4  # times the rows
VANISHES = 0.7  # of the variance, with that many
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


def measured(proposal: Proposal, gains: Gains, final_size: int) -> Remedy:
    trial = proposal.trial
    gain = gains.of(trial, proposal.among)
    advice, words = advice_for(gain, gains.error.value, WORTH_A_CHANGE), proposal.words
    if trial.size < final_size or len(trial.cells) < min(2, len(gains.bench.folds)):
        advice = "maybe" if advice == "do" else advice
    if trial.size < gains.bench.folds.largest:
        words += f" (tried on {trial.size:,} rows)"
    estimator = trial.estimator if proposal.takes_same_X else None
    return Remedy(
        proposal.kind, gain, advice, "measured", words, proposal.code, estimator=estimator
    )


def more_rows(
    gains: Gains, growth: Growth, improved: Remedy | None = None, *, least: Estimate | None = None
) -> Remedy:
    """For the given model, or for the improved one on top of its own gain."""
    problem, rows = gains.bench.problem, MORE_ROWS * gains.rows
    level = gains.error.value - (0 if improved is None else improved.gain.value)
    gain = gains.of_rows(growth, level, MORE_ROWS)
    if least is not None and least.value > gain.value:
        gain = Estimate(least.value, max(least.low, gain.low), max(least.high, gain.high))
    words = f"Collect {MORE_ROWS} times the rows ({rows:,})"
    if problem.groups is not None:
        words = f"Collect {MORE_ROWS} times the groups ({rows:,} rows)"
    elif problem.time is not None:
        words = f"Collect {MORE_ROWS} times the history ({rows:,} rows)"
    advice = advice_for(gain, level, MATERIAL) if growth.curve.forecast else "maybe"
    if improved is None:
        return Remedy("more_rows", gain, advice, "forecast", f"{words} for this model", rows=rows)
    words += " for the improved model"
    return Remedy(
        "more_rows",
        gain,
        advice,
        "forecast",
        words,
        improved.code,
        rows,
        estimator=improved.estimator,
    )


def vanishing_variance(model: Any, tried: Sequence[Remedy]) -> Estimate | None:
    """What more rows gain at least, where a curve is too wild to show it.

    What a simpler setting gains is variance, and a linear fit's variance falls as 1 / rows.
    """
    simpler = [remedy.gain for remedy in tried if remedy.kind in SIMPLER and remedy.recommended]
    if not simpler or not is_linear_fit(model):
        return None
    gain = max(simpler, key=lambda gain: gain.value)
    return Estimate(*(VANISHES * end for end in (gain.value, gain.low, gain.high)))


def fewer_rows(gains: Gains) -> Remedy | None:
    """The smallest sample that loses nothing material; if there is none, what halving costs."""
    growth, error = gains.growth, gains.error.value
    top = gains.given(growth.top.size)
    unmeasured = abs(error - top.value) + DOUBT * abs(error)  # about the step to all the rows

    def loss(size: int) -> Estimate:
        return (top - gains.given(size)).estimate(unmeasured, error - top.value)

    enough = None
    for trial in reversed(growth.trials):
        gain = loss(trial.size)
        if trial.size < FEWEST_ROWS or not (
            -gain.value < MATERIAL * abs(error) / 2 and -gain.low < MATERIAL * abs(error)
        ):
            break
        enough = trial
    if enough is None:
        half = growth.at_most(gains.rows / 2)
        if half is None or not gains.given(half.size).known.any():
            return None
        return Remedy(
            "fewer_rows",
            loss(half.size),
            "no",
            "measured",
            f"Train on only {half.size:,} rows",
            rows=half.size,
        )
    share = enough.size / gains.rows
    full_seconds = growth.top.seconds * gains.rows / growth.top.size
    return Remedy(
        "fewer_rows",
        loss(enough.size),
        "do" if gains.rows >= MANY_ROWS and share <= 0.5 else "note",
        "measured",
        f"Train on {enough.size:,} rows: about as good, with {1 - share:.0%} less to fit",
        rows=enough.size,
        seconds_saved=full_seconds - enough.seconds if growth.top.seconds > SLOW_SECONDS else None,
    )


def new_measurements(error: Estimate) -> Remedy:
    """Nothing here can measure this gain: it is anything up to the whole error."""
    words = "Measure something new: these columns hold no more that any model here could use"
    return Remedy("more_features", Estimate(0.0, 0.0, abs(error.value)), "note", "inferred", words)


def ranked(remedies: Sequence[Remedy]) -> tuple[Remedy, ...]:
    """The recommended ones first, each group by its gain."""

    def place(remedy: Remedy) -> tuple[bool, bool, float]:
        return not remedy.recommended, remedy.basis != "inferred", -remedy.gain.value

    return tuple(sorted(remedies, key=place))
