"""Nearest neighbours: one search serves every k."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.utils import check_array

from fitdoctor.arrays import Floats, Index, as_float64, take
from fitdoctor.engine.grid import declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import Steps, Sweep, is_count, methods_of, values_of, varies_only
from fitdoctor.engine.sweeps.plain import fit_or_decline
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import with_setting
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PROBA

SPARE = 4  # neighbours beyond the largest k, which show where a tie ends
MOST_TREE_FEATURES = 15  # above this, algorithm="auto" searches by brute force
MOST_PARTITIONED = 20_000  # rows; among more, few enter a heap, and heaps win
BATCH_CELLS = 200_000
METRICS = ("minkowski", "euclidean", "manhattan", "chebyshev", "cosine")


class Neighbours(Sweep):
    name = "neighbours"
    is_nearly_free = True

    def __init__(self, model: Any, counts: list[int]) -> None:
        self.model, self.counts = model, counts

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[0]
        if type(model) not in (KNeighborsClassifier, KNeighborsRegressor) or len(settings) < 2:
            return None
        counts = values_of(settings, steps[0], "n_neighbors")
        known = varies_only(settings, f"{name}__n_neighbors") and all(map(is_count, counts))
        usual = model.weights in ("uniform", "distance") and model.metric in METRICS
        return cls(model, counts) if known and usual and model.metric_params is None else None

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        rows = len(subset.split.train)
        # From half the rows on, "auto" changes its algorithm, and with it the distances' rounding.
        most = rows if self.model.weights == "uniform" else rows // 2 - 1 - SPARE
        wanted = [setting for setting in wanted if self.counts[setting] <= most]
        if wanted:
            search = _Search(self.model, subset, [self.counts[setting] for setting in wanted])
            classes = subset.classes if search.classify else None
            yield Answers(wanted, methods_of(self.model), search.respond, classes)


class _Search:
    def __init__(self, model: Any, subset: Subset, counts: list[int]) -> None:
        self.model, self.subset, self.counts = model, subset, counts
        self.classify = subset.problem.task == "classification"
        truth = subset.problem.truth[subset.split.train]
        self.targets = np.unique(truth, return_inverse=True)[1] if self.classify else truth
        self.refit = cache(
            lambda k: fit_or_decline(with_setting(model, {"n_neighbors": k}), subset)
        )
        self.votes = cache(self._votes)
        self.reach = min(max(counts) + SPARE, len(truth))
        X = subset.X("fit")
        with declining():
            values = check_array(X, accept_sparse="csr", dtype=(np.float64, np.float32))
        # Brute force forms squared distances by subtraction, so its noise grows with the values.
        precision = 1e-5 if values.dtype == np.float32 else 1e-13
        self.noise = precision * max(float(abs(values).max()) ** 2 * values.shape[1], 1e-300)
        self.noise = precision if model.metric == "cosine" else self.noise
        narrow = not sparse.issparse(X) and values.shape[1] <= MOST_TREE_FEATURES
        self.uses_tree = narrow and model.algorithm != "brute" and model.metric != "cosine"

    def respond(self, method: str, side: Side) -> Any:
        votes = self.votes(side)
        if not self.classify or method == PROBA:
            return votes
        return self.subset.classes[votes.argmax(axis=-1)]

    def _votes(self, side: Side) -> Floats:
        """Mean targets [k, row], or class shares [k, row, class]."""
        with declining():
            check_array(queries := self.subset.X(side), accept_sparse="csr")
        distances, places = self._nearest(queries)
        targets = self.targets[places]
        weights = None if self.model.weights == "uniform" else _closeness(distances)
        votes = self._running_means(targets, weights)
        squares = distances if self.model.metric == "cosine" else distances**2
        tied = np.diff(squares, axis=1) <= self.noise
        for at, k in enumerate(self.counts):
            doubtful = self._tie_matters(tied, targets, k)
            if self.classify and weights is not None and votes.shape[2] > 1:
                doubtful |= np.diff(np.sort(votes[at])[:, -2:])[:, 0] < 1e-9
            if doubtful.any():
                votes[at, doubtful] = self._ask_the_estimator(k, side, np.flatnonzero(doubtful))
        return votes

    def _nearest(self, queries: Any) -> tuple[Floats, Index]:
        model, search = self.model, self.refit(self.reach)
        X, rows = as_float64(self.subset.X("fit")), as_float64(queries)
        plain = search.effective_metric_ == "euclidean" and model.weights == "uniform"
        if self.uses_tree or not plain or X is None or rows is None or len(X) > MOST_PARTITIONED:
            return search.kneighbors(queries)  # type: ignore[no-any-return]
        search.kneighbors(take(queries, np.arange(1)))  # it checks the columns
        return _by_partition(X, check_array(rows), self.reach)

    def _running_means(self, targets: Any, weights: Floats | None) -> Floats:
        ends = np.array(self.counts) - 1
        totals = ends + 1.0 if weights is None else weights.cumsum(axis=1)[:, ends]

        def means(values: Any) -> Any:
            sums = (values if weights is None else values * weights).cumsum(axis=1)[:, ends]
            return (sums / totals).T

        if not self.classify:
            return np.array(means(targets))
        return np.stack(
            [means(targets == code) for code in range(len(self.subset.classes))], axis=-1
        )

    def _tie_matters(self, tied: Any, targets: Any, k: int) -> Any:
        """Rows whose k-th neighbour ties with a further one of another target, or an unseen one."""
        doubtful = np.zeros(len(tied), dtype=bool)
        if k == self.reach or not len(rows := np.flatnonzero(tied[:, k - 1])):
            return doubtful
        runs = np.c_[np.zeros(len(rows)), (~tied[rows]).cumsum(axis=1)]
        in_tie = runs == runs[:, [k - 1]]
        mixed = (in_tie & (targets[rows] != targets[rows, k - 1, None])).any(axis=1)
        doubtful[rows] = mixed | in_tie[:, -1]
        return doubtful

    def _ask_the_estimator(self, k: int, side: Side, rows: Index) -> Any:
        model, X = self.refit(k), self.subset.X(side)
        ask = model.predict_proba if self.classify else model.predict
        if self.uses_tree and k < len(self.targets) // 2:
            return ask(take(X, rows))
        return ask(X)[rows]  # brute force may break a tie by a row's place in its batch


def _by_partition(X: Floats, queries: Floats, count: int) -> tuple[Floats, Index]:
    """For many neighbours, partitioning whole rows of distances beats scikit-learn's heaps.

    The rows are dealt into groups: the nearest rows lie in the groups with the nearest members.
    """
    depth = max(min(int(np.sqrt(len(X) / count)), 16), 1)
    groups = -(-len(X) // depth)
    right = np.zeros((X.shape[1] + 1, depth * groups))
    right[-1] = np.finfo(float).max  # the padding is nobody's neighbour
    right[:-1, : len(X)], right[-1, : len(X)] = -2 * X.T, (X**2).sum(axis=1)
    left = np.column_stack([queries, np.ones(len(queries))])
    squares, places = np.empty((len(left), count)), np.empty((len(left), count), dtype=np.intp)
    step = max(BATCH_CELLS // len(X), 32)
    for batch in (slice(start, start + step) for start in range(0, len(left), step)):
        to_all = left[batch] @ right
        row = np.arange(len(to_all))[:, None]
        near = (
            to_all.reshape(len(row), depth, groups).min(axis=1).argpartition(count - 1)[:, :count]
        )
        members = (near[:, None] + groups * np.arange(depth)[:, None]).reshape(len(row), -1)
        found = to_all.take(members + row * to_all.shape[1])
        nearest = found.argpartition(count - 1)[:, :count]
        squares[batch], places[batch] = found[row, nearest], members[row, nearest]
    order = squares.argsort()
    squares = np.take_along_axis(squares, order, axis=1) + (queries**2).sum(axis=1)[:, None]
    return np.sqrt(squares.clip(min=0)), np.take_along_axis(places, order, axis=1)


def _closeness(distances: Floats) -> Floats:
    """Inverse distances; where a row has exact matches, only they count."""
    exact = distances == 0
    return np.where(exact[:, :1], exact, 1 / np.where(exact, 1, distances))
