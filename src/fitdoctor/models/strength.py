"""How much each column says about the target on its own."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fitdoctor.models.scaling import Floats, as_matrix, standardised

BINS = 8


def class_association(X: Any, y: Any) -> Floats:
    """The share of the classes' variance that each column explains alone."""
    return _explained(as_matrix(X), as_targets(y, True))


def association(X: Any, y: Any) -> Floats:
    """The share of the target's variance that each column explains alone."""
    return _explained(as_matrix(X), as_targets(y, False))


def strength_for(classify: bool) -> Callable[[Any, Any], Floats]:
    return class_association if classify else association


def curvature(X: Floats, y: Any, classify: bool) -> Floats:
    """The share of what a linear fit leaves that each column explains alone."""
    targets, scaled = as_targets(y, classify), standardised(X)
    gram = scaled.T @ scaled + np.eye(X.shape[1])
    return _explained(X, targets - scaled @ np.linalg.solve(gram, scaled.T @ targets))


def forward_selection(X: Floats, targets: Floats, most: int, given: Floats) -> list[int]:
    """The columns that each add most to a linear fit on those before, and on the `given` ones."""
    base = np.linalg.qr(standardised(given))[0] if 2 * given.shape[1] < len(X) else given[:, :0]
    X, left = (part - base @ (base.T @ part) for part in (standardised(X), standardised(targets)))
    chosen: list[int] = []
    for _ in range(min(most, X.shape[1])):
        lengths = np.einsum("ij,ij->j", X, X)
        gains = ((X.T @ left) ** 2).sum(axis=1) / np.where(lengths > 1e-6, lengths, np.inf)
        # Past the first, a column must beat the best of so many useless ones (Foster and George).
        if chosen and gains.max() <= 2 * np.log(2 * X.shape[1]) * (left**2).sum() / len(X):
            break
        chosen.append(int(gains.argmax()))
        unit = X[:, chosen[-1:]] / np.sqrt(lengths[chosen[-1]] + 1e-300)
        X, left = (part - unit @ (unit.T @ part) for part in (X, left))
    return chosen


def as_targets(y: Any, classify: bool) -> Floats:
    """[row, output]: the target, or an indicator of each class."""
    if not classify:
        return as_matrix(y).reshape(-1, 1)
    codes = np.unique(np.ravel(y), return_inverse=True)[1]
    return np.asarray(codes[:, None] == np.arange(codes.max() + 1), dtype=np.float64)


def _explained(X: Floats, targets: Floats) -> Floats:
    """By a line or by steps, whichever does better once chance is allowed for."""
    rows = len(X)
    targets = targets - targets.mean(axis=0)
    total = (targets**2).sum() or 1.0
    by_line = ((standardised(X).T @ targets) ** 2).sum(axis=1) / rows / total - 1 / rows
    edges = np.quantile(X, np.linspace(0, 1, BINS + 1)[1:-1], axis=0)
    bins = np.less(edges[:, None], X).sum(axis=0, dtype=np.int8)
    by_steps = np.zeros(X.shape[1])
    for step in range(BINS):
        inside = (bins == step).astype(np.float64)
        counts = inside.sum(axis=0)
        gained = ((inside.T @ targets) ** 2).sum(axis=1) / counts.clip(min=1) / total
        by_steps += gained - 2 * (counts > 0) / rows
    return np.asarray(np.maximum(by_line, by_steps))
