"""Checks that read the target, on the problem's own rows only: leaks, order, rare classes."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.problem.arrays import Floats, thin
from fitdoctor.problem.data import Problem

SAMPLE_ROWS = 5000
ALONE = 0.99  # the share of the target that one column must explain
TOGETHER = 0.9995  # and that two or three must
MOST_COMBINED = 40
RARE_ROWS, RARE_SHARE = 10, 0.03


@dataclass(frozen=True)
class Leak:
    columns: tuple[Hashable, ...]
    explained: float


def find_leaks(frame: pd.DataFrame, problem: Problem) -> list[Leak]:
    """Columns that give the target away: each alone, or a sum or product of two or three."""
    rows = thin(problem.rows, SAMPLE_ROWS)
    frame, truth = frame.take(rows).reset_index(drop=True), problem.truth[rows]
    if frame.shape[1] < 2 or len(rows) < 20:
        return []
    classify = problem.task == "classification"
    shares = {name: _explained_alone(column, truth, classify) for name, column in frame.items()}
    leaks = [Leak((name,), share) for name, share in shares.items() if share >= ALONE]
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
    if min(second.sum(), (~second).sum()) < 15:
        return None
    for a, b in combinations(range(values.shape[1]), 2):
        for combined in (values[:, a] - values[:, b], values[:, a] + values[:, b]):
            ones, zeros = combined[second], combined[~second]
            if ones.min() > zeros.max() or zeros.min() > ones.max():
                return Leak((numbers.columns[a], numbers.columns[b]), 1.0)
    return None


def order_likeness(problem: Problem) -> float | None:
    """How much alike the targets of neighbouring rows are, if clearly more than by chance."""
    truth = problem.truth[problem.rows]
    if problem.task == "classification":
        chance = ((problem.class_counts / len(truth)) ** 2).sum()
        likeness = ((truth[1:] == truth[:-1]).mean() - chance) / (1 - chance)
    else:
        ranks = pd.Series(truth).rank().to_numpy()
        likeness = np.corrcoef(ranks[1:], ranks[:-1])[0, 1]
    return float(likeness) if likeness > max(0.25, 4 / np.sqrt(len(truth))) else None


def rare_classes(problem: Problem) -> dict[str, int]:
    counts = problem.class_counts
    rare = (counts < RARE_ROWS) | (counts < min(RARE_SHARE, 0.2 / len(counts)) * counts.sum())
    return {
        str(label): int(count)
        for label, count in zip(problem.classes[rare], counts[rare], strict=True)
    }
