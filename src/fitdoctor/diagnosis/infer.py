"""From the evidence to the remedies, the treatment and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitdoctor.diagnosis.evidence import Among, Attempt, Evidence
from fitdoctor.diagnosis.gains import Gain, Gains
from fitdoctor.diagnosis.headline import headline_for
from fitdoctor.diagnosis.more_rows import MORE_ROWS, Growth, growth_of, history_gain
from fitdoctor.diagnosis.result import Advice, Remedy, Treatment
from fitdoctor.diagnosis.verdict import DWARFED, Reading, read
from fitdoctor.stats.estimate import MATERIAL, Estimate
from fitdoctor.stats.folds import simplest_place

SURELY, PROBABLY = 0.95, 0.75  # chances that a change is a gain
WORTH_A_CHANGE = 0.01  # of the error
NO_MATTER = 0.003  # of the error: within it, the simpler of two treatments is taken
FEWEST_ROWS = 30  # a smaller sample is a gamble, whatever it does on average
MANY_ROWS = 50_000  # from here on, training on fewer is worth the trouble


@dataclass(frozen=True)
class Inference:
    reading: Reading
    headline: str
    growth: Growth
    remedies: tuple[Remedy, ...]
    treatment: Treatment | None
    own_treatment: Treatment | None
    chosen: Attempt | None


def infer(evidence: Evidence) -> Inference:
    gains = Gains(evidence)
    growth = growth_of(gains)
    error = growth.error.value - max(gains.floor, evidence.curve.scale.lowest)
    singles = {one: gain for one in evidence.singles if np.isfinite((gain := gains.of(one)).value)}
    tried = [
        one
        for one in dict.fromkeys((*singles, *evidence.chains))
        if one.is_complete and one.estimator is not None
    ]
    best, own = choose(gains, tried), choose(gains, [one for one in tried if one.is_own])
    chosen, own = (pair if pair and is_taken(pair[1]) else None for pair in (best, own))
    chosen = chosen or own
    treatment, own_treatment = (pair and _treatment(gains, *pair, error) for pair in (chosen, own))
    # A small gain is no alternative to a large one. A candidate column can come on top of it.
    to_compete = min(max(DWARFED * chosen[1].share if chosen else 0, WORTH_A_CHANGE), MATERIAL)
    remedies = []
    for one, gain in singles.items():
        least = WORTH_A_CHANGE if one.estimator is None else to_compete
        advice = advice_for(gain, least, may_do=one.is_complete)
        if not chosen or one is not chosen[0]:
            remedies.append(_remedy(one, gain.of(error), advice, evidence))
    first = []
    if chosen and treatment:
        first = [_remedy(chosen[0], treatment.gain, "do", evidence)]
        if growth.improved_gain is not None:
            left = 1 - chosen[1].share
            advice = advice_for(growth.improved_gain, max(MATERIAL, WORTH_A_CHANGE / left))
            rows = _more_rows(
                evidence, growth.improved_gain.of(error * left), advice, "the improved model"
            )
            remedies.append(replace(rows, code=treatment.code, estimator=treatment.estimator))
    advice = advice_for(
        growth.gain, MATERIAL, may_do=not evidence.cut_short or is_in_reach(evidence)
    )
    remedies.append(_more_rows(evidence, growth.gain.of(error), advice, "this model"))
    remedies += filter(None, [_fewer_rows(gains, growth)])
    steps = treatment.steps if treatment else ()
    reading = read(gains, singles, best and best[1], growth, [*first, *steps, *remedies])
    if reading.verdict == "no_signal":  # more rows would only bring it nearer to a constant
        remedies = [replace(r, advice="maybe") if r.rows and r.recommended else r for r in remedies]
    if reading.verdict in ("at_floor", "no_signal") and not any(
        r.recommended for r in (*first, *remedies)
    ):
        words = (
            "Measure something new: these columns hold little more that any model here could use"
        )
        remedies.append(
            Remedy("more_features", Estimate(0.0, 0.0, error), "note", "inferred", words)
        )
    ranked = (
        *first,
        *sorted(remedies, key=lambda r: (not r.recommended, r.basis != "inferred", -r.gain.value)),
    )
    headline = headline_for(reading, ranked, evidence, drifts=growth.better_history is not None)
    return Inference(
        reading, headline, growth, ranked, treatment, own_treatment, chosen and chosen[0]
    )


def advice_for(gain: Gain, least: float, *, may_do: bool = True) -> Advice:
    """Beside the treatment, only what is surely a gain is recommended."""
    if gain.chance > SURELY and gain.share >= least:
        return "do" if may_do else "maybe"
    could_matter = np.quantile(gain.shares, SURELY) >= MATERIAL
    return "maybe" if gain.share >= least / 2 and could_matter else "no"


def is_taken(gain: Gain) -> bool:
    """A change of the model costs nothing, so probably better is good enough."""
    return gain.chance >= PROBABLY and gain.share >= WORTH_A_CHANGE


def is_in_reach(evidence: Evidence) -> bool:
    """Whether a forecast can vouch for the further rows."""
    forecast = evidence.curve.forecast
    return evidence.is_flat or bool(
        forecast and MORE_ROWS * evidence.rows <= forecast.validated_rows
    )


def choose(gains: Gains, tried: Sequence[Attempt]) -> tuple[Attempt, Gain] | None:
    """The best once its picks are allowed for; of those that tie with it, the simplest."""
    if not tried:
        return None
    errors = np.array(
        [(one.error.folds - gains.floor) * np.exp(gains.flattery(one)) for one in tried]
    )
    complexity = [one.models + 0.1 * len(one.steps) + 0.5 * (not one.is_own) for one in tried]
    best = tried[
        simplest_place(errors, complexity, NO_MATTER * np.nanmin(np.nanmean(errors, axis=1)))
    ]
    return best, gains.of(best, gains.luck_of(Among(tuple(one.error for one in tried))))


def _treatment(gains: Gains, last: Attempt, gain: Gain, error: float) -> Treatment:
    """Each step's gain is in the error's units, so that they add up to the whole."""
    reached = np.array([0.0, *(gains.of(step).share for step in last.steps)])
    reached *= gain.share / reached[-1]  # the pick among treatments flatters every step alike
    steps = []
    for step, before, after in zip(last.steps, reached, reached[1:], strict=False):
        own = (gain if len(last.steps) == 1 else gains.on_top(step)).of(error * (1 - before))
        own = own.plus((after - before) * error - own.value)
        steps.append(
            replace(_remedy(step, own, "do", gains.evidence), words=step.words, kind=step.kind)
        )
    fit, predict = last.seconds[0] * gains.evidence.rows / last.size, last.seconds[1]
    return Treatment(
        tuple(steps),
        gain.of(error),
        last.code,
        gain.chance,
        last.models,
        _cost(fit, predict),
        last.estimator,
        fit,
        predict,
    )


def _cost(fit: float, predict: float) -> str:
    """Coarse, so that one input gives one summary on any machine."""
    fits = "seconds" if fit < 30 else "minutes" if fit < 1800 else "hours"
    predicts = "under a second" if predict < 1e-3 else "seconds" if predict < 0.03 else "minutes"
    return f"It fits in {fits}, and predicts 1,000 rows in {predicts}."


def _remedy(attempt: Attempt, gain: Estimate, advice: Advice, evidence: Evidence) -> Remedy:
    first, *later = (step.words for step in attempt.steps)
    words = "; ".join([first, *(one[0].lower() + one[1:] for one in later)])
    words += f" (tried on {attempt.size:,} rows)" * (attempt.size < evidence.size)
    kind = attempt.kind if attempt.models > 1 or not later else "tuning"
    brief = "" if later else attempt.brief
    return Remedy(
        kind,
        gain,
        advice,
        "measured",
        words,
        attempt.code,
        brief=brief,
        estimator=attempt.estimator,
    )


def _more_rows(evidence: Evidence, gain: Estimate, advice: Advice, model: str) -> Remedy:
    rows = MORE_ROWS * evidence.rows
    amount = f"{rows:,}" if evidence.unit == "rows" else f"{rows:,} rows"
    words = f"Collect {MORE_ROWS} times the {evidence.unit} ({amount}) for {model}"
    return Remedy("more_rows", gain, advice, "forecast", words, rows=rows)


def _fewer_rows(gains: Gains, growth: Growth) -> Remedy | None:
    """The smallest sample that loses nothing material; if there is none, what halving costs."""
    evidence, error = gains.evidence, growth.error.value - gains.floor
    if size := growth.better_history:
        gain, words = history_gain(gains, size), f"Train on only the latest {size:,} rows"
        return Remedy(
            "fewer_rows", gain.of(error), advice_for(gain, MATERIAL), "measured", words, rows=size
        )
    step = float(gains.log_error(evidence.given.tamed())[0] - np.log(max(error, 1e-300)))
    smaller = [size for size in evidence.by_size if FEWEST_ROWS <= size <= evidence.rows / 2 + 1]
    losses = {
        size: gains.between(evidence.given, evidence.by_size[size].tamed(), evidence.size, step).of(
            error
        )
        for size in sorted(smaller, reverse=True)
        if (evidence.given - evidence.by_size[size]).known.any()
    }
    enough = None
    # Any sample is enough for a model that learns nothing.
    for size, loss in (
        losses.items() if evidence.baseline and growth.error.high < evidence.baseline.value else ()
    ):
        if max(-2 * loss.value, -loss.low) >= MATERIAL * error:
            break
        enough = size
    if enough is None:
        # Rows that are alike cannot do harm, so an apparent gain from fewer is only luck.
        if (half := max(losses, default=0)) == 0 or losses[half].value >= MATERIAL * error:
            return None
        words = f"Train on only {half:,} rows"
        return Remedy("fewer_rows", losses[half], "no", "measured", words, rows=half)
    share, seconds = enough / evidence.rows, evidence.fit_seconds * evidence.rows / evidence.size
    return Remedy(
        "fewer_rows",
        losses[enough],
        "do" if evidence.rows >= MANY_ROWS else "note",
        "measured",
        f"Train this model on {enough:,} rows: about as good, and {1 - share:.0%} less to fit",
        rows=enough,
        seconds_saved=seconds * (1 - share) if evidence.fit_seconds > 1 else None,
    )
