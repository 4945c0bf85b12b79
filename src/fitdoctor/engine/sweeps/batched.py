"""Least squares on many unions of a few blocks of rows, all solved in one call.

With hundreds of small resamples, handling them one by one would cost more than fitting them.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import LinearRegression, Ridge

from fitdoctor.arrays import Floats, Index, as_float64
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.recipes import choose_recipe
from fitdoctor.engine.sweeps.least_squares import LeastSquares
from fitdoctor.problem.data import Problem

MOST_FEATURES = 200
WORST_CONDITION = 1e8


class BatchedLeastSquares:
    def __init__(self, sweep: LeastSquares, X: Floats, problem: Problem) -> None:
        self.alpha, self.scaled = sweep.alphas[0] or 0.0, sweep.lead.scaler is not None
        both = np.column_stack([X, problem.truth, np.zeros(len(X))])
        self.level = problem.truth.mean()
        self.rows = both - both.mean(axis=0)
        self.rows[:, -1] = 1
        self.weights = problem.weights

    @classmethod
    def claim(cls, estimator: Any, problem: Problem) -> "BatchedLeastSquares | None":
        recipe = choose_recipe(Grid(estimator, (), ()), problem)
        sweep = recipe.sweep
        if not isinstance(sweep, LeastSquares) or recipe.prefix or sweep.lead.powers is not None:
            return None
        X, alpha = as_float64(problem.X), sweep.alphas[0]
        ordinary = type(sweep.model) in (LinearRegression, Ridge) and sweep.model.fit_intercept
        valid = alpha is None or (np.isscalar(alpha) and 0 <= alpha < np.inf)  # type: ignore[operator]
        if X is None or not ordinary or not valid or X.shape[1] > MOST_FEATURES:
            return None
        return cls(sweep, X, problem) if np.isfinite(X).all() else None

    def predict(self, blocks: list[Index], trains: NDArray[np.bool_]) -> list[Floats] | None:
        """For each block, predictions [fit, row] of the fits `trains[block]`, each a set of blocks.

        None unless every fit is so well conditioned that a refit would give the same.
        """
        parts = [self.rows[block] for block in blocks]
        weighted = parts
        if self.weights is not None:
            weighted = [
                part * self.weights[block, None] for part, block in zip(parts, blocks, strict=True)
            ]
        sums = np.array([left.T @ right for left, right in zip(weighted, parts, strict=True)])
        width = sums.shape[1]
        sums = np.tensordot(trains.reshape(-1, len(blocks)), sums, axes=1)
        counts = sums[:, -1, -1:]
        if not (counts > 0).all():
            return None
        means = sums[:, -1, :-1] / counts
        scatter = sums[:, :-1, :-1] - means[:, :, None] * sums[:, None, -1, :-1]
        gram, diagonal = scatter[:, :-1, :-1], np.arange(width - 2)
        squares = gram[:, diagonal, diagonal]
        if (squares <= 1e-6 * sums[:, diagonal, diagonal]).any():
            return None
        gram[:, diagonal, diagonal] += self.alpha * (squares / counts if self.scaled else 1)
        try:
            pivots = np.linalg.cholesky(gram)[:, diagonal, diagonal] ** 2
        except np.linalg.LinAlgError:
            return None
        # LinearRegression would drop a direction that is tiny beside the largest column.
        against = (
            squares if self.alpha or self.scaled else np.maximum(squares, 1e-2 * squares.max())
        )
        if (pivots * WORST_CONDITION < width * against).any():
            return None
        slopes = np.linalg.solve(gram, scatter[:, :-1, -1:])[..., 0]
        intercepts = self.level + means[:, -1] - (slopes * means[:, :-1]).sum(axis=1)
        models = np.column_stack([slopes, np.zeros(len(slopes)), intercepts])
        by_block = models.reshape(*trains.shape[:2], width)
        return [fits @ part.T for fits, part in zip(by_block, parts, strict=True)]
