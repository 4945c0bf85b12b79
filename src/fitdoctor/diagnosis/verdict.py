"""The verdict, from the measured bias side and variance side."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fitdoctor.curves.curve import typical
from fitdoctor.curves.decomposition import Decomposition
from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.gains import Gains
from fitdoctor.diagnosis.headline import CUT_SHORT, headline_for
from fitdoctor.diagnosis.result import OPEN, SIMPLER, Remedy, Verdict
from fitdoctor.diagnosis.signal import Signal
from fitdoctor.problem.estimate import MATERIAL, Z90, Estimate

MEMORISED = 0.25  # a training error below this share of the validation error


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    headline: str
    bias_side: Estimate | None
    variance_side: Estimate

    def adding(self, sentence: str) -> "Reading":
        return replace(self, headline=f"{self.headline} {sentence}")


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
    if bias is not None and parts is not None and _is_nearly_all_variance(parts, gains):
        # Such a model has no bias to lose: a better one wins by being steadier.
        steadier, variance = richer_gain > 0, max(variance, bias, key=_assured)
        bias = bias.times(parts.bias.value / (parts.bias.value + parts.variance.value))
    verdict = _decide(bias, variance, gains.yardstick, richer_gain)
    cut_short = not all(cells.done.all() for cells in gains.bench.results)
    unreached = cut_short and gains.growth.ends_far_from(more_rows.rows or 0)
    promising = any(r.gain.value > MATERIAL * gains.yardstick for _, r in richer)
    if signal != "found":
        verdict = "inconclusive" if cut_short or signal == "unsure" else "no_signal"
    elif unreached or (verdict == "at_floor" and (bias is None or promising)):
        verdict = "inconclusive"
    changes = [remedy for _, remedy in tried]
    headline = headline_for(verdict, more_rows, changes, rival_is_steadier=steadier)
    if verdict == "inconclusive" and cut_short:
        headline = CUT_SHORT
    elif verdict == "inconclusive":
        headline += _what_would_settle(gains, [side for side in (bias, variance) if side])
    return Reading(verdict, headline, bias, variance)


def _what_would_settle(gains: Gains, sides: Sequence[Estimate]) -> str:
    problem, widest = gains.bench.problem, max(side.high - side.low for side in sides) / 2
    needed = gains.rows * np.clip((widest / (MATERIAL * gains.yardstick)) ** 2, 2, 25)
    unit = "rows" if problem.groups is None else "groups"
    needed *= problem.unit_count / len(problem.rows)
    return f" About {float(f'{needed:.1g}'):,.0f} {unit} would settle it."


def _is_nearly_all_variance(parts: Decomposition, gains: Gains) -> bool:
    """Less proof is needed of a model that all but memorises its training rows."""
    curve, variance = gains.growth.curve, parts.variance.value
    memorises = typical(curve.train_errors)[-1] < MEMORISED * typical(curve.validation_errors)[-1]
    of_loss, times_bias = (0.1, 2) if memorises else (0.25, 6)
    return variance > of_loss * parts.total.value and variance > times_bias * parts.bias.value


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
