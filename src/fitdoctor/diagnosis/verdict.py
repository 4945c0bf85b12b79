"""The verdict, from the measured bias side and variance side."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from fitdoctor.curves.decomposition import Decomposition
from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.rebalancing import balance_matters
from fitdoctor.diagnosis.result import OPEN, SIMPLER, Remedy, Verdict
from fitdoctor.problem import formulas
from fitdoctor.problem.estimate import MATERIAL, Z90, Estimate

Signal = Literal["found", "unsure", "none"]

SURE = 2.7  # standard errors by which a model must beat a constant; or else
NATS = 3.5  # the log likelihood ratio, for the metrics that have one
LARGE_LEAD = 0.1  # too large a share of the constant's error to call it no signal
# Rows times the fall in error, as a share, over this is about the log likelihood ratio.
PER_NAT: dict[Any, float] = {
    formulas.neg_rmse: 1,
    formulas.neg_mse: 2,
    formulas.r2: 2,
    formulas.neg_brier: 2,
    formulas.neg_log_loss: 1.5,
}

MUCH_VARIANCE = 0.25  # of the loss
FEW_GROUPS = 20  # among so few, a large lead may well go unproven

HEADLINES: dict[Verdict, str] = {
    "high_bias": "The model{doubt} underfits: a richer model would help{rows}.",
    "high_variance": "The model{doubt} overfits: {cure} would help.",
    "both": "The model{doubt} both underfits and overfits: a better model would help, and so would "
    "{cure}.",
    "at_floor": "The model is near the best that these columns allow: a large gain would take new "
    "measurements.",
    "no_signal": "No signal: none found. Nothing tried predicts the target better than a constant.",
    "inconclusive": "The data cannot tell whether the model underfits or overfits.",
}
CUT_SHORT = "Too little was finished to tell why the model errs. A longer run would settle it."


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    headline: str
    bias_side: Estimate | None
    variance_side: Estimate


def find_signal(gains: Gains, trials: Sequence[Trial]) -> Signal:
    """Whether any model beats a constant by more than the best of many would by chance."""
    bench = gains.bench
    signal: Signal = "none"
    if gains.constant is None:
        return "unsure"
    if balance_matters(bench) and _ranks_the_classes(gains):
        return "found"
    baseline = bench.error(gains.constant)
    per_nat = PER_NAT.get(bench.metrics[0].formula)
    few_groups = bench.problem.groups is not None and bench.problem.unit_count < FEW_GROUPS
    for trial in trials:
        lead = baseline - bench.error(trial)
        share = lead.value / (abs(baseline.value) or 1)
        dropped_early = (baseline.known & ~lead.known)[bench.first_repeat].any()
        if dropped_early and not share > LARGE_LEAD:
            continue
        standard_errors = lead.value / (lead.margins[0] / Z90 + 1e-300)
        if standard_errors > SURE and share > 0.005:
            return "found"
        if per_nat is not None and standard_errors > 0.8:
            if share * bench.problem.unit_count / per_nat > NATS:
                return "found"
            signal = "unsure" if share > LARGE_LEAD else signal
        if few_groups and lead.estimate().high > LARGE_LEAD * abs(baseline.value):
            signal = "unsure"
    return signal


def _ranks_the_classes(gains: Gains) -> bool:
    """By recall and its like, a constant is hard to beat however much the columns say."""
    problem, auc = gains.bench.problem, gains.growth.familiar().get("AUC", 0.5)
    counts = problem.class_counts * problem.unit_count / len(problem.rows)
    return bool(auc - 0.5 > 1.5 * SURE * np.sqrt((1 / counts).sum() / 12))  # Mann and Whitney's


def read(
    gains: Gains,
    tried: Sequence[tuple[Trial, Remedy]],
    more_rows: Remedy,
    improved_rows: Remedy | None,
    parts: Decomposition | None,
    *,
    signal: Signal,
) -> Reading:
    own = [(trial, remedy) for trial, remedy in tried if remedy.kind in SIMPLER]
    richer = [(trial, r) for trial, r in tried if r.kind not in SIMPLER and r.estimator is not None]
    variance = max([more_rows.gain, *(remedy.gain for _, remedy in own)], key=_assured)
    bias = _bias_side(gains, own, richer, more_rows, improved_rows) if richer else None
    richer_gain = max((r.gain.value for _, r in richer if r.recommended), default=0)
    steadier = False
    if bias is not None and parts is not None and _is_nearly_all_variance(parts):
        # Such a model has no bias to lose: a better one wins by being steadier.
        steadier, variance = richer_gain > 0, max(variance, bias, key=_assured)
        bias = bias.times(parts.bias.value / (parts.bias.value + parts.variance.value))
    verdict = _decide(bias, variance, gains.yardstick, richer_gain)
    cut_short = not all(cells.done.all() for cells in gains.bench.results)
    untried = bias is None and verdict == "at_floor"
    unreached = cut_short and gains.growth.ends_far_from(more_rows.rows or 0)
    if signal != "found":
        verdict = "inconclusive" if cut_short or signal == "unsure" else "no_signal"
    elif untried or unreached:
        verdict = "inconclusive"
    headline = _headline(verdict, more_rows, [remedy for _, remedy in tried], steadier)
    if verdict == "inconclusive" and cut_short:
        headline = CUT_SHORT
    elif verdict == "inconclusive":
        headline += _what_would_settle(gains, [side for side in (bias, variance) if side])
    return Reading(verdict, headline, bias, variance)


def _headline(
    verdict: Verdict, more_rows: Remedy, changes: Sequence[Remedy], steadier: bool
) -> str:
    """It names only the cures that the list of remedies bears out."""
    simpler = [remedy for remedy in changes if remedy.kind in SIMPLER]
    cures = {
        "more rows": more_rows.advice != "no",
        "a simpler setting": any(r.advice != "no" and r.kind != "fewer_features" for r in simpler),
        "fewer columns": any(r.advice != "no" and r.kind == "fewer_features" for r in simpler),
    }
    held = [cure for cure, holds in cures.items() if holds][:2]
    held = ["a steadier model", *held] if steadier or not held else held
    return HEADLINES[verdict].format(
        doubt="" if any(r.recommended for r in (more_rows, *changes)) else " probably",
        rows="" if cures["more rows"] else ", and more rows would not",
        cure=" or ".join(filter(None, (", ".join(held[:-1]), held[-1]))),
    )


def _what_would_settle(gains: Gains, sides: Sequence[Estimate]) -> str:
    problem, widest = gains.bench.problem, max(side.high - side.low for side in sides) / 2
    needed = gains.rows * np.clip((widest / (MATERIAL * gains.yardstick)) ** 2, 2, 25)
    unit = "rows" if problem.groups is None else "groups"
    needed *= problem.unit_count / len(problem.rows)
    return f" About {float(f'{needed:.1g}'):,.0f} {unit} would settle it."


def _is_nearly_all_variance(parts: Decomposition) -> bool:
    variance = parts.variance.value
    return variance > MUCH_VARIANCE * parts.total.value and parts.bias.value < variance / 6


def _assured(gain: Estimate) -> float:
    """Half a standard error below the value."""
    return gain.value - (gain.value - gain.low) / Z90 / 2


def _bias_side(
    gains: Gains,
    own: Sequence[tuple[Trial, Remedy]],
    richer: Sequence[tuple[Trial, Remedy]],
    more_rows: Remedy,
    improved_rows: Remedy | None,
) -> Estimate:
    """The richer model's lead over the given one at its best setting, or with more rows if less."""
    trial, remedy = max(richer, key=lambda pair: _assured(pair[1].gain))
    sides = [remedy.gain]
    for simpler, other in own:
        if other.gain.value > 0:
            paired = gains.bench.error(simpler) - gains.bench.error(trial)
            same_size = simpler.size == trial.size and paired.known.any()
            margin = paired.margins.mean() if same_size else other.gain.high - other.gain.value
            sides.append(Estimate.around(remedy.gain.value - other.gain.value, margin))
    caught_up = more_rows.gain.value
    if improved_rows and improved_rows.estimator is remedy.estimator:
        caught_up -= improved_rows.gain.value  # the richer model moves on too
    caught_up = max(caught_up, 0.0)
    margin = np.hypot(remedy.gain.high - remedy.gain.low, caught_up) / 2
    sides.append(Estimate.around(remedy.gain.value - caught_up, margin))
    return min(sides, key=lambda side: side.value)


def _decide(bias: Estimate | None, variance: Estimate, error: float, richer_gain: float) -> Verdict:
    def material(side: Estimate | None) -> bool:
        if side is None or side.value <= MATERIAL * error:
            return False
        return _assured(side) > (0 if side.value > OPEN * error else side.value / 2)

    if material(bias):
        return "both" if material(variance) else "high_bias"
    if material(variance):
        return "high_variance"
    if bias is not None and richer_gain > MATERIAL * error:  # material only as a whole
        return "high_bias" if bias.value > variance.value else "high_variance"
    sides = [side for side in (bias, variance) if side is not None]
    still_open = any(side.high > OPEN * error or side.value > MATERIAL * error for side in sides)
    return "inconclusive" if still_open else "at_floor"
