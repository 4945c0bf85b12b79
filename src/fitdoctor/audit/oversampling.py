"""Rows that SMOTE and its kin made up: each lies on the line between two rows of its class."""

import numpy as np
from scipy import sparse
from sklearn.neighbors import NearestNeighbors

from fitdoctor.arrays import Floats, Index, as_pandas, thin
from fitdoctor.problem.data import Problem

NEIGHBOURS = 80  # most of them are made up too, and both ends must be among them
FIRST_LOOK = 40  # rows of each class
LEAST_SHARE = 0.1  # of a class
MOST_COLUMNS, MOST_CLASSES = 20, 20
BATCH = 500
PARALLEL = 1e-5  # one less the cosine
COMMON_LINE = 0.2  # of the rows that lie between two others


def find_made_up(problem: Problem) -> Index:
    """Their places in X."""
    X, none = problem.X, problem.rows[:0]
    is_table = not sparse.issparse(X) and len(getattr(X, "shape", ())) == 2
    if not is_table or not 2 <= len(problem.classes) <= MOST_CLASSES:
        return none
    numbers = as_pandas(X).select_dtypes([np.float64, np.float32])
    sample = numbers.iloc[thin(problem.rows, 1000)].to_numpy()
    # Whole numbers lie on a lattice, where three in a line are common.
    measured = np.flatnonzero((sample % 1 > 0).any(axis=0) & np.isfinite(sample).all(axis=0))
    measured = measured[:MOST_COLUMNS]
    if len(measured) < 2:
        return none
    points = np.nan_to_num(numbers.iloc[:, measured].to_numpy(np.float64, na_value=0), posinf=0)
    classes = [
        problem.rows[problem.truth[problem.rows] == code] for code in range(len(problem.classes))
    ]
    classes = [rows for rows in classes if len(rows) >= FIRST_LOOK / 2]
    shares = [
        _lines(points[rows], points[thin(rows, FIRST_LOOK)]).any(axis=1).mean() for rows in classes
    ]
    if not shares or min(shares) >= LEAST_SHARE:  # then the table is a line, or was interpolated
        return none
    suspects = [rows for rows, share in zip(classes, shares, strict=True) if share >= LEAST_SHARE]
    return np.sort(np.concatenate([none, *(r[_are_made_up(points[r])] for r in suspects)]))


def _are_made_up(points: Floats) -> np.ndarray[tuple[int], np.dtype[np.bool_]]:
    """Made-up rows lie on many short lines. A line that many share is a law between columns."""
    lines = _lines(points, points)
    between = lines.any(axis=1)
    some = lines[thin(np.flatnonzero(between), FIRST_LOOK * 5)]
    parallel = (np.abs(lines @ some.T) > 1 - PARALLEL).sum(axis=1)
    return np.asarray(between & (parallel <= COMMON_LINE * len(some)))


def _lines(points: Floats, asked: Floats) -> Floats:
    """For each asked point, the direction in which it lies between two neighbours; else zeros."""
    search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(points)), algorithm="brute").fit(
        points
    )
    spread = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0), np.inf)
    found = []
    for start in range(0, len(asked), BATCH):
        batch = asked[start : start + BATCH]
        steps = (points[search.kneighbors(batch, return_distance=False)] - batch[:, None]) / spread
        # A step along one column alone says nothing: rounded values often differ so.
        steps *= ((steps != 0).sum(axis=2) >= min(3, points.shape[1]))[..., None]
        steps /= np.linalg.norm(steps, axis=2, keepdims=True).clip(min=1e-300)
        opposite = (steps @ steps.transpose(0, 2, 1)).min(axis=2)
        # So near that one pair in a million would be by chance.
        is_between = opposite.min(axis=1) < min(PARALLEL, 1e-6 ** (2 / (points.shape[1] - 1))) - 1
        found.append(steps[np.arange(len(batch)), opposite.argmin(axis=1)] * is_between[:, None])
    return np.concatenate(found)
