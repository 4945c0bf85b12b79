"""What the networks read: a fixed number of unit-free facts about any curve."""

import numpy as np

from fitdoctor.forecasting.logcurve import (
    NARROW,
    LogCurve,
    row_means,
    smooth,
)
from fitdoctor.forecasting.observed import Array
from fitdoctor.stats.folds import lower_medians

LAGS = np.array([0, 0.5, 1, 1.5, 2, 3, 4, 5])  # doublings before the last size
MEMORIES = np.array([0.35, 0.7, 1.4])  # doublings over which a size's weight falls by e
SMALL = 0.03  # changes in log error are read linearly below this, and by their log above


def describe(curve: LogCurve) -> Array:
    return np.concatenate([_layout(curve), _descent(curve), _scatter(curve), _gap(curve)])


def _squash(changes: Array) -> Array:
    return np.arcsinh(changes / SMALL)


def _recent(doublings: Array) -> Array:
    """Weights [memory, size] that favour the last sizes, but never the last one alone."""
    reach = np.maximum(MEMORIES, (doublings[-1] - doublings[-2]) / 3)
    weights = np.exp((doublings - doublings[-1]) / reach[:, None])
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _lines(doublings: Array, values: Array) -> Array:
    """For each memory, a weighted line's slope, its end and the scatter around it."""
    weights = _recent(doublings)
    middle, level = weights @ doublings, weights @ values
    x, y = doublings - middle[:, None], values - level[:, None]
    slopes = (weights * x * y).sum(axis=1) / ((weights * x**2).sum(axis=1) + 1e-6)
    scatter = (weights * np.abs(y - slopes[:, None] * x)).sum(axis=1)
    return np.array([slopes, level - slopes * middle, scatter])


def _layout(curve: LogCurve) -> Array:
    span = min(-curve.doublings[0], LAGS[-1])
    recent_sizes = (curve.doublings > -2.2).sum()
    repeats = (~np.isnan(curve.runs[-1])).sum()
    return np.array(
        [np.log(curve.last_size), span, 1 / recent_sizes, repeats**-0.5, repeats > 1, curve.bounded]
    )


def _descent(curve: LogCurve) -> Array:
    heights = curve.smoothed(-LAGS, NARROW)
    lines = _lines(curve.doublings, curve.heights).ravel()
    return _squash(np.concatenate([heights[1:], np.diff(heights)[1:], lines]))


def _scatter(curve: LogCurve) -> Array:
    """How runs differ: a fold that is hard at every size blurs the level but not the gain."""
    deviations = curve.runs - row_means(curve.runs)[:, None]
    spread = row_means(np.abs(deviations))
    jitter = np.nan_to_num(row_means(np.abs(np.diff(deviations, axis=0, prepend=deviations[1:2]))))
    skew = curve.heights - lower_medians(curve.runs)
    weights = _recent(curve.doublings)
    sizes = np.concatenate([weights @ spread, weights @ jitter, [curve.roughness]])
    return np.concatenate([np.log(sizes + 1e-3), _squash(weights[:2] @ skew)])


def _gap(curve: LogCurve) -> Array:
    """The training curve, which climbs towards the same limit from below."""
    known = ~np.isnan(curve.train_heights)
    if known.sum() < 2:
        return np.zeros(19)
    doublings, train = curve.doublings[known], curve.train_heights[known]
    gaps = curve.heights[known] - train
    lagged = smooth(doublings, gaps, -LAGS[[0, 2, 4, 5]], NARROW)
    # As a share of the last error, the training error is not distorted near zero.
    share = np.exp(train.clip(max=1))
    share_slopes, share_ends, _ = _lines(doublings, share)
    closing = _lines(doublings, _squash(gaps))[0]
    changes = np.concatenate([lagged, share_slopes, _lines(doublings, train)[0]])
    return np.concatenate([[1, share[-1]], share_ends, closing, _squash(changes), lagged[:1]])
