"""Join the smoothed past of a curve to the networks' view of its future."""

import numpy as np
from numpy.typing import ArrayLike

from fitdoctor.forecasting import horizon
from fitdoctor.forecasting.features import describe
from fitdoctor.forecasting.logcurve import (
    NARROW,
    WIDE,
    LogCurve,
    row_means,
    smooth,
    to_log_curve,
)
from fitdoctor.forecasting.network import current_networks
from fitdoctor.forecasting.observed import Array, observe
from fitdoctor.forecasting.outlook import Outlook
from fitdoctor.stats.folds import lower_medians

STEP = 0.25  # doublings between knots
FUTURE = np.concatenate([np.arange(0, 8, STEP), np.arange(8, 21)], dtype=np.float64)
UNSEEN_DOUBT = 0.3  # in log error, for each doubling below the first size
FLAT = 0.02  # a smaller change in log error over two doublings is no change
PEAK = 0.15


def extrapolate(
    sizes: ArrayLike,
    train_errors: ArrayLike | None,
    validation_errors: ArrayLike,
    *,
    bounds: tuple[float, float] = (0, np.inf),
) -> Outlook:
    """Forecast a learning curve from errors shaped [size, repeat] or [size].

    ``bounds`` are the lowest and highest error that the metric allows.

    >>> rows = np.array([50, 100, 200, 400, 800])
    >>> outlook = extrapolate(rows, None, 0.1 + 2 / np.sqrt(rows))
    >>> outlook.shape, outlook.gain(3200).low > 0
    ('falling', True)
    """
    observed = observe(sizes, train_errors, validation_errors, bounds)
    curve = to_log_curve(observed)
    networks, features = current_networks(), describe(curve)[None]
    height_doubt, drift, luck = horizon.spread_rates(networks.spread(features)[0])
    built = horizon.accumulation(FUTURE).T
    ahead = horizon.centre_rates(networks.centre(features)[0]) @ built
    margins_ahead = _never_narrowing(ahead, height_doubt @ built)

    past = np.arange(-np.ceil(np.log2(curve.last_size) / STEP), 0) * STEP
    behind = _past_heights(curve, past, joining=ahead[0])
    doubt_behind = _past_doubt(curve, past)
    margins_behind = np.hypot(margins_ahead[:, :1], doubt_behind)

    heights = np.concatenate([behind, ahead])
    below, above = np.hstack([margins_behind, margins_ahead])
    levels = curve.errors(np.array([heights, heights - below, heights + above]))
    return Outlook(
        sizes=observed.sizes,
        errors=curve.errors(curve.heights).clip(*observed.bounds),
        bounds=observed.bounds,
        floor=curve.floor,
        shape=_shape(curve, ahead),
        validated_rows=curve.last_size * 2**horizon.VALIDATED_DOUBLINGS,
        knots=curve.last_size * 2 ** np.concatenate([past, FUTURE]),
        levels=levels.clip(*observed.bounds),
        drift=np.hstack([drift[:, :1] * past - doubt_behind, drift @ built[1:]]),
        luck=np.hstack([luck[:, :1] * past, luck @ built[1:]]),
    )


def _never_narrowing(heights: Array, margins: Array) -> Array:
    """Keep a band from narrowing merely because the error that it is a share of falls.

    A plunging curve is the exception: its early doubt, many times the later error, is let go.
    """
    level, side = np.exp(heights), np.array([[-1], [1]])
    own = side * np.expm1(side * margins.clip(max=20))
    inherited = np.maximum.accumulate(own * level, axis=1) / level
    shares = np.maximum(own, np.minimum(inherited, np.array([[0.5], [1]])))
    return np.asarray(side * np.log1p(side * shares))


def _past_heights(curve: LogCurve, past: Array, joining: float) -> Array:
    """The smoothed curve, bent over its last stretch to end at ``joining``."""
    at = np.append(past, 0)
    close, slack = curve.smoothed(at, NARROW), _noise(curve)
    # Smoothing may remove noise, but not a real corner or peak.
    heights = curve.smoothed(at, WIDE).clip(close - slack, close + slack)
    heights[1:-1] += np.diff(heights, n=2) / 4  # round off the joints at the observed sizes
    first, second = curve.smoothed(curve.doublings[0] + np.arange(2), WIDE)
    heights += np.clip(first - second, 0, 0.5) * (curve.doublings[0] - at).clip(min=0)
    return np.asarray(heights[:-1] + (joining - heights[-1]) * np.exp(-(past**2)))


def _past_doubt(curve: LogCurve, past: Array) -> Array:
    """What is less sure at a smaller size than at the last; it only grows going back."""
    deviations = curve.runs - row_means(curve.runs)[:, None]
    variances = row_means(deviations**2) / np.maximum((~np.isnan(deviations)).sum(axis=1) - 1, 1)
    extra = 2 * np.sqrt(np.interp(past, curve.doublings, (variances - variances[-1]).clip(min=0)))
    unseen = UNSEEN_DOUBT * (curve.doublings[0] - past).clip(min=0)
    return np.asarray(np.maximum.accumulate(extra[::-1])[::-1] + unseen)


def _noise(curve: LogCurve) -> float:
    return min(2 * curve.roughness, 0.1)


def _shape(curve: LogCurve, ahead: Array) -> str:
    # By the median run, since one wild run is no peak.
    at = np.arange(0, curve.doublings[0] - STEP, -STEP)[::-1]
    heights = smooth(curve.doublings, lower_medians(curve.runs), at, NARROW)
    noise = 2 * _noise(curve)
    earlier, last = curve.smoothed(np.array([-2.0, 0.0]), WIDE)
    if last - earlier > FLAT + noise and heights[-1] > heights[-5:].max() - PEAK:
        return "rising"
    prominence = np.minimum(heights - np.minimum.accumulate(heights), heights - heights[-1])
    if prominence.max() > PEAK + noise:
        return "peaked"
    return "falling" if ahead[0] - np.interp(2, FUTURE, ahead) > FLAT else "flat"
