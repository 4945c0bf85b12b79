"""A column of categories as indicators, or as the mean target of each level."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fitdoctor.models.scaling import Floats

Codes = NDArray[np.intp]

MOST_LEVELS = 30  # indicator columns for one category; rarer levels share the last
MOST_CLASSES = 8
PRIOR_ROWS = 5
FOLDS = 5


class Levels:
    """The levels that the training rows have. A gap is one too; any other gets the next code."""

    def __init__(self, names: list[str], codes: Codes) -> None:
        self.names = sorted({names[code] for code in np.flatnonzero(np.bincount(codes))})
        self.places = {name: place for place, name in enumerate(self.names)}

    @staticmethod
    def read(column: "pd.Series[Any]") -> tuple[list[str], Codes]:
        """A column's distinct texts, and each row's place among them."""
        values = column.astype("string") if column.dtype == object else column
        codes, distinct = values.array.factorize()
        names = [*map(str, np.asarray(distinct, dtype=object)), ""]
        return names, np.where(codes < 0, len(distinct), codes)

    def encode(self, names: list[str], codes: Codes) -> Codes:
        return np.array([self.places.get(name, len(self.names)) for name in names])[codes]


class Indicators:
    """A column for each common level. An unseen level counts as rare, or else as none."""

    def __init__(self, levels: Levels, codes: Codes) -> None:
        self.names = levels.names
        self.columns = np.arange(len(self.names) + 1)
        if len(self.names) >= MOST_LEVELS:
            common = np.sort(np.bincount(codes).argsort(kind="stable")[1 - MOST_LEVELS :])
            self.columns[:] = len(common)
            self.columns[common] = np.arange(len(common))
            self.names = [*(self.names[code] for code in common), "other"]

    def __call__(self, codes: Codes) -> Floats:
        return np.eye(len(self.names) + 1, len(self.names))[self.columns[codes]]


class TargetMeans:
    """Each level's mean target, or its shares of the commonest classes, less those of the whole.

    Unlike scikit-learn's TargetEncoder, it works on the tiny subsets of a learning curve, where a
    class may have one row.
    """

    def __init__(self, y: Any, *, classify: bool) -> None:
        targets = as_columns(y, classify, MOST_CLASSES)
        self.summed = [*(targets - targets.mean(axis=0)).T, None]  # None counts the rows
        self.folds = cross_folds(len(targets))

    def fit(self, codes: Codes, *, cross_fit: bool) -> tuple[Floats, Floats]:
        """A row per code, and the training rows' values: if cross-fitted, from other rows only."""
        levels = codes.max() + 2  # one more, with no rows, for those that training never saw
        cells = self.folds * levels + codes
        flat = np.stack([np.bincount(cells, one, FOLDS * levels) for one in self.summed], axis=-1)
        sums = flat.reshape(FOLDS, levels, -1)
        table = _shrunk(total := sums.sum(axis=0))
        return table, _shrunk(total - sums)[self.folds, codes] if cross_fit else table[codes]


def as_columns(y: Any, classify: bool, most_classes: int) -> Floats:
    """The target, or indicators of its commonest classes; the last class is left implied."""
    targets = np.reshape(np.asarray(y), (-1, 1))
    if classify:
        common = pd.Series(targets[:, 0]).value_counts().index.to_numpy()
        targets = targets == common[: min(max(len(common) - 1, 1), most_classes)]
    return targets.astype(np.float64)


def cross_folds(rows: int) -> Codes:
    return np.random.default_rng(0).permutation(rows) % FOLDS


def _shrunk(sums: NDArray[Any]) -> Floats:
    return np.asarray(sums[..., :-1] / (sums[..., -1:] + PRIOR_ROWS))
