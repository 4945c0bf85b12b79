"""What the evidence beside the curve says about the fall in error between two numbers of rows.

An opinion is the log of a ratio of errors, or NaN where that evidence is silent.
"""

from math import log

import numpy as np

from fitdoctor.diagnosis.gains import Gains
from fitdoctor.stats.folds import typical

BINDS = 0.01  # a penalty whose easing gains less is not what shapes the curve
LARGEST_DEPARTURE = 0.1  # of the ceiling's pace, which is noisy, per factor of e in the rows


def departures(gains: Gains, start: float, end: float) -> dict[str, float]:
    """How far each opinion lies from the curve's own forecast."""
    evidence, forecast = gains.evidence, gains.fall(start, end)
    found = dict.fromkeys(("penalty", "neighbours", "ceiling"), 0.0)
    if evidence.family == "linear":
        eased = _along_knob(gains, start, end) if evidence.knob_unit == "penalty" else np.nan
        return found | {"penalty": eased - forecast} if eased > BINDS else found
    if evidence.knob_unit == "neighbours" and np.isfinite(nearer := _along_knob(gains, start, end)):
        return found | {"neighbours": nearer - forecast}
    # The more a model memorises, the more it learns like the strongest.
    limit = LARGEST_DEPARTURE * log(end / start)
    apart = np.clip(np.mean(ceiling_falls(gains, start, end)) - forecast, -limit, limit)
    return found | {"ceiling": float(np.nan_to_num(gains.memorised * apart))}


def improved_fall(gains: Gains, start: float, end: float) -> float:
    """The best model has no curve, so this is the middle of three rough opinions."""
    return float(np.median([*ceiling_falls(gains, start, end), gains.fall(start, end)]).clip(min=0))


def ceiling_falls(gains: Gains, start: float, end: float) -> tuple[float, float]:
    """At the pace of its last halving, and of its whole way down from the naive guess."""
    evidence, distance = gains.evidence, log(end / start)
    if not (evidence.ceiling and evidence.ceiling_halved and evidence.baseline):
        return np.nan, np.nan
    since = log(evidence.size / evidence.halved_size)
    last = gains.lead(evidence.ceiling_halved, evidence.ceiling)[0] / since
    whole = gains.lead(evidence.baseline, evidence.ceiling)[0] / log(evidence.size)
    return last * distance, whole * distance


def _along_knob(gains: Gains, start: float, end: float) -> float:
    """More rows act as a weaker penalty, or as fewer neighbours without their variance, 1 / k."""
    evidence, curve = gains.evidence, gains.evidence.knob_curve
    if curve is None or curve.current is None or not curve.flexibility:
        return np.nan
    values, errors = np.array(curve.param_range, float), typical(curve.validation_errors)
    with np.errstate(all="ignore"):
        # The log of the rows to which each value amounts, over those that it was measured on.
        places = np.log(values / values[curve.current]) * np.sign(curve.flexibility[curve.current])
        logs = np.log(errors - gains.floor)
        if evidence.knob_unit == "neighbours":
            logs -= (evidence.power or 0.5) * np.log1p(1 / values)
    order = [at for at in places.argsort() if np.isfinite(places[at] + logs[at])]
    wanted = np.log(np.array([start, end]) / (curve.rows or evidence.size))
    if not order or places[order[-1]] < wanted[1]:
        return np.nan
    return float(-np.diff(np.interp(wanted, places[order], logs[order]))[0])
