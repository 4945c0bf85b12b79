"""The error with all the rows, and the gain from four times as many.

The curve's shape alone says only so much. A small model, trained on diagnoses whose tables had
the further rows, also reads the variance, the distance to the ceiling, the family and the knob.
"""

from dataclasses import dataclass
from math import log

import numpy as np

from fitdoctor.diagnosis.evidence import Among
from fitdoctor.diagnosis.gains import SHARED_ROWS, Gain, Gains
from fitdoctor.forecasting.result import Forecast
from fitdoctor.stats.estimate import MATERIAL, Estimate
from fitdoctor.stats.jackknife import luck, normal_draws

MORE_ROWS = 4  # times the rows


@dataclass(frozen=True)
class Growth:
    error: Estimate  # of the given model, trained on all the rows
    gain: Gain  # from more of them
    improved_gain: Gain | None  # the same for the best model, of its own error
    forecast: Forecast | None  # through both
    better_history: int | None = None  # in a series that drifts, the rows that do best


def growth_of(gains: Gains) -> Growth:
    evidence, forecast = gains.evidence, gains.evidence.curve.forecast
    rows, size, measured = evidence.rows, evidence.size, gains.log_error(evidence.given.tamed())
    history = _better_history(gains)
    if forecast is None:  # anything up to the square-root law is possible
        step, ahead = (
            Gain(0.0, far / 4 * (0.8 + normal_draws(1)))
            for far in (log(rows / size), log(MORE_ROWS))
        )
        improved = None
    else:
        step, ahead, improved = predict(gains)
    if history:  # the forecast takes rows to be alike, so it would read the rise as a passing peak
        step, ahead = (Gain(min(one.value, 0.0), one.draws.clip(max=0)) for one in (step, ahead))
    lowest = max(evidence.curve.floor or -np.inf, evidence.curve.scale.lowest)
    room = float(measured[0] - np.log(lowest - gains.floor)) if lowest > gains.floor else np.inf
    step = _within(step, room)
    ahead = _within(ahead, room - step.value)
    draws = gains.floor + np.exp(measured[0] + SHARED_ROWS * luck(measured) - step.draws)
    error = Estimate.of_draws(gains.floor + np.exp(measured[0] - step.value), draws)
    error = error.clip(evidence.curve.scale.lowest, evidence.curve.scale.highest)
    if forecast is not None:
        forecast = forecast.revised(
            rows, error, MORE_ROWS * rows, ahead.of(error.value - gains.floor)
        )
    return Growth(error, ahead, improved, forecast, history)


def _within(gain: Gain, room: float) -> Gain:
    """No curve falls through a known noise."""
    return Gain(min(gain.value, max(room, 0.0)), gain.draws.clip(max=max(room, 0.0)))


def predict(gains: Gains) -> tuple[Gain, Gain, Gain | None]:
    evidence, forecast = gains.evidence, gains.evidence.curve.forecast
    found = []
    for start, end in ((evidence.size, evidence.rows), (evidence.rows, MORE_ROWS * evidence.rows)):
        (a, b), _, _ = forecast.band([start, end])
        value = log((a - gains.floor) / (b - gains.floor))
        found.append(Gain(value, value + (0.01 + 0.4 * abs(value)) * normal_draws(1)))
    return found[0], found[1], found[1]


def _better_history(gains: Gains) -> int | None:
    """The shorter history that clearly beats the longest."""
    evidence = gains.evidence
    if evidence.unit != "history":
        return None
    best = min(
        evidence.by_size, key=lambda size: np.nan_to_num(evidence.by_size[size].value, nan=np.inf)
    )
    gain, by_fold = history_gain(gains, best), (evidence.given - evidence.by_size[best]).folds
    return (
        best
        if gain.share >= MATERIAL and gain.chance > 0.95 and np.nanmean(by_fold > 0) > 0.7
        else None
    )


def history_gain(gains: Gains, size: int) -> Gain:
    evidence = gains.evidence
    flattery = gains.luck_of(Among(tuple(evidence.by_size.values())))
    return gains.between(evidence.given, evidence.by_size[size], evidence.rows, flattery)
