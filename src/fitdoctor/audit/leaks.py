"""Columns that give the target away, judged on the problem's own rows only."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, thin
from fitdoctor.problem.data import Problem

SAMPLE_ROWS = 5000
ALONE = 0.99  # the share of the target that one column must explain
TOGETHER = 0.9995  # and that two or three must
MOST_COMBINED = 40
LEAST_ROWS = 15  # outside the commonest class
RARE, ALONE_IF_RARE = 0.15, 0.9  # among few rows, one miss costs a larger share


@dataclass(frozen=True)
class Leak:
    columns: tuple[Hashable, ...]
    explained: float


def find_leaks(frame: pd.DataFrame, problem: Problem) -> list[Leak]:
    """Columns that give the target away: each alone, or a sum or product of two or three."""
    rows = thin(problem.rows, SAMPLE_ROWS)
    classify, enough = problem.classifies, ALONE
    if frame.shape[1] < 2 or len(rows) < 20:
        return []
    if classify:
        others = len(rows) - np.bincount(problem.truth[rows]).max()
        if others < LEAST_ROWS:
            return []
        enough = ALONE_IF_RARE if others < RARE * len(rows) else ALONE
    else:  # one row far out would be most of the variance, and any column could explain it
        rows = np.delete(rows, [problem.truth[rows].argmin(), problem.truth[rows].argmax()])
        frame = frame.drop(columns=lags(frame, problem))
    frame, truth = frame.take(rows).reset_index(drop=True), problem.truth[rows]
    shares = {name: _explained_alone(column, truth, classify) for name, column in frame.items()}
    leaks = [Leak((name,), share) for name, share in shares.items() if share >= enough]
    if problem.time is not None and not classify:
        order = problem.time[rows].argsort(kind="stable")
        leaks = [
            one for one in leaks if not _is_trend(frame[one.columns[0]].take(order), truth[order])
        ]
    # A column that nearly gives it away may be one term of a sum that does so exactly.
    whole = [leak.columns[0] for leak in leaks if classify or leak.explained >= TOGETHER]
    numbers = frame.drop(columns=whole).select_dtypes("number", exclude="timedelta")
    numbers = numbers.astype(np.float64).replace([np.inf, -np.inf], np.nan)
    numbers = numbers.loc[:, numbers.notna().mean() > 0.9].dropna()
    if numbers.shape[1] < 2 or len(numbers) < 20:
        return leaks
    target = truth[numbers.index].astype(np.float64)
    if classify:
        combined = _comparison(numbers, target) if len(problem.classes) == 2 else None
    else:
        combined = _sum(numbers, target)
        positive = numbers.loc[:, numbers.min() > 0]
        if combined is None and target.min() > 0 and positive.shape[1] > 1:
            combined = _sum(positive.apply(np.log), np.log(target))
    if combined is None:
        return leaks
    return [combined, *(leak for leak in leaks if leak.columns[0] not in combined.columns)]


def lags(frame: pd.DataFrame, problem: Problem) -> list[Hashable]:
    """The columns that hold earlier values of the target itself."""
    rows = (
        problem.rows
        if problem.time is None
        else problem.rows[problem.time[problem.rows].argsort(kind="stable")]
    )
    rows = rows[-SAMPLE_ROWS:]
    truth, found = pd.Index(problem.truth[rows]), []
    first_seen = pd.Series(np.arange(len(rows)), truth)[~truth.duplicated()]
    for name, column in frame.select_dtypes("number", exclude="timedelta").items():
        values = column.to_numpy(np.float64, na_value=np.nan)[rows]
        earlier = first_seen.reindex(values).to_numpy() < np.arange(len(rows))
        # Rows that were set aside leave holes, and a level may stay put for a while.
        if earlier.mean() > 0.5 and (values != truth).mean() > 0.2 and truth.nunique() >= 20:
            found.append(name)
    return found


def _is_trend(column: "pd.Series[Any]", truth: Floats) -> bool:
    """A smooth series is a function of anything that grows with time. A leak has its steps too."""
    if column.dtype.kind not in "iuf":
        return column.dtype.kind == "M"
    steps = pd.DataFrame({"column": column.to_numpy(np.float64), "target": truth}).diff()
    return not abs(steps.corr("spearman").to_numpy()[0, 1]) > 0.7


def _explained_alone(column: "pd.Series[Any]", truth: Any, classify: bool) -> float:
    """How well each row's neighbour in this column predicts it, beyond chance."""
    numeric = pd.api.types.is_numeric_dtype(column) or column.dtype.kind == "M"
    codes = pd.factorize(column if numeric else column.astype(str), sort=True)[0]
    mixed = np.random.default_rng(0).permutation(len(codes))  # so that ties ignore the row order
    order = mixed[codes[mixed].argsort(kind="stable")]
    before, after = truth[order[:-1]], truth[order[1:]]
    paired = np.diff(codes[order]) == 0
    if not numeric and paired.mean() < 0.5:
        return 0.0
    if paired.mean() >= 0.5:
        before, after = before[paired], after[paired]
    if classify:
        shares = np.bincount(truth) / len(truth)
        boundaries = 0 if paired.mean() >= 0.5 else (shares > 0).sum() - 1
        misses, chance = ((before != after).sum() - boundaries) / len(before), 1 - (shares**2).sum()
    else:
        misses, chance = ((before - after) ** 2).mean() / 2, truth.var()
        if numeric and column.dtype.kind != "M" and column.notna().all() and column.nunique() > 1:
            with np.errstate(all="ignore"):
                line = 1 - np.corrcoef(column.to_numpy(np.float64), truth)[0, 1] ** 2
            misses = np.fmin(misses, line * chance)
    return float(min(1 - misses / chance, 1.0)) if chance > 0 else 0.0


def _sum(numbers: pd.DataFrame, target: Floats) -> Leak | None:
    """The fewest columns, two or three, of which the target is a weighted sum."""
    numbers = numbers.loc[:, numbers.std() > 0]
    if numbers.shape[1] < 2 or not target.std():
        return None
    X = ((numbers - numbers.mean()) / numbers.std(ddof=0)).to_numpy()
    gram, right = X.T @ X / len(X), X.T @ (target - target.mean()) / target.std() / len(X)
    slopes = np.linalg.solve(gram + 1e-8 * np.eye(len(gram)), right)
    if slopes @ right < TOGETHER:
        return None
    heaviest = np.sort(np.argsort(-np.abs(slopes))[:MOST_COMBINED])
    for count in (2, 3)[: len(heaviest) - 1]:
        sets = np.array(list(combinations(heaviest, count)))
        grams = gram[sets[:, :, None], sets[:, None, :]] + 1e-10 * np.eye(count)
        slopes = np.linalg.solve(grams, right[sets][..., None])[..., 0]
        explained = (slopes * right[sets]).sum(axis=1)
        if explained.max() >= TOGETHER:
            return Leak(tuple(numbers.columns[sets[explained.argmax()]]), float(explained.max()))
    return None


def _comparison(numbers: pd.DataFrame, target: Floats) -> Leak | None:
    """Two columns whose sum or difference separates two classes without a single miss."""
    values, second = numbers.to_numpy()[:, :MOST_COMBINED], target == 1
    if min(second.sum(), (~second).sum()) < LEAST_ROWS:
        return None
    for a, b in combinations(range(values.shape[1]), 2):
        for combined in (values[:, a] - values[:, b], values[:, a] + values[:, b]):
            ones, zeros = combined[second], combined[~second]
            if ones.min() > zeros.max() or zeros.min() > ones.max():
                return Leak((numbers.columns[a], numbers.columns[b]), 1.0)
    return None
