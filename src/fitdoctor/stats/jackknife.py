"""The one way to an interval: a statistic, and the same without each block of rows in turn.

A jackknife is an array [1 + blocks]. Any function of jackknives on the same blocks is one too, and
is paired: whatever makes some rows hard for every model cancels.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitdoctor.stats.estimate import Estimate

Floats = NDArray[np.float64]

BLOCKS = 30
DRAWS = 2000


class Means:
    """Weighted means over some rows, as jackknives. `blocks` numbers each row's block from 0."""

    def __init__(self, blocks: Any, weights: Floats | None = None) -> None:
        self.blocks = blocks
        self.weights = np.ones(len(blocks)) if weights is None else weights
        self.present = np.bincount(blocks) > 0
        self.mass = self._sums(self.weights)

    def _sums(self, values: Floats) -> Floats:
        by_block = np.bincount(self.blocks, values)
        return np.asarray(by_block.sum() - np.r_[0.0, by_block[self.present]])

    def __call__(self, values: Floats) -> Floats:
        with np.errstate(invalid="ignore", divide="ignore"):
            return self._sums(values * self.weights) / self.mass


def luck(jackknife: Floats) -> Floats:
    """[draw]: how the statistic would move with other rows.

    The pseudo-values are bootstrapped, so a few wild rows widen only their own side. Every call
    resamples the same blocks, so the draws of several statistics are joint ones.
    """
    if (blocks := len(jackknife) - 1) < 2:
        return np.zeros(DRAWS)
    near_students = 1 + 1.7 / (blocks - 1)
    return np.asarray(_resamples(blocks) @ _pseudo_values(jackknife) * near_students)


def standard_error(jackknife: Floats) -> float:
    return float(luck(jackknife).std())


def interval(jackknife: Floats) -> Estimate:
    return Estimate.of_draws(jackknife[0], jackknife[0] + luck(jackknife))


def normal_draws(stream: int) -> Floats:
    """[draw], the same in every run, and independent of those of another stream."""
    half = np.random.default_rng([stream, DRAWS]).normal(size=DRAWS // 2)
    return np.concatenate([half, -half])


def selection_bias(gains: Sequence[Floats]) -> float:
    """How much the best of these gains is flattered by having been picked on the same rows.

    The pick is made on resampled rows and judged on the opposite resample, which is independent
    of it; the idea is that of Tsamardinos, Greasidou and Borboudakis 2018.
    """
    gains = [gain for gain in gains if np.isfinite(gain[0])]
    if len(gains) < 2:
        return 0.0
    values, lucks = np.array(gains)[:, :1], np.array([luck(gain) for gain in gains])
    judged = np.take_along_axis(values - lucks, (values + lucks).argmax(axis=0)[None], axis=0)
    return max(float(values.max() - judged.mean()), 0.0)


def chance_of_best(gains: Sequence[Floats]) -> float:
    """How often, if none were real, the best of these gains would look as sure as it does.

    The min-P bootstrap of Westfall and Young 1993. Each gain is ranked among its own resamples,
    so one with wild rows cannot drown the others.
    """
    surest, by_luck = 0, np.zeros(DRAWS)
    for gain in (gain for gain in gains if np.isfinite(gain[0]) and len(gain) > 2):
        pseudo, weights = _pseudo_values(gain), _resamples(len(gain) - 1)
        means = weights @ pseudo
        ratios = means / (np.sqrt((weights @ pseudo**2 - means**2).clip(min=0)) + 1e-12)
        ranks = np.searchsorted(np.sort(ratios), [gain[0] / (pseudo.std() + 1e-12), *ratios])
        surest, by_luck = max(surest, ranks[0]), np.maximum(by_luck, ranks[1:])
    return float(np.mean(by_luck >= surest))


def _pseudo_values(jackknife: Floats) -> Floats:
    """What each block adds to the statistic, around zero."""
    shifts = np.nan_to_num(jackknife[1:] - jackknife[0], posinf=0, neginf=0)
    return np.asarray((1 - len(shifts)) * (shifts - shifts.mean()))


@cache
def _resamples(blocks: int) -> Floats:
    return np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), DRAWS) / blocks
