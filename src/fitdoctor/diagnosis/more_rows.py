"""The error with all the rows, and the gain from four times as many.

The curve's shape says only so much, so its forecast is moved towards the other opinions, by
weights that were learned on diagnoses whose tables had the further rows.
"""

import warnings
from dataclasses import dataclass
from math import log

import numpy as np

from fitdoctor.diagnosis.evidence import Among
from fitdoctor.diagnosis.gains import SHARED_ROWS, Gain, Gains
from fitdoctor.diagnosis.opinions import departures, improved_fall
from fitdoctor.forecasting import BeyondValidated
from fitdoctor.forecasting.result import Forecast
from fitdoctor.remedies.change import CUT_VARIANCE
from fitdoctor.stats.estimate import MATERIAL, Z90, Estimate
from fitdoctor.stats.jackknife import luck, normal_draws

MORE_ROWS = 4  # times the rows
# Learned by `python -m training.more_rows`.
WEIGHTS = {"penalty": 1.0, "neighbours": 0.55, "ceiling": 0.4}
IMPROVED_PACE, IMPROVED_DOUBT = 0.5, 0.5  # of the opinion; of the gain that follows from it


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
        step, ahead = (
            fall_between(gains, forecast, *ends)
            for ends in ((size, rows), (rows, MORE_ROWS * rows))
        )
        improved = None if history else _improved_gain(gains)
    if evidence.family == "linear":
        ahead = _with_less_variance(gains, ahead)
    if history:  # the forecast takes rows to be alike, so it would read the rise as a passing peak
        step, ahead = (Gain(min(one.value, 0.0), one.draws.clip(max=0)) for one in (step, ahead))
    lowest = max(evidence.curve.floor or -np.inf, evidence.curve.scale.lowest)
    room = float(measured[0] - np.log(lowest - gains.floor)) if lowest > gains.floor else np.inf
    step = _within(step, room)
    ahead = _within(ahead, room - step.value)
    logs = measured[0] + SHARED_ROWS * luck(measured) - step.draws
    if evidence.ceiling:  # no model overtakes the best one, even if that improved as 1 / rows
        best = gains.log_error(evidence.ceiling)
        least = min(best[0] - log(rows / size), measured[0] - step.value)
        logs = np.maximum(logs, least + SHARED_ROWS * luck(best))
    draws = gains.floor + np.exp(logs)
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


def _with_less_variance(gains: Gains, ahead: Gain) -> Gain:
    """A linear fit's variance falls as 1 / rows, and is at least what a steadier setting gains."""
    evidence = gains.evidence
    steadier = [one for one in evidence.singles if one.kind in CUT_VARIANCE and one.is_complete]
    best = max(map(gains.of, steadier), key=lambda gain: gain.value, default=None)
    if best is None or not best.value > 0:
        return ahead
    variance, left = np.r_[best.share, best.shares], evidence.size / evidence.rows
    least = np.log((1 - variance * (1 - left)) / (1 - variance * (1 - left / MORE_ROWS)))
    in_step = np.sort(least[1:])[ahead.draws.argsort().argsort()]  # so that no quantile is inflated
    return Gain(max(ahead.value, least[0]), np.maximum(ahead.draws, in_step))


def fall_between(gains: Gains, forecast: Forecast, start: float, end: float) -> Gain:
    """With the margins of the curve's own forecast."""
    if end <= start:
        return Gain(0.0, 0 * normal_draws(1))
    with warnings.catch_warnings(action="ignore", category=BeyondValidated):
        own = forecast.gain(end, start)
    level = float(forecast.band(start)[0]) - gains.floor
    low, middle, high = -np.log((1 - np.array([own.low, own.value, own.high]) / level).clip(0.01))
    moves = departures(gains, start, end)
    value = gains.fall(start, end) + sum(WEIGHTS[name] * moves[name] for name in moves)
    draws = normal_draws(1) / Z90
    return Gain(value, value + draws * np.where(draws < 0, middle - low, high - middle))


def _improved_gain(gains: Gains) -> Gain | None:
    """Of the best model, with `MORE_ROWS` times the rows."""
    rows = gains.evidence.rows
    if not np.isfinite(fall := improved_fall(gains, rows, MORE_ROWS * rows)):
        return None
    value = IMPROVED_PACE * fall
    return Gain(value, value + IMPROVED_DOUBT * (value + MATERIAL) * normal_draws(1))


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
