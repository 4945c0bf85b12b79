"""Fit the two ensembles, for release and once more for each fold that is left out."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fitdoctor.forecasting import horizon
from fitdoctor.forecasting.network import Ensemble, Networks
from fitdoctor.forecasting.observed import Array
from training.examples import Lessons
from training.losses import centre_gradient, centre_heights, spread_gradient

Gradient = Callable[[Array, Lessons], Array]

BATCH = 256
LEARNING_RATE = 4e-3


def fit_networks(lessons: Lessons, folds: NDArray[np.intp], steps: int) -> list[Networks]:
    """Networks without fold 0, without fold 1, and so on, and last with every lesson.

    The spread is learned from the centre's misses on folds that it had not seen: its misses on
    its own lessons are too small.
    """
    held_out = [folds == fold for fold in range(folds.max() + 2)]
    centres = [
        _fit(lessons[~out], centre_gradient, (64, 64, horizon.CENTRE_OUTPUTS), 4, steps, 0.1)
        for out in held_out
    ]
    forecasts = np.empty_like(lessons.heights)
    for centre, out in zip(centres, held_out, strict=True):
        forecasts[out] = centre_heights(centre(lessons.features[out]), lessons[out])
    judged = replace(lessons, heights=np.stack([lessons.heights, forecasts], axis=1))
    spreads = [
        _fit(judged[~out], spread_gradient, (48, 48, horizon.SPREAD_OUTPUTS), 2, steps // 2, 0.3)
        for out in held_out
    ]
    return [Networks(*pair) for pair in zip(centres, spreads, strict=True)]


def _fit(
    lessons: Lessons,
    gradient: Gradient,
    widths: tuple[int, ...],
    members: int,
    steps: int,
    decay: float,
) -> Ensemble:
    """AdamW on a cosine schedule, for all members at once."""
    rng = np.random.default_rng(0)
    ensemble = _untrained(lessons.features, widths, members, rng)
    lessons = replace(lessons, features=ensemble.standardize(lessons.features))
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in ensemble.layers]
    chances = np.float64(lessons.weights)
    batches = rng.choice(len(chances), (steps, BATCH), p=chances / chances.sum())
    for step, rows in enumerate(batches):
        rate = (
            LEARNING_RATE * min(1, (step + 1) / 200) * float(np.cos(np.pi / 2 * step / steps)) ** 2
        )
        slopes = _backpropagate(ensemble, lessons[rows], gradient)
        for layer, slope, (mean, square) in zip(ensemble.layers, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope**2 + 1e-12 - square)
            layer -= rate * (mean / np.sqrt(square) + decay * layer)
    return ensemble


def _untrained(
    features: Array, widths: tuple[int, ...], members: int, rng: np.random.Generator
) -> Ensemble:
    lowest, highest = np.quantile(features, [0.0005, 0.9995], axis=0)
    scaling = np.float32([lowest, highest, features.mean(axis=0), features.std(axis=0) + 1e-6])
    layers = [
        np.float32(rng.normal(0, inputs**-0.5, (members, inputs + 1, outputs)))
        for inputs, outputs in pairwise([features.shape[1], *widths])
    ]
    layers[-1] *= 0.1
    return Ensemble(scaling, layers)


def _backpropagate(ensemble: Ensemble, batch: Lessons, gradient: Gradient) -> list[Array]:
    *inputs, outputs = ensemble.activations(batch.features)
    pull, slopes = gradient(outputs, batch), []
    for layer, values in zip(ensemble.layers[::-1], inputs[::-1], strict=True):
        by_weight, by_bias = values.swapaxes(-1, -2) @ pull, pull.sum(axis=1, keepdims=True)
        slopes.append(np.concatenate([by_weight, by_bias], axis=1))
        if values is not batch.features:
            pull = pull @ layer[:, :-1].swapaxes(-1, -2) * (values > 0)
    return slopes[::-1]
