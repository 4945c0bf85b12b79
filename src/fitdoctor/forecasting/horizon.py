"""How the networks' few outputs become smooth curves over any horizon.

The networks give *rates* per doubling of the rows, at 0 to 5 doublings. A curve is the integral
of the broken line through them, so it has no kinks, and a positive rate can only widen a band.
"""

import numpy as np

from fitdoctor.forecasting.observed import Array

VALIDATED_DOUBLINGS = 5
RATES = VALIDATED_DOUBLINGS + 1
FADE = 4.0  # doublings over which the last rate then falls by e
TYPICAL = 0.03  # the size of a rate when the network's output is moderate

CENTRE_OUTPUTS = 1 + RATES
SPREAD_OUTPUTS = 2 * (1 + 3 * RATES)


def accumulation(doublings: Array) -> Array:
    """[..., 1 + RATES]: how much of a starting value and of each rate has built up by then."""
    ahead = doublings[..., None].clip(0, VALIDATED_DOUBLINGS) - np.arange(RATES)
    built = _area_under_tent(ahead) - _area_under_tent(-np.arange(RATES, dtype=np.float64))
    built[..., -1] -= FADE * np.expm1(-(doublings - VALIDATED_DOUBLINGS).clip(min=0) / FADE)
    return np.concatenate([np.ones_like(built[..., :1]), built], axis=-1)


def _area_under_tent(offsets: Array) -> Array:
    offsets = offsets.clip(-1, 1)
    return np.asarray(offsets - offsets * np.abs(offsets) / 2)


def centre_rates(outputs: Array) -> Array:
    """The starting height and its rates of change; fine near zero, yet able to plunge."""
    return TYPICAL * np.sinh(outputs)


def spread_rates(outputs: Array) -> tuple[Array, Array, Array]:
    """Positive rates, each [..., below or above, rate], for three kinds of doubt.

    The first is about the height, and has a starting value. The others are about a gain, as a
    share of the error it starts from: *drift* (the slope is misjudged) adds up along the way,
    while *luck* (which rows arrive) is a variance.
    """
    rates = TYPICAL * np.exp(outputs.reshape(*outputs.shape[:-1], 2, -1))
    height, drift, luck = np.split(rates, [1 + RATES, 1 + 2 * RATES], axis=-1)
    return height, drift, luck**2


def gain_margin(drift: Array, luck: Array) -> Array:
    return np.asarray(np.sqrt(drift**2 + luck))
