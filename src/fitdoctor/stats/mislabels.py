"""Which targets are wrong, from a model's predictions for rows that it was not trained on.

Both methods fit a mixture of sound and wrong rows by maximum likelihood. The wrong ones count only
if they raise the likelihood by more than chance would (Self and Liang 1987).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import optimize, special, stats

from fitdoctor.stats.jackknife import Floats

BY_CHANCE = 4.0  # a rise in the log likelihood that few clean tables show
MOST_WRONG = 0.35
FITTED_ROWS = 5000
LEVELS = 10

# From parameters and rows to each row's likelihood of being sound, and of being wrong.
Mixture = Callable[[Floats, Any], tuple[Floats, Floats]]


def doubt_classes(chances: Floats, truth: Any, units: float = np.inf) -> Floats:
    """Each row's chance of a wrong label.

    Flips put a floor under the disagreement with even the surest predictions (Liu and Tao 2016).
    Without them, it falls away as a logistic curve in the predictions' normal scores.
    """
    classes = chances.shape[1]
    said = truth[:, None] == np.arange(classes)
    if classes == 2:
        chances, said = chances[:, 1:], said[:, 1:]
    scores = special.ndtri(stats.rankdata(chances) / (chances.size + 1)).reshape(chances.shape)

    def mixture(curve: Floats, rows: Any) -> tuple[Floats, Floats]:
        logits = curve[0] * (scores[rows] - curve[1])
        if classes == 2:
            true = special.expit(np.where(said[rows], logits, -logits))[:, 0]
        else:
            true = special.softmax(logits, axis=1)[said[rows]]
        return true, (1 - true) / (classes - 1)

    even = scores.flat[np.abs(chances - 0.5).argmin()]
    return _posterior(mixture, len(truth), units, [3.0, even], [(0, 30), (-20, 20)])


def doubt_numbers(predicted: Floats, truth: Floats, units: float = np.inf) -> Floats:
    """Each row's chance of a wrong target.

    Sound rows miss by Student's t. A wrong target is any other row's, or lies anywhere far off.
    """
    misses = truth - predicted
    widths = np.sqrt(growth_with_level(predicted, misses**2))
    widths *= np.median(np.abs(misses / widths)) or np.abs(misses / widths).mean()
    if not widths.all():
        return np.zeros(len(truth))
    edges = np.unique(np.quantile(truth, np.linspace(0, 1, 2 * LEVELS + 1)))
    span = np.subtract(*np.quantile(truth, [0.99, 0.01])) or np.ptp(truth)
    elsewhere = stats.cauchy.pdf(truth, np.median(truth), span or 1) / 2
    if len(edges) > 1:
        place = np.searchsorted(edges, truth).clip(1, len(edges) - 1) - 1
        width = np.maximum(np.diff(edges)[place], 2 * widths)
        elsewhere += np.bincount(place)[place] / len(truth) / width / 2

    def mixture(shape: Floats, rows: Any) -> tuple[Floats, Floats]:
        width, freedom = widths[rows] * np.exp(shape[0]), 1 / shape[1]
        top = special.poch(freedom / 2, 0.5) / np.sqrt(np.pi * freedom) / width
        sound = top * (1 + (misses[rows] / width) ** 2 / freedom) ** (-(freedom + 1) / 2)
        return sound, elsewhere[rows]

    return _posterior(mixture, len(truth), units, [0.3, 0.2], [(-2, 3), (1 / 30, 1 / 3)])


def growth_with_level(predicted: Floats, losses: Floats, among: Any = True) -> Floats:
    """Each row's expected loss over a middling row's: its prediction to a power, up to two.

    The power is Theil and Sen's slope through tenths of the rows, so one bad tenth cannot set it.
    """
    levels = predicted if np.mean(predicted > 0) > 0.75 else np.abs(predicted)
    levels = levels.clip(min=np.quantile(np.abs(predicted), 1 / LEVELS))
    rows = np.flatnonzero(np.broadcast_to(among, len(levels)))
    parts = np.array_split(rows[levels[rows].argsort(kind="stable")], min(LEVELS, len(rows)))
    points = np.array([(np.median(levels[part]), np.median(losses[part])) for part in parts])
    if not (points > 0).all() or not levels.all() or not np.ptp(points[:, 0]):
        return np.ones(len(losses))
    slope = stats.theilslopes(*np.log(points).T[::-1]).slope
    return np.asarray((levels / np.median(levels)) ** np.clip(slope, 0, 2))


def _posterior(
    mixture: Mixture, rows: int, units: float, start: list[float], bounds: list[Any]
) -> Floats:
    """Rows of one group err together, so the evidence counts only so many independent `units`."""
    some = np.linspace(0, rows - 1, min(rows, FITTED_ROWS)).astype(int)

    def misfit(values: Floats) -> float:
        sound, wrong = mixture(values[1:], some)
        return -float(np.log((1 - values[0]) * sound + values[0] * wrong + 1e-300).mean())

    clean, mixed = (
        optimize.minimize(misfit, [most / 4, *start], bounds=[(0, most), *bounds])
        for most in (0.0, MOST_WRONG)
    )
    if not min(len(some), units) * (clean.fun - mixed.fun) > BY_CHANCE:
        return np.zeros(rows)
    share, (sound, wrong) = mixed.x[0], mixture(mixed.x[1:], slice(None))
    return np.asarray(share * wrong / ((1 - share) * sound + share * wrong + 1e-300))
