"""The named metrics, vectorised, with scikit-learn's signs.

Each takes the truth [row], predictions [..., row] or [..., row, class], and weights [..., row]
or None. Leading axes broadcast, so one call scores many settings, or many reweightings.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitdoctor.models.objective import Objective

Array = NDArray[Any]


def mean(values: Array, weights: Array | None) -> Array:
    if weights is None:
        return np.asarray(values.mean(axis=-1))
    return np.asarray(np.einsum("...i,...i->...", values, weights) / weights.sum(axis=-1))


def neg_mse(truth: Array, predicted: Array, weights: Array | None) -> Array:
    return -mean((predicted - truth) ** 2, weights)


def neg_rmse(truth: Array, predicted: Array, weights: Array | None) -> Array:
    return np.asarray(-np.sqrt(-neg_mse(truth, predicted, weights)))


def neg_loss(
    truth: Array, predicted: Array, weights: Array | None, *, objective: Objective
) -> Array:
    if np.isnan(losses := objective.losses(truth, predicted)).any():
        raise ValueError(f"The {objective.words} needs positive predictions and targets.")
    return -mean(losses, weights)


def r2(truth: Array, predicted: Array, weights: Array | None) -> Array:
    return r2_from_mse(-neg_mse(truth, predicted, weights), truth, weights)


def r2_from_mse(mse: Array, truth: Array, weights: Array | None) -> Array:
    if len(truth) < 2:
        return np.full(mse.shape, np.nan)
    spread = mean((truth - mean(truth, weights)[..., None]) ** 2, weights)
    return np.where(spread > 0, 1 - _ratio(mse, spread), mse == 0)


def accuracy(truth: Array, predicted: Array, weights: Array | None) -> Array:
    return mean(predicted == truth, weights)


def neg_brier(truth: Array, chances: Array, weights: Array | None) -> Array:
    return -mean(brier_losses(truth, chances), weights)


def brier_losses(truth: Array, chances: Array) -> Array:
    classes = chances.shape[-1]
    misses = chances - (truth[:, None] == np.arange(classes)).astype(np.float64)
    return np.asarray(np.einsum("...k,...k->...", misses, misses) / (2 if classes == 2 else 1))


def neg_log_loss(truth: Array, chances: Array, weights: Array | None) -> Array:
    tiny = np.finfo(chances.dtype).eps
    right = chances[..., np.arange(len(truth)), truth]
    return mean(np.log(right.clip(tiny, 1 - tiny).astype(np.float64)), weights)


def auc(truth: Array, ranking: Array, weights: Array | None) -> Array:
    """The chance that a row of the second class outranks one of the first; ties count half."""
    if ranking.ndim > 1:
        return np.array([auc(truth, one, weights) for one in ranking])
    positive, negative = _by_rank(truth, ranking, weights)
    wins = (positive * (negative.cumsum(axis=-1) - negative / 2)).sum(axis=-1)
    return _ratio(wins, positive.sum(axis=-1) * negative.sum(axis=-1), undefined=np.nan)


def average_precision(truth: Array, ranking: Array, weights: Array | None) -> Array:
    """The precision down to each row of the second class, averaged over those rows."""
    if ranking.ndim > 1:
        return np.array([average_precision(truth, one, weights) for one in ranking])
    positive, negative = _by_rank(truth, -ranking, weights)
    precision = _ratio(positive.cumsum(axis=-1), (positive + negative).cumsum(axis=-1))
    return _ratio((positive * precision).sum(axis=-1), positive.sum(axis=-1))


def _by_rank(truth: Array, ranking: Array, weights: Array | None) -> tuple[Array, Array]:
    """The weight of the second class and of the first at each distinct value, the lowest first."""
    order = ranking.argsort()
    ranked = ranking[order]
    ties = np.flatnonzero(np.r_[True, ranked[1:] != ranked[:-1]])
    mass = np.ones(len(truth)) if weights is None else weights[..., order]
    positive = np.add.reduceat(mass * (truth[order] == 1), ties, axis=-1)
    return positive, np.add.reduceat(mass * (truth[order] != 1), ties, axis=-1)


def class_score(
    truth: Array, predicted: Array, weights: Array | None, *, kind: str, average: str | int
) -> Array:
    """Precision, recall, F1 or Jaccard: of the class with the code `average`, or so averaged."""
    codes = [average] if isinstance(average, int) else np.union1d(truth, predicted)
    shares = [
        np.broadcast_arrays(
            mean((predicted == code) & (truth == code), weights),
            mean(predicted == code, weights),
            mean(truth == code, weights),
            (predicted == code).any(axis=-1) | (truth == code).any(),
        )
        for code in codes
    ]
    hits, called, actual, present = np.moveaxis(np.array(shares), 1, 0)
    both = called + actual
    base = {"precision": called, "recall": actual, "f1": both / 2, "jaccard": both - hits}[kind]
    counts = {"weighted": actual, "balanced": actual > 0, "macro": present}.get(
        str(average), np.ones_like(hits)
    )
    return _ratio((_ratio(hits, base) * counts).sum(axis=0), counts.sum(axis=0))


def _ratio(top: Array, bottom: Array, undefined: float = 0.0) -> Array:
    result = np.full(np.broadcast(top, bottom).shape, undefined)
    return np.asarray(np.divide(top, bottom, out=result, where=bottom > 0))
