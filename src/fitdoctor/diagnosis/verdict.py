"""The verdict: the likeliest quadrant of joint draws of the bias side and the variance side."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fitdoctor.arrays import Floats
from fitdoctor.decomposition.parts import Decomposition
from fitdoctor.diagnosis.evidence import Attempt
from fitdoctor.diagnosis.gains import SHARED_ROWS, Gain, Gains
from fitdoctor.diagnosis.more_rows import Growth
from fitdoctor.diagnosis.result import Remedy, Verdict
from fitdoctor.remedies.change import CUT_BIAS, CUT_VARIANCE
from fitdoctor.stats.estimate import MATERIAL, Z90, Estimate
from fitdoctor.stats.jackknife import DRAWS, chance_of_best, luck, normal_draws

# The chance that each needs, or the verdict is left open. To claim both faults needs the most.
QUADRANTS: dict[Verdict, float] = {
    "at_floor": 2 / 3, "high_bias": 0.5, "high_variance": 0.5, "both": 0.8,
}  # fmt: skip
DWARFED = 0.25  # below this share of a larger gain, a gain is beside the point
BY_CHANCE = 0.05  # a lead over a constant that is rarer than this is a signal
LARGE_LEAD = 0.15  # of a constant's error: "no signal" needs this ruled out


@dataclass(frozen=True)
class Reading:
    verdict: Verdict
    chance: float  # of the verdict; if that is open, of the likeliest
    likeliest: Verdict
    bias_side: Estimate  # what a richer model would gain
    variance_side: Estimate  # and more rows, or a steadier model
    has_signal: bool
    sure_fault: Verdict | None  # the side that is material in nearly every draw
    doubt: float  # half the wider side's interval, as a share of the error


def read(
    gains: Gains,
    singles: Mapping[Attempt, Gain],
    best: Gain | None,
    growth: Growth,
    remedies: Sequence[Remedy],
) -> Reading:
    """`best` is the gain of the best model that was found. The verdict covers every remedy that
    is recommended, so it cannot disagree with them.
    """
    evidence = gains.evidence
    # More rows also ease a penalty, and fewer columns sharpen a kernel. They cure variance only
    # where the model memorises.
    by_rows = growth.gain.shares * np.fmin(gains.memorised / max(growth.gain.share, 1e-9), 1)
    bias, variance = _sides(singles, best, by_rows, evidence.parts)
    advised = [r for r in remedies if r.recommended and r.kind != "fewer_rows"]
    kinds = {r.kind for r in advised if r.estimator is not None or r.kind == "more_rows"}
    for_given = any(r.kind == "more_rows" and r.estimator is None for r in advised)
    if gains.memorised < MATERIAL:
        kinds, for_given = kinds - {"fewer_features"}, False
    least = np.maximum(MATERIAL, DWARFED * np.maximum(bias, variance))
    biased = (bias > least) | bool(kinds & {*CUT_BIAS}) | (growth.better_history is not None)
    varies = (variance > least) | bool(kinds & {*CUT_VARIANCE}) | for_given
    if advised:  # a small gain is still a gain, and belongs to the larger side
        neither, by_bias = ~(biased | varies), (bias >= variance) | (not kinds)
        biased, varies = biased | (neither & by_bias), varies | (neither & ~by_bias)
    chances = np.bincount(biased + 2 * varies, minlength=4) / DRAWS
    likeliest, chance = [*QUADRANTS][chances.argmax()], float(chances.max())
    verdict = likeliest if chance >= QUADRANTS[likeliest] else "inconclusive"
    # To stop needs proof: strong models ran, and the model beats the best naive guess.
    proven = evidence.ceiling is not None and not evidence.cut_short
    beats_naive = evidence.baseline is not None and evidence.given.value < evidence.baseline.value
    if verdict == "at_floor" and not (proven and beats_naive):
        verdict = "inconclusive"
    if not (has_signal := chance_of_best(evidence.leads) < BY_CHANCE):
        leads = [
            lead[0] + SHARED_ROWS * luck(lead) for lead in evidence.leads if np.isfinite(lead[0])
        ]
        top = max(leads, key=np.mean, default=np.ones(DRAWS))
        # Few rows or groups can hide a correlation of two margins, each 1.645 / sqrt(n).
        hidden = 1 - np.sqrt(max(1 - (2 * Z90) ** 2 / max(evidence.units, 1), 0))
        ruled_out = float(np.mean(np.maximum(top, hidden) < LARGE_LEAD))
        # A gain on top of a model that already beats a constant would be a signal.
        is_settled = proven and ruled_out > 0.95 and not (beats_naive and kinds - {"more_rows"})
        verdict, chance = ("no_signal", ruled_out) if is_settled else ("inconclusive", chance)
    sides = [Estimate.of_draws(np.median(side), side) for side in (bias, variance)]
    error, doubt = growth.error.value - gains.floor, max(side.high - side.low for side in sides) / 2
    sure: dict[Verdict, NDArray[np.bool_]] = {"high_bias": biased, "high_variance": varies}
    fault = next((name for name, side in sure.items() if side.mean() > 1 - BY_CHANCE), None)
    bias_side, variance_side = (side.times(error) for side in sides)
    return Reading(verdict, chance, likeliest, bias_side, variance_side, has_signal, fault, doubt)


def _sides(
    singles: Mapping[Attempt, Gain], best: Gain | None, by_rows: Floats, parts: Decomposition | None
) -> tuple[Floats, Floats]:
    """Draws of each side, as shares of the error."""

    def most(kinds: Sequence[str]) -> Floats:
        found = [
            g for one, g in singles.items() if one.kind in kinds and one.is_complete and g.value > 0
        ]
        return (
            max(found, key=lambda gain: gain.value).shares.clip(min=0) if found else np.zeros(DRAWS)
        )

    richer, steadier = most(CUT_BIAS), most(CUT_VARIANCE)
    rest = (best.shares - np.maximum(richer, steadier)).clip(min=0) if best else np.zeros(DRAWS)
    of_variance = np.full(DRAWS, 0.5)
    if parts is not None:
        bias, variance = (
            (part.value + (part.high - part.low) / 2 / Z90 * normal_draws(stream)).clip(min=1e-300)
            for stream, part in ((2, parts.bias), (3, parts.variance))
        )
        of_variance = variance / (bias + variance)
    return richer + (1 - of_variance) * rest, np.maximum(by_rows, steadier + of_variance * rest)
