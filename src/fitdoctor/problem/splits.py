"""The one way to split rows: test rows, folds and nested training subsets."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state

from fitdoctor.arrays import Index, count_rows, take, thin
from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.problem.data import Problem

LATE_SHARE = 0.3  # of a time series, covered by its validation windows


@dataclass(frozen=True, eq=False)
class Split:
    train: Index
    validation: Index
    fold: int = 0

    @cached_property
    def digest(self) -> str:
        digest = hashlib.sha256(self.train.tobytes())
        digest.update(b"|" + self.validation.tobytes())
        return digest.hexdigest()


@dataclass(frozen=True, eq=False)
class Folds:
    """Splits whose training rows stand in the order in which a learning curve adds them."""

    splits: list[Split]
    units: Index | None = None  # subsets end where a unit ends
    latest_last: bool = False  # a time series grows backwards, from the end of `train`

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def largest(self) -> int:
        return min(len(split.train) for split in self.splits)

    def at(self, size: int) -> list[Split]:
        """Each fold with `size` training rows, or the whole units that come nearest."""
        return [Split(self._head(s.train, size), s.validation, s.fold) for s in self.splits]

    def apart(self, size: int) -> tuple[list[Split], list[Split]]:
        """For each fold, two samples of `size` rows that share none. The first is `at(size)`.

        But in a time series both span the history, or their drift would pass for variance.
        """
        firsts, seconds = [], []
        for split in self.splits:
            if self.latest_last:
                places = np.random.default_rng(split.fold).permutation(len(split.train))
                first, second = (split.train[np.sort(places[at : at + size])] for at in (0, size))
            else:
                first = self._head(split.train, size)
                second = self._head(split.train[len(first) :], size)
            firsts.append(replace(split, train=first))
            seconds.append(replace(split, train=second))
        return firsts, seconds

    def thinned(self, train_rows: int, validation_rows: int) -> "Folds":
        """The same folds with no more than about this many rows on each side."""
        splits = [
            Split(s.train, thin(s.validation, validation_rows), s.fold)
            for s in (self.at(train_rows) if train_rows < self.largest else self.splits)
        ]
        return Folds(splits, self.units, self.latest_last)

    def at_each(self, sizes: Index) -> tuple[Index, list[list[Split]]]:
        """The folds at each size. With whole units, the sizes are those really reached."""
        by_size = [self.at(int(size)) for size in sizes]
        if self.units is None or self.latest_last:
            return sizes, by_size
        reached = [round(float(np.mean([len(s.train) for s in splits]))) for splits in by_size]
        distinct, first = np.unique(reached, return_index=True)
        return distinct, [by_size[at] for at in first]

    def _head(self, train: Index, size: int) -> Index:
        if self.latest_last:
            return train[-size:]
        if self.units is not None and size < len(train):
            ends = np.r_[np.flatnonzero(np.diff(self.units[train])) + 1, len(train)]
            size = ends[np.abs(ends - size).argmin()]
        return train[:size]


def make_folds(
    problem: Problem,
    cv: Any,
    seed: int,
    *,
    repeats: int = 1,
    nested: bool = True,
    split_params: dict[str, Any] | None = None,
) -> Folds:
    """Shuffled, stratified folds of whole groups; forward in time where there is a time.

    A splitter decides the folds itself; `nested` then only orders its training rows.
    """
    if not is_fold_count(cv):
        splits = splitter_splits(problem, cv, split_params)
        return _in_growing_order(problem, splits, seed) if nested else Folds(splits)
    count = int(cv)
    if problem.time is not None:
        return Folds(_forward_splits(problem, count, seed), latest_last=True)
    splits = []
    for repeat in range(repeats):
        order, fold_of = _deal(problem, count, np.random.default_rng([seed, repeat]))
        for fold in range(count):
            held = fold_of == fold
            splits.append(Split(order[~held], np.sort(order[held]), len(splits)))
    return Folds(splits, problem.units)


def their_folds(
    problem: Problem, cv: Any, shuffle: bool, random_state: Any, split_params: dict[str, Any] | None
) -> Folds:
    """scikit-learn's: training rows as the splitter lists them, or permuted from one generator."""
    splits = splitter_splits(problem, cv, split_params)
    if not shuffle:
        return Folds(splits)
    generator = check_random_state(random_state)
    return Folds([Split(generator.permutation(s.train), s.validation, s.fold) for s in splits])


