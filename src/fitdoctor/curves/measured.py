"""Errors that were measured on the same rows, and their paired differences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from fitdoctor.engine.grid import Cells
from fitdoctor.problem.arrays import Floats
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.metrics import Metric, Scale

BLOCKS = 30
BLOCKS_FOR_SCORERS = 10  # a black-box scorer is called again for each


def block_count(metric: Metric) -> int:
    return BLOCKS_FOR_SCORERS if metric.formula is None else BLOCKS


@dataclass(frozen=True)
class Measured:
    """An error on each fold, and again with each block of rows left out (a jackknife).

    Differences of these are paired: whatever makes some rows hard for both models cancels.
    """

    folds: Floats  # NaN where a cell failed or was skipped
    replicates: Floats  # [fold, block]

    @classmethod
    def of(
        cls, cells: Cells, scale: Scale, setting: int = 0, splits: slice = slice(None)
    ) -> "Measured":
        scores, replicates = cells.validation[0, setting, splits], cells.replicates[setting, splits]
        return cls(scale.error(scores), scale.error(replicates))

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(self.folds - other.folds, self.replicates - other.replicates)

    def pick(self, choose: np.ufunc, other: "Measured") -> "Measured":
        """The lesser or the greater of the two, on each fold."""
        return Measured(choose(self.folds, other.folds), choose(self.replicates, other.replicates))

    @property
    def known(self) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
        return np.isfinite(self.folds)

    @property
    def value(self) -> float:
        return float(self.folds[self.known].mean()) if self.known.any() else np.nan

    @cached_property
    def margins(self) -> Floats:
        """How far below and above the value the 90% interval reaches, from the choice of rows.

        The jackknife's pseudo-values are bootstrapped, so a few wild rows widen only their side.
        """
        if (blocks := int(self._shifts.any(axis=0).sum())) < 2:
            return np.zeros(2)
        ends = np.quantile(self.bootstrap(self._shifts.any(axis=0)), [0.05, 0.95])
        return np.abs(ends) * (1 + 1.7 / (blocks - 1))  # close to Student's widening

    @cached_property
    def _shifts(self) -> Floats:
        return np.nan_to_num(self.replicates - self.folds[:, None])[self.known]

    def bootstrap(self, used: Any = slice(None)) -> Floats:
        """How the value moves when the blocks are resampled; always with the same draws."""
        shifts = self._shifts[:, used].mean(axis=0)
        pseudo = (1 - len(shifts)) * (shifts - shifts.mean())
        return np.asarray(_resamples(len(shifts)) @ pseudo)

    @property
    def fold_spread(self) -> float:
        """The standard error that the folds' disagreement suggests."""
        known = self.folds[self.known]
        return float(known.std(ddof=1) / np.sqrt(len(known))) if len(known) > 1 else 0.0

    def estimate(self, further: Any = 0.0, shift: float = 0.0) -> Estimate:
        """With a further margin, independent of the rows' one."""
        below, above = np.hypot(self.margins, further)
        value = self.value + shift
        return Estimate(value, float(value - below), float(value + above))


def selection_bias(gains: Sequence[Measured]) -> float:
    """How much the best of these gains is flattered by having been picked on the same rows.

    The pick is made on resampled rows and judged on the opposite resample, which is independent
    of it; the idea is that of Tsamardinos, Greasidou and Borboudakis 2018.
    """
    gains = [gain for gain in gains if gain.known.any()]
    if len(gains) < 2:
        return 0.0
    values = np.array([gain.value for gain in gains])[:, None]
    luck = np.array([gain.bootstrap() for gain in gains])
    judged = np.take_along_axis(values - luck, (values + luck).argmax(axis=0)[None], axis=0)
    return max(float(values.max() - judged.mean()), 0.0)


@cache
def _resamples(blocks: int) -> Floats:
    return np.random.default_rng(0).multinomial(blocks, np.full(blocks, 1 / blocks), 2000) / blocks
