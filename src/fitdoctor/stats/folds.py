"""Errors that were measured fold by fold."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitdoctor.stats.jackknife import Floats

WILD = 4.0  # a run counts for at most this many times the median run


@dataclass(frozen=True)
class Measured:
    """An error on each fold, and again with each block of rows left out."""

    table: Floats  # [fold, 1 + block]; NaN where a cell failed or was not run

    @property
    def folds(self) -> Floats:
        return self.table[:, 0]

    @property
    def known(self) -> Any:
        return np.isfinite(self.folds)

    @property
    def jackknife(self) -> Floats:
        """Of the mean over the folds."""
        if not self.known.any():
            return np.full(self.table.shape[1], np.nan)
        table = self.table[self.known]
        return np.asarray(np.where(np.isnan(table), table[:, :1], table).mean(axis=0))

    @property
    def value(self) -> float:
        return float(self.jackknife[0])

    def __sub__(self, other: "Measured") -> "Measured":
        return Measured(self.table - other.table)

    def beside(self, other: "Measured") -> "Measured":
        """The mean of two runs on the same folds."""
        return Measured((self.table + other.table) / 2)

    def on(self, folds: Any) -> "Measured":
        """Only the folds of this mask."""
        return Measured(np.where(folds[:, None], self.table, np.nan))

    def tamed(self, least: Any = 0.0) -> "Measured":
        """Exploded folds would drown every comparison. None is capped below `least`."""
        capped = np.fmax(tamed(self.folds), np.fmin(self.folds, least))
        wild = capped < self.folds
        return Measured(np.where(wild[:, None], capped[:, None], self.table))


def lower_medians(errors: Floats) -> Floats:
    """Over the last axis. One wild run of two cannot move it."""
    middle = (np.isfinite(errors).sum(axis=-1, keepdims=True) - 1) // 2
    return np.take_along_axis(np.sort(errors), middle, axis=-1)[..., 0]


def tamed(errors: Floats) -> Floats:
    """[..., fold], with exploded runs capped."""
    smallest = errors[errors > 0].min(initial=np.inf)  # stands in for a median of zero
    caps = WILD * np.maximum(lower_medians(errors), smallest)
    return np.asarray(np.minimum(errors, caps[..., None]))


def typical(errors: Floats) -> Floats:
    """The mean over the folds, once tamed."""
    with warnings.catch_warnings(action="ignore"):  # about points at which every fit failed
        return np.asarray(np.nanmean(tamed(errors), axis=-1))


def band(errors: Floats) -> dict[str, Floats]:
    """The typical error, and the range of the middle 80% of the folds."""
    with warnings.catch_warnings(action="ignore"):
        low, high = np.nanquantile(errors, [0.1, 0.9], axis=-1)
    return {"value": typical(errors), "low": low, "high": high}


def best_place(errors: Floats) -> int:
    """The row of [value, fold] with the least error, among those measured on the most folds."""
    counts = np.isfinite(errors).sum(axis=1)
    shared = np.isfinite(errors[counts == counts.max()]).all(axis=0)
    with warnings.catch_warnings(action="ignore"):
        means = errors[:, shared].mean(axis=1) if shared.any() else np.nanmean(errors, axis=1)
    return int(np.nan_to_num(means, nan=np.inf).argmin())


def simplest_place(errors: Floats, complexity: Any, slack: float = np.inf) -> int:
    """The least complex row of [value, fold] within one standard error, and `slack`, of the best.

    Folds share training rows, so their mean varies more than if they were independent (Nadeau and
    Bengio 2003).
    """
    best = best_place(errors)
    behind = (errors - errors[best])[:, np.isfinite(errors[best])]
    if (folds := behind.shape[1]) < 2:
        return best
    noise = behind.std(axis=1, ddof=1) * np.sqrt(1 / folds + 1 / max(folds - 1, 4))
    # A fold that explodes must not pass for noise.
    noise = np.minimum(noise, min(np.nanstd(errors[best], ddof=1), slack))
    close = np.flatnonzero(behind.mean(axis=1) <= noise)
    return int(close[np.nan_to_num(np.array(complexity, float)[close], posinf=np.inf).argmin()])
