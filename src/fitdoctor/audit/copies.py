"""Tell rows that were copied from rows that repeat by nature."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fitdoctor.arrays import Index, as_pandas
from fitdoctor.problem.data import Problem

BY_CHANCE = 0.01  # a row with this many twins to be expected repeats by nature
ENOUGH_ROWS = 20


def find_copies(problem: Problem) -> Index | None:
    """A code per row, shared by exact copies of features and target; None if there are none."""
    if problem.task == "other" or _plainly_distinct(problem):
        return None
    groups = [] if problem.groups is None else [problem.groups]
    columns = [*_columns(problem.X), *groups, np.asarray(problem.y)]
    kind, log_chance = np.zeros(len(problem.truth), dtype=np.intp), np.zeros(len(problem.truth))
    for column in columns:
        codes, without_target = _factorize(column), kind.max() + 1
        kind = pd.factorize(kind * (codes.max() + 1) + codes)[0]
        if kind.max() + 1 == len(kind):
            return None
        log_chance += np.log(np.bincount(codes) / len(codes))[codes]
    counts = np.bincount(kind)
    # A typical row, such as "nothing measured", is far more frequent than the rest.
    typical = counts[kind] > max(10 * np.median(counts), 0.02 * len(kind))
    # Related columns repeat more than their values' shares say. It shows in rows that have the
    # same features and another target, which copying does not produce.
    often = len(counts) - without_target >= len(kind) - len(counts)
    natural = typical | (log_chance + np.log(len(kind)) > np.log(BY_CHANCE ** (3 if often else 1)))
    if problem.time is not None:
        kind = np.where(natural, pd.factorize(kind * len(kind) + problem.time)[0] + len(kind), kind)
    # If every row repeats a multiple of k times, the whole table was copied k times.
    times = int(np.gcd.reduce(counts)) if len(counts) >= ENOUGH_ROWS else 1
    turn = pd.Series(kind).groupby(kind).cumcount().to_numpy()
    originals = np.maximum(np.bincount(kind)[kind] // times, 1)
    copies = pd.factorize(kind * len(kind) + np.where(natural, turn % originals, 0))[0]
    return None if copies.max() + 1 == len(copies) else copies


def first_of_each(copies: Index, rows: Index) -> Index:
    return rows[np.sort(np.unique(copies[rows], return_index=True)[1])]


def _plainly_distinct(problem: Problem) -> bool:
    """A quick way out: most tables have a measured target or first column that never repeats."""
    X = problem.X
    measured = [problem.truth] if problem.task == "regression" else []
    if isinstance(X, np.ndarray) and X.ndim == 2 and X.dtype.kind == "f":
        measured.append(X[:, 0])
    return any((np.diff(np.sort(column)) > 0).all() for column in measured)


def _columns(X: Any) -> list[Any]:
    if sparse.issparse(X):
        # Two random projections identify a row, and its rarity stands for that of its values.
        return list((X @ np.random.default_rng(0).random((X.shape[1], 2))).T)
    if isinstance(X, np.ndarray) and X.ndim > 1:
        return list(X.reshape(len(X), -1).T)
    frame = as_pandas(X)
    columns = [frame.iloc[:, place] for place in range(frame.shape[1])]
    return columns * 2 if not hasattr(X, "columns") and len(columns) == 1 else columns


def _factorize(column: Any) -> Index:
    try:
        return np.asarray(pd.factorize(column, use_na_sentinel=False)[0])
    except TypeError:  # lists or dicts in the cells
        return pd.factorize(np.array([repr(value) for value in column]))[0]
