"""Means and centred cross-products of row sets, with each row visited as seldom as possible."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas

from fitdoctor.arrays import Floats, Index, take
from fitdoctor.engine.grid import Declined
from fitdoctor.problem.splits import Split

CHUNK_CELLS = 100_000  # a block of rows that stays in the processor's cache
MOST_BYTES = 2**27  # for the sums that are held at once
LEAST_SPREAD = 1e-5  # below this share of the raw sum, centring has cancelled too many digits


@dataclass(frozen=True)
class Moments:
    """Of the features and then the targets, side by side."""

    weight: float
    mean: Floats
    scatter: Floats  # the centred cross-products

    @cached_property
    def raw(self) -> Floats:
        return self.scatter + self.weight * np.outer(self.mean, self.mean)


class MomentTable:
    """Sums over each distinct overlap of the row sets, which then add up to every set's.

    Nested subsets of folds that follow one row order overlap in few ways, so one pass over the
    data serves them all. Folds in unrelated orders share only their largest subsets.
    """

    def __init__(self, X: Floats, targets: Floats, weights: Floats | None) -> None:
        self.X, self.targets, self.weights = X, targets, weights
        self.width: int = X.shape[1] + targets.shape[1]
        self._sums: dict[int, tuple[Index, Floats]] = {}

    def share(self, splits: list[Split]) -> None:
        largest = max(splits, key=lambda split: len(split.train)).train
        sample = largest[:: max(len(largest) // 200, 1)]
        self.shift = np.r_[self.X[sample].mean(axis=0), self.targets[sample].mean(axis=0)]
        if 2 * len(splits) * self._bytes > MOST_BYTES:
            return
        by_fold = defaultdict(list)
        for split in sorted(splits, key=lambda split: len(split.train)):
            by_fold[split.fold].append(split)
        folds = [fold for fold in by_fold.values() if _is_nested(fold)]
        if len(folds) > 1 and self._share([_chain(fold) for fold in folds]):
            return
        tops_shared = len(folds) > 1 and self._share([_chain(fold[-1:]) for fold in folds])
        for fold in folds:
            trains, validation = _chain(fold)
            self._share([(trains[:-1], None) if tops_shared else (trains, validation)])

    def has(self, rows: Index) -> bool:
        return id(rows) in self._sums

    def of(self, rows: Index) -> Moments:
        if self.has(rows):
            sums = self._sums[id(rows)][1]
            moments = self._centred(sums, self.shift)
            if (moments.scatter.diagonal() >= LEAST_SPREAD * sums.diagonal()[:-1]).all():
                return moments
        # Shifting by a row of the set itself leaves a constant column at exactly zero.
        first = rows[0] if self.weights is None else rows[self.weights[rows].argmax()]
        shift = np.r_[self.X[first], self.targets[first]]
        return self._centred(_mirrored(self._sum(rows, shift)), shift)

    @property
    def _bytes(self) -> int:
        return 8 * (self.width + 1) ** 2

    def _share(self, chains: list[tuple[list[Index], Index | None]]) -> bool:
        """Sum each overlap once, unless there are too many for that to pay."""
        total = len(self.X)
        places, signature, span = [], np.zeros(total, dtype=np.int64), 1
        for trains, validation in chains:
            place = np.full(total, len(trains) + 1, dtype=np.int16)
            if validation is not None:
                place[validation] = len(trains)
            start = 0
            for step, rows in enumerate(trains):
                place[rows[start:]], start = step, len(rows)
            counts = np.bincount(place, minlength=len(trains) + 2)
            held = 0 if validation is None else len(validation)
            if counts[:-2].sum() != start or counts[-2] != held:
                return False  # a row is repeated, or is on both sides
            places.append(place)
            signature *= len(trains) + 2
            signature += place
            span *= len(trains) + 2
            if span > 2**17:
                signature, span = _renumbered(signature, span)
        signature, span = _renumbered(signature, span)
        too_many = span > max(total // 40, 2 * len(chains)) or span * self._bytes > MOST_BYTES
        if len(chains) > 1 and too_many:
            return False
        order = signature.astype(np.uint16 if span < 2**16 else np.int64).argsort(kind="stable")
        atoms = np.split(order, np.bincount(signature).cumsum()[:-1])
        members = np.array([place[[atom[0] for atom in atoms]] for place in places])
        sets, masks = [], []
        for (trains, validation), member in zip(chains, members, strict=True):
            sets += [*trains, *([] if validation is None else [validation])]
            masks += [member <= step for step in range(len(trains))]
            masks += [] if validation is None else [member == len(trains)]
        if not sets:
            return True
        inside = np.array(masks)
        used = np.flatnonzero(inside.any(axis=0))
        sums = np.array([self._sum(atoms[atom], self.shift).T.ravel() for atom in used])
        for rows, summed in zip(sets, inside[:, used].astype(np.float64) @ sums, strict=True):
            self._sums[id(rows)] = rows, _mirrored(summed.reshape(self.width + 1, -1).T)
        return True

    def _sum(self, rows: Index, shift: Floats) -> Floats:
        """The upper triangle of the cross-products of [X - shift, targets - shift, 1]."""
        features = self.X.shape[1]
        sums = np.zeros((self.width + 1, self.width + 1), order="F")
        step = max(CHUNK_CELLS // self.width, 256)
        block = np.empty((min(step, len(rows)), self.width + 1))
        for start in range(0, len(rows), step):
            part = rows[start : start + step]
            filled = block[: len(part)]
            np.subtract(take(self.X, part), shift[:features], out=filled[:, :features])
            filled[:, features:-1] = self.targets[part] - shift[features:]
            filled[:, -1] = 1
            if self.weights is not None:
                filled *= np.sqrt(self.weights[part])[:, None]
            sums = blas.dsyrk(1.0, filled.T, beta=1.0, c=sums, overwrite_c=True)
        return np.asarray(sums)

    @staticmethod
    def _centred(sums: Floats, shift: Floats) -> Moments:
        weight, totals = sums[-1, -1], sums[-1, :-1]
        if not (weight > 0 and np.isfinite(sums.trace())):
            raise Declined("The rows have no weight, or values that are not finite.")
        return Moments(
            weight, shift + totals / weight, sums[:-1, :-1] - np.outer(totals, totals / weight)
        )


def _is_nested(fold: list[Split]) -> bool:
    last = fold[-1]
    return all(
        split.validation is last.validation
        and (split is last or np.array_equal(split.train, last.train[: len(split.train)]))
        for split in fold
    )


def _chain(fold: list[Split]) -> tuple[list[Index], Index | None]:
    return [split.train for split in fold], fold[-1].validation


def _renumbered(signature: Index, span: int) -> tuple[Index, int]:
    present = np.zeros(span, dtype=bool)
    present[signature] = True
    values = np.flatnonzero(present)
    codes = np.empty(span, dtype=np.int64)
    codes[values] = np.arange(len(values))
    return codes[signature], len(values)


def _mirrored(upper: Floats) -> Floats:
    whole = upper + upper.T
    np.fill_diagonal(whole, upper.diagonal())
    return whole
