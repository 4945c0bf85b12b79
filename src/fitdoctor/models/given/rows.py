"""What is known about a fit's rows, and the inner splits that respect it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin
from sklearn.model_selection import GroupKFold, StratifiedGroupKFold

from fitdoctor.arrays import Floats, Index, as_pandas, count_rows, take, take_per_row

STOPPING_SHARE = 0.15


@dataclass(frozen=True)
class Rows:
    weights: Floats | None = None
    groups: Index | None = None
    time: Index | None = None
    params: dict[str, Any] = field(default_factory=dict)  # for `fit`
    origins: Index | None = None  # behind a sampler: the row that each was made from

    @property
    def are_related(self) -> bool:
        return self.groups is not None or self.time is not None

    def take(self, places: Index, total: int) -> "Rows":
        weights, groups, time, origins = (
            take(values, places) for values in (self.weights, self.groups, self.time, self.origins)
        )
        return Rows(weights, groups, time, take_per_row(self.params, places, total), origins)

    def resampled(self, sampler: Any, X: Any, new_X: Any) -> "Rows":
        """A row that a sampler made up counts as the real row that is nearest to it."""
        origins = getattr(sampler, "sample_indices_", ())
        if len(origins) != count_rows(new_X):
            origins = pairwise_distances_argmin(_numbers(new_X), _numbers(X))
        rows = self.take(np.asarray(origins), count_rows(X))
        return replace(rows, origins=np.asarray(origins))

    def folds(self, count: int, classes: Any, *, forward: bool) -> list[tuple[Index, Index]] | None:
        """Whole groups; in time, forward, or else stretches. None if there are too few."""
        units = self.groups
        if self.time is not None:
            stretches = _stretches(self.time, count + forward)
            if forward:
                splits = [self._before(stretches < at, stretches == at) for at in set(stretches)]
                return [split for split in splits if _can_learn(split[0], classes)] or None
            units = stretches if units is None else units
        assert units is not None
        if (count := min(count, len(np.unique(units)))) < 2:
            return None
        spread = classes is not None and np.unique(classes, return_counts=True)[1].min() >= count
        splitter = StratifiedGroupKFold(count) if spread else GroupKFold(count)
        return list(splitter.split(units, classes, units))

    def stopping_split(self, total: int, classes: Any) -> tuple[Index, Index]:
        """The latest rows, or some whole groups; every class stays among the training rows."""
        units = next((u for u in (self.groups, self.origins) if u is not None), np.arange(total))
        units = np.unique(units, return_inverse=True)[1]
        order = np.random.default_rng(0).permutation(units.max() + 1)[units]
        order = order if self.time is None else self.time
        held = order >= max(
            np.quantile(order, 1 - STOPPING_SHARE, method="higher"), order.min() + 1
        )
        if not held.any():  # one group, or one time
            held = np.arange(total) >= (1 - STOPPING_SHARE) * (total - 1)
        train, stop = self._before(~held, held)
        if classes is None:
            return train, stop
        unseen = ~np.isin(classes[stop], classes[train])
        return np.r_[train, stop[unseen]], stop[~unseen] if not unseen.all() else stop

    def _before(self, past: Any, future: Any) -> tuple[Index, Index]:
        """In a panel, the future is judged on some groups that the past does not show."""
        if self.groups is not None and np.isin(self.groups[past], self.groups[future]).any():
            shared = np.unique(self.groups[future])
            held = np.isin(self.groups, shared[::4])
            past, future = (past & ~held, future & held) if (past & ~held).any() else (past, future)
        return np.flatnonzero(past), np.flatnonzero(future)


def _stretches(time: Index, count: int) -> Index:
    """Equal times stay together."""
    return np.asarray(np.searchsorted(np.sort(time), time) * count // len(time))


def _can_learn(train: Index, classes: Any) -> bool:
    return len(train) > 1 and (classes is None or len({*classes[train]}) == len({*classes}))


def _numbers(X: Any) -> Any:
    if sparse.issparse(X):
        return X
    return as_pandas(X).apply(pd.to_numeric, errors="coerce").astype(float).fillna(0).to_numpy()