def as_seed(random_state: Any) -> int:
    if isinstance(random_state, int | np.integer) and 0 <= random_state < 2**32:
        return int(random_state)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    if random_state is None or isinstance(random_state, np.random.RandomState):
        return int(check_random_state(random_state).randint(2**31 - 1))
    raise ArgumentError(f"random_state must be a whole number from 0 up; got {random_state!r}.")


def in_unrelated_orders(problem: Problem, folds: Folds, seed: int) -> Folds:
    """Each fold with an order of its own, so that the small subsets are different draws.

    One order for all lets least squares share more work, but its small subsets nearly coincide.
    """
    if folds.latest_last:
        return folds
    rng = np.random.default_rng([seed, len(folds), 1])
    splits = [
        Split(shuffled(problem.only(s.train), rng), s.validation, s.fold) for s in folds.splits
    ]
    return Folds(splits, folds.units)


def is_fold_count(cv: Any) -> bool:
    if isinstance(cv, Integral) and int(cv) < 2:
        raise ArgumentError(f"cv must be at least 2 folds; got {cv}.")
    return isinstance(cv, Integral)


def splitter_splits(problem: Problem, cv: Any, params: dict[str, Any] | None) -> list[Split]:
    """The splits of a scikit-learn `cv`, as it makes them."""
    if isinstance(cv, str | float | type):
        raise ArgumentError(f"cv must be a number of folds, a splitter or splits; got {cv!r}.")
    rows, X, y = problem.rows, problem.X, problem.y
    if not hasattr(cv, "split") and not is_fold_count(cv):
        return _listed_splits(problem, cv)
    groups = problem.groups if problem.group_labels is None else problem.group_labels
    params = {"groups": groups} if params is None else params
    if problem.time is not None:
        rows = rows[problem.time[rows].argsort(kind="stable")]
    if problem.time is not None or len(rows) < count_rows(X):
        X, y, params = take(X, rows), take(y, rows), {"groups": take(groups, rows)}
    splitter = check_cv(cv, y, classifier=problem.task == "classification")
    try:
        pairs = list(splitter.split(X, y, **params))
    except ValueError as error:
        raise InputError(f"{type(splitter).__name__} cannot split these rows: {error}") from error
    return [Split(rows[train], rows[held], fold) for fold, (train, held) in enumerate(pairs)]


def _listed_splits(problem: Problem, pairs: Any) -> list[Split]:
    """Listed splits count rows of the whole of X, so rows set aside are taken out of them."""
    everything = np.arange(count_rows(problem.X))
    usable = np.isin(everything, problem.rows)
    splits = []
    for fold, pair in enumerate(pairs):
        train, held = (everything[np.asarray(side)] for side in pair)
        splits.append(Split(train[usable[train]], held[usable[held]], fold))
    if not splits:
        raise InputError("cv holds no splits. A generator is spent after one use: pass a list.")
    return splits


def split_off_test(problem: Problem, share: float, seed: int) -> tuple[Index, Index]:
    """The rows to work on, and the test rows: the latest ones, if there is a time."""
    rng = np.random.default_rng([seed, 10**6])
    rows = problem.rows
    if problem.time is not None:
        rows = rows[problem.time[rows].argsort(kind="stable")]
        cut = _time_cuts(problem.time[rows], np.array([1 - share]))[0]
        work, test = _without_shared_groups(problem, rows[:cut], rows[cut:], rng)
        return np.sort(work), np.sort(test)
    order = shuffled(problem, rng)
    # Every class leads the order with one row, so the tail never holds all of a class.
    work = Folds([Split(order, order)], problem.units).at(round(len(rows) * (1 - share)))[0].train
    if len(work) == len(rows):
        raise InputError("Too few groups to set test rows aside. At least 5 are needed.")
    return np.sort(work), np.sort(order[len(work) :])


def shuffled(problem: Problem, rng: np.random.Generator) -> Index:
    """The rows in random order, a unit's rows together, every prefix stratified."""
    return _deal(problem, 1, rng)[0]


