"""Find short rules under which the loss is high, on some rows, and confirm them on the others.

A beam search over intervals and sets of values, as in subgroup discovery (Klösgen 1996).
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index
from fitdoctor.models.cleaning import Rule, as_times
from fitdoctor.models.roles import find_roles
from fitdoctor.stats.jackknife import Means, interval
from fitdoctor.stats.mislabels import growth_with_level

BINS = 40  # of a column; one more holds its gaps
RARE = BINS - 1  # the bin of all values that have none of their own
FIRST, LAST = np.triu_indices(BINS + 1)  # the ends of every interval of bins
MOST_SEGMENTS, MOST_CONDITIONS, MOST_VALUES = 3, 3, 4
BEAM = 4
LEAST_ROWS, LEAST_SHARE, MOST_SHARE = 15, 0.01, 0.5
PER_CUT = 0.94  # a rule's score is multiplied by this for each number or value that it names
WORSE, SURELY_WORSE = 2.0, 1.3  # times the other rows' loss: as measured, and at the least

Mask = Any
Picked = dict[int, Index]  # the bins that a rule allows, by column


@dataclass(frozen=True)
class Binned:
    """A column as bins: between `edges`, or one for each of its commonest `values`."""

    name: Hashable
    codes: Index
    edges: list[Any]
    values: list[str] | None = None

    @cached_property
    def cuts(self) -> Floats:
        """How many numbers or values each interval names. It is infinite for no condition."""
        if self.values is not None:
            return np.where((FIRST == 0) & (LAST < MOST_VALUES), LAST + 1, np.inf)
        cuts = (FIRST > 0) * 1 + (len(self.edges) > LAST)
        return np.where((cuts > 0) & ((len(self.edges) >= LAST) | (FIRST == BINS)), cuts, np.inf)

    def condition(self, bins: Index) -> list[str | None] | tuple[Any, Any]:
        if self.values is not None or bins[0] == BINS:
            return [None if at == BINS else (self.values or [])[at] for at in sorted(bins)]
        ends = [None, *self.edges, *[None] * BINS]
        return ends[bins[0]], ends[bins[-1] + 1]


def bin_columns(frame: pd.DataFrame) -> list[Binned]:
    found = []
    for name, role in find_roles(frame).items():
        column = frame[name]
        if role == "date":
            found.append(_bin_dates(name, as_times(column)))
        elif role == "number" and column.dtype.kind in "iuf" and column.nunique() > 2:
            found.append(_bin_numbers(name, column.to_numpy(np.float64, na_value=np.nan)))
        elif role != "text":
            texts = column.astype(str).where(column.notna())
            values = texts.value_counts().index[:RARE]
            codes = values.get_indexer(pd.Index(texts)) % BINS
            found.append(Binned(name, np.where(column.isna(), BINS, codes), [], values.tolist()))
    return found


def _bin_numbers(name: Hashable, values: Floats) -> Binned:
    """Each edge is the roundest number near its quantile."""
    known, places = values[np.isfinite(values)], np.arange(1, BINS)
    near = np.clip(np.add.outer([-0.3, 0, 0.3], places) / BINS, 0, 1)
    low, middle, high = np.quantile(known, near, method="lower") if len(known) else near
    digits = -np.floor(np.log10(np.where(high > low, high - low, 1))).astype(int)
    rounded = [round(one, at) for one, at in zip(middle.tolist(), digits.tolist(), strict=True)]
    edges = np.unique(np.where(high > low, rounded, middle))
    codes = np.where(np.isnan(values), BINS, np.searchsorted(edges, values))
    return Binned(name, codes, edges.tolist())


def _bin_dates(name: Hashable, dates: "pd.Series[Any]") -> Binned:
    edges = pd.DatetimeIndex(dates.quantile(np.arange(1, BINS) / BINS))
    edges = edges.floor("D" if edges[-1] - edges[0] > pd.Timedelta(days=BINS) else "s").unique()
    codes = np.where(dates.isna(), BINS, np.searchsorted(edges.to_numpy(), dates.to_numpy()))
    return Binned(name, codes, [str(edge).removesuffix(" 00:00:00") for edge in edges])


def find_segments(
    columns: list[Binned], losses: Floats, levels: Floats, means: Means
) -> Iterator[Rule]:
    """Each is sought among the rows that the earlier ones have left.

    Large targets excuse large misses, as far as they do so outside the segment. `levels` are the
    predicted targets.
    """
    if not columns:
        return
    left = np.ones(len(losses), dtype=bool)
    seeks = np.unique(means.blocks, return_inverse=True)[1] % 2 == 0
    codes = np.column_stack([column.codes for column in columns])

    losses = losses.clip(max=np.quantile(losses, 0.99) or np.inf)  # a few wild rows are no segment
    for _ in range(MOST_SEGMENTS):
        excused = losses / growth_with_level(levels, losses, left).clip(min=1)
        for values in [losses, *[excused] * bool(levels.any())]:
            search = Search(columns, codes, np.sqrt(values), means.weights)
            if not (picked := search.on(left & seeks).best()):
                continue
            inside = search.mask(picked)
            growth = growth_with_level(levels, losses, left & ~inside)
            excuse = max(np.median(growth[left & inside]) / np.median(growth[left & ~inside]), 1)
            ratio = _log_ratio(losses, inside & left & ~seeks, ~inside & left & ~seeks, means)
            if _is_confirmed(ratio - np.log(excuse)):
                break
        else:
            return
        picked = search.on(left).best(picked)
        # A condition stays only if the rows that it shuts out are not bad too.
        for at in list(picked):
            wider = search.mask(rest := {k: v for k, v in picked.items() if k != at})
            shut_out = left & wider & ~search.mask(picked)
            if _is_confirmed(_log_ratio(losses, shut_out, left & ~wider, means)):
                picked = rest
        yield {columns[at].name: columns[at].condition(bins) for at, bins in picked.items()}
        left &= ~search.mask(picked)


def _log_ratio(losses: Floats, inside: Mask, outside: Mask, means: Means) -> Floats:
    """A jackknife of their mean losses; NaN unless both hold rows of several blocks."""
    if min(len(np.unique(means.blocks[rows])) for rows in (inside, outside)) < 2:
        return np.full(1, np.nan)
    with np.errstate(all="ignore"):
        own, rest = (means(losses * rows) / means(rows * 1.0) for rows in (inside, outside))
        return np.asarray(np.log(own / (rest + 1e-3 * own)))


def _is_confirmed(ratio: Floats) -> bool:
    return bool(ratio[0] > np.log(WORSE) and interval(ratio).low > np.log(SURELY_WORSE))


@dataclass(frozen=True)
class Search:
    columns: list[Binned]
    codes: Index  # [row, column]
    values: Floats
    weights: Floats

    def on(self, rows: Mask) -> "Search":
        values, weights = self.values[rows], self.weights[rows]
        weights = weights / (weights.mean() if weights.any() else 1)
        centre = values @ weights / max(len(values), 1)
        return replace(self, codes=self.codes[rows], values=values - centre, weights=weights)

    def mask(self, picked: Picked) -> Mask:
        found = np.ones(len(self.codes), dtype=bool)
        for at, bins in picked.items():
            found &= np.isin(self.codes[:, at], bins)
        return found

    def best(self, start: Picked | None = None) -> Picked:
        """From each of the likeliest columns, conditions are added, revised and dropped."""
        starts = [start] if start else self._extended({}, most=1.0)[:BEAM]
        reached = [self._climb(picked) for picked in starts]
        best = max([*reached, *self._extended({})[:1]], key=self._score, default={})
        return best if self._score(best) > 0 else start or {}

    def _climb(self, picked: Picked) -> Picked:
        bases = [{k: v for k, v in picked.items() if k != freed} for freed in picked]
        bases += [picked] * (len(picked) < MOST_CONDITIONS)
        near = [one for base in bases for one in (base, *self._extended(base)[:1])]
        best = max(near, key=self._score)
        return self._climb(best) if self._score(best) > self._score(picked) else picked

    def _score(self, picked: Picked) -> float:
        weights = self.weights * self.mask(picked)
        ends = [self.columns[at].condition(bins) for at, bins in picked.items()]
        cuts = sum(len(one) - isinstance(one, tuple) * one.count(None) for one in ends)
        return float(self._scores(weights @ self.values, weights.sum(), cuts, MOST_SHARE))

    def _scores(self, total: Any, count: Any, cuts: Any, most: float) -> Any:
        least = max(LEAST_ROWS, LEAST_SHARE * len(self.codes))
        allowed = (count >= least) & (count <= most * len(self.codes))
        return allowed * total / np.sqrt(np.maximum(count, 1)) * PER_CUT**cuts

    def _extended(self, picked: Picked, most: float = MOST_SHARE) -> list[Picked]:
        """The rule with each other column's best condition, the best first."""
        rows, width = self.mask(picked), len(self.columns)
        cells = (self.codes[rows] + (BINS + 1) * np.arange(width)).ravel()
        counts, sums = (
            np.bincount(cells, np.repeat(one[rows], width), width * (BINS + 1)).reshape(width, -1)
            for one in (self.weights, self.weights * self.values)
        )
        # A set of values is an interval once they are ranked, each shrunk by its doubt.
        ranks = np.where(np.arange(BINS + 1) == RARE, np.inf, -sums / (counts + LEAST_ROWS))
        has_values = np.array([[column.values is not None] for column in self.columns])
        order = np.where(has_values, ranks.argsort(axis=1, kind="stable"), np.arange(BINS + 1))
        through = (np.take_along_axis(one, order, 1).cumsum(axis=1) for one in (sums, counts))
        padded = (np.pad(one, ((0, 0), (1, 0))) for one in through)
        total, count = (one[:, LAST + 1] - one[:, FIRST] for one in padded)
        scores = self._scores(total, count, np.array([one.cuts for one in self.columns]), most)
        scores[list(picked)] = 0
        best = scores.argmax(axis=1)
        return [
            picked | {at: order[at, FIRST[best[at]] : LAST[best[at]] + 1]}
            for at in np.argsort(-scores.max(axis=1), kind="stable")[:BEAM].tolist()
            if scores[at].max() > 0
        ]
