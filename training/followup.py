"""What really happens when a problem's owner collects more rows."""

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.metrics import check_scoring

from training.problems import SLOW_FAMILIES, Problem

# Training rows as multiples of the owner's. `diagnose` ends its curve at the first.
GROWTH = np.array([0.6, 1, 2, 4, 8, 19.2])
TEST_ROWS = 4000
SLOW_ROWS = 7000


def scorings(problem: Problem) -> list[str]:
    if not problem.classify:
        return ["neg_root_mean_squared_error", "neg_mean_absolute_error", "r2"]
    ranking = ["roc_auc"] if problem.y.max() == 1 else []
    probabilities = ["neg_brier_score", "neg_log_loss"] if problem.family != "svm" else []
    return [*probabilities, "accuracy", *ranking]


def errors_with_more_rows(problem: Problem) -> dict[str, NDArray[np.float64]]:
    """Each metric's error on unseen rows at each ``GROWTH``; NaN where rows or time run out."""
    X, y = problem.X, problem.y
    most = SLOW_ROWS if problem.family in SLOW_FAMILIES else len(y) - TEST_ROWS
    scorer = check_scoring(problem.model, scoring=scorings(problem))
    errors = {name: np.full(len(GROWTH), np.nan) for name in scorings(problem)}
    for step, rows in enumerate((GROWTH * problem.rows).astype(int)):
        if rows <= most:
            fitted = clone(problem.model).fit(X[:rows], y[:rows])
            for name, score in scorer(fitted, X[-TEST_ROWS:], y[-TEST_ROWS:]).items():
                errors[name][step] = -score if name.startswith("neg_") else 1 - score
    return errors