def _deal(problem: Problem, count: int, rng: np.random.Generator) -> tuple[Index, Index]:
    """A stratified order of the rows, and the fold of each row in that order."""
    rows, units = problem.rows, problem.units
    classes = problem.truth[rows] if problem.task == "classification" else None
    if units is None:
        _require(len(rows), count, "rows")
        order, folds = _stratify(len(rows), classes, count, rng)
        return rows[order], folds
    _, unit_of, sizes = np.unique(units[rows], return_inverse=True, return_counts=True)
    _require(len(sizes), count, "groups")
    if classes is not None:
        # A unit counts as its rarest class, which is the one that must be spread out.
        rarity = np.bincount(classes).argsort(kind="stable").argsort()
        rarest = np.full(len(sizes), len(rarity))
        np.minimum.at(rarest, unit_of, rarity[classes])
        classes = rarest
    order, folds = _stratify(len(sizes), classes, count, rng)
    place = order.argsort()[unit_of]
    by_place = place.argsort(kind="stable")
    return rows[by_place], folds[place[by_place]]


def _stratify(
    total: int, classes: Index | None, count: int, rng: np.random.Generator
) -> tuple[Index, Index]:
    order = rng.permutation(total)
    folds = np.arange(total) % count
    if classes is None:
        return order, folds
    by_class = order[classes[order].argsort(kind="stable")]
    sizes = np.bincount(classes)
    rank = np.arange(total) - np.repeat(sizes.cumsum() - sizes, sizes)
    spread = (rank / np.repeat(sizes, sizes)).argsort(kind="stable")
    return by_class[spread], folds[spread]


def _require(found: int, count: int, what: str) -> None:
    if found < count:
        raise InputError(
            f"Too few {what}: {found} cannot fill {count} folds. Lower cv, or add more."
        )


def _in_growing_order(problem: Problem, splits: list[Split], seed: int) -> Folds:
    """Order all folds' training rows alike, which lets sweeps share work between folds."""
    place = problem.time
    if place is None:
        order = shuffled(problem, np.random.default_rng([seed, 0]))
        place = np.empty(problem.rows.max() + 1, dtype=np.intp)
        place[order] = np.arange(len(order))
    else:  # an early window's short history would end the whole curve
        longest = max(len(split.train) for split in splits)
        late = [split for split in splits if 2 * len(split.train) >= longest]
        splits = [replace(split, fold=fold) for fold, split in enumerate(late)]
    kind: Any = None if problem.time is None else "stable"
    ordered = [
        Split(s.train[place[s.train].argsort(kind=kind)], s.validation, s.fold) for s in splits
    ]
    return Folds(ordered, problem.units, latest_last=problem.time is not None)


def _forward_splits(problem: Problem, count: int, seed: int) -> list[Split]:
    assert problem.time is not None
    rows = problem.rows[problem.time[problem.rows].argsort(kind="stable")]
    starts = np.linspace(1 - LATE_SHARE, 1, count, endpoint=False)
    cuts = [*np.unique(_time_cuts(problem.time[rows], starts)), len(rows)]
    rng = np.random.default_rng(seed)
    return [
        Split(*_without_shared_groups(problem, rows[:start], rows[start:end], rng), fold)
        for fold, (start, end) in enumerate(pairwise(cuts))
    ]


def _time_cuts(times: Index, shares: Any) -> Index:
    """The places nearest to these shares of the sorted times at which the time changes."""
    changes = np.flatnonzero(np.diff(times)) + 1
    if not len(changes):
        raise InputError("The time has too few different values to look forward. Leave it out.")
    return np.array([changes[np.abs(changes - share * len(times)).argmin()] for share in shares])


def _without_shared_groups(
    problem: Problem, past: Index, future: Index, rng: np.random.Generator
) -> tuple[Index, Index]:
    groups = problem.groups
    if groups is None:
        return past, future
    held = np.unique(groups[future])
    if np.isin(groups[past], held).mean() > 0.5:  # a panel: holding out all would leave no past
        held = rng.permutation(held)[: max(len(held) // 4, 1)]
    past = past[~np.isin(groups[past], held)]
    if not len(past):
        raise InputError("Too few groups to keep them apart in time. Leave out the groups.")
    return past, future[np.isin(groups[future], held)]
