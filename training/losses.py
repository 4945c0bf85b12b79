"""What each network is trained for, as the gradient of a loss with respect to its outputs."""

import numpy as np

from fitdoctor.forecasting import horizon
from fitdoctor.forecasting.observed import Array
from training.examples import Lessons

# Gains are learned between these pairs of later sizes; (1, 3) is the one that `diagnose` asks for.
STARTS, ENDS = np.array(
    [(0, 1), (0, 2), (0, 3), (0, 4), (0, 5), (1, 2), (1, 3), (1, 3), (2, 4), (3, 4), (3, 5)]
).T
# Each end of a 90% interval may miss 5%, but new data misses more often than the lessons do.
TAIL = 0.042


def centre_heights(outputs: Array, lessons: Lessons) -> Array:
    return _along(horizon.centre_rates(outputs)[..., None, :], lessons.built)[..., 0, :]


def centre_gradient(outputs: Array, lessons: Lessons) -> Array:
    """Absolute error of the heights and of the gains, which makes both of them medians."""
    misses = centre_heights(outputs, lessons) - lessons.heights
    pull = _soft_sign(misses)[..., None, :] @ lessons.built
    pull += 0.5 * _soft_sign(_between(misses))[..., None, :] @ _spans(lessons)
    slope = np.cosh(outputs)
    # Without the damping, the few curves that plunge would drown out all the others.
    damping = np.sqrt(slope.mean(axis=-1, keepdims=True))
    return pull[..., 0, :] * slope / damping


def spread_gradient(outputs: Array, lessons: Lessons) -> Array:
    """Pinball loss on the log of each margin, so that tight and wide bands count alike.

    Here ``lessons.heights`` is [example, truth or forecast, later size].
    """
    truth, forecast = lessons.heights[:, 0], lessons.heights[:, 1]
    height, drift, luck = horizon.spread_rates(outputs)

    margin = _along(height, lessons.built)
    by_height = (_overcover(margin, truth - forecast) / margin) @ lessons.built * height

    spans = _spans(lessons)[..., 1:]
    surprise = -_between(np.exp(truth) - np.exp(forecast)) / np.exp(forecast[:, STARTS])
    drifted = _along(drift, spans)
    margin = horizon.gain_margin(drifted, _along(luck, spans))
    pull = _overcover(margin, surprise) / (margin**2 + 1e-12)
    by_drift, by_luck = (pull * drifted) @ spans * drift, pull @ spans * luck
    return np.concatenate([by_height, by_drift, by_luck], axis=-1).reshape(outputs.shape)


def _along(rates: Array, built: Array) -> Array:
    return rates @ built.swapaxes(-1, -2)


def _between(values: Array) -> Array:
    return values[..., ENDS] - values[..., STARTS]


def _spans(lessons: Lessons) -> Array:
    return lessons.built[:, ENDS] - lessons.built[:, STARTS]


def _soft_sign(misses: Array) -> Array:
    return np.nan_to_num(misses / (np.abs(misses) + 0.005))


def _overcover(margin: Array, surprise: Array) -> Array:
    """Positive on a side whose margin held; zero on average if it fails at the TAIL rate."""
    outward = np.stack([-surprise, surprise], axis=-2)
    return (np.float32(TAIL) - (outward > margin)) * ~np.isnan(outward)
