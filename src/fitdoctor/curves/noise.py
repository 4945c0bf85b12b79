"""Estimate the noise: the error that would be left with the best model and endless rows."""

from collections.abc import Iterable

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fitdoctor.curves.decomposition import Loss, Means, Spread, lasting_error, margin
from fitdoctor.curves.spread import fits_of, gather
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.models.preparation import Preparation
from fitdoctor.models.rivals import flexible_models
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.settings import seeded
from fitdoctor.problem.arrays import Floats, Index, take, thin
from fitdoctor.problem.data import Problem
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.metrics import PREDICT, resolve_metrics
from fitdoctor.problem.splits import make_folds

FOLDS = 5
MOST_ROWS = 8000
NEIGHBOUR_ROWS = 3000


def estimate_noise(
    problem: Problem, spreads: Iterable[Spread | None], blocks: Index, neighbours: Estimate | None
) -> Estimate:
    """The least of what each model has left without its variance. Each is an upper bound."""
    bounds = []
    for spread in filter(None, spreads):
        means = Means(problem, spread.rows, blocks)
        bounds.append((lasting_error(spread, means), means(spread.losses)[0]))
    # The plain least would favour whichever model's variance happened to be overestimated.
    least, _ = min(bounds, key=lambda bound: bound[0][0] + bound[1])
    noise = Estimate.around(least[0], margin(least))
    # Neighbours give a much rougher figure, so they overrule only where they clearly differ.
    clearly_less = neighbours is not None and 2 * neighbours.high - neighbours.value < noise.value
    return neighbours if neighbours is not None and clearly_less else noise


def flexible_spreads(
    engine: Engine, problem: Problem, preparation: Preparation, loss: Loss, seed: int
) -> list[Spread | None]:
    folds = make_folds(problem, min(FOLDS, problem.unit_count), seed).thinned(MOST_ROWS, MOST_ROWS)
    one_half, other_half = folds.apart(folds.largest // 2)
    splits = [*folds.splits, *one_half, *other_half]
    by_chances = loss.by_chances()
    grids = [
        Grid(
            seeded(model, seed),
            splits,
            resolve_metrics(None, model, problem),
            train_scores=False,
            keep=(by_chances.method,),
            label=f"noise ({name})",
        )
        for name, model in flexible_models(preparation, len(problem.classes), folds.largest).items()
    ]
    spreads = []
    for cells in engine.run(problem, *grids, stage="Estimating the noise"):
        count = len(folds)
        whole, first, second = (
            fits_of(cells, by_chances, 0, range(at * count, (at + 1) * count)) for at in range(3)
        )
        spreads.append(gather(problem, by_chances, whole, [(first, second)]))
    return spreads


def neighbour_noise(
    problem: Problem, preparation: Preparation, loss: Loss, blocks: Index
) -> Estimate | None:
    """The mean of (y - y of the nearest row) * (y - y of the next), which the noise dominates.

    Devroye, Schäfer, Györfi and Walk 2003. Rows of one group or one time would pass for signal.
    """
    rows = thin(problem.rows, NEIGHBOUR_ROWS)
    related = problem.units is not None or problem.time is not None
    if related or preparation.is_sparse or len(rows) < 50:
        return None
    X = preparation.before(SoftScaler()).fit_transform(take(problem.X, rows), take(problem.y, rows))
    nearest = NearestNeighbors(n_neighbors=2).fit(X).kneighbors(return_distance=False)
    targets = loss.points(problem.truth[rows], PREDICT)
    first, second = (targets - targets[neighbour] for neighbour in nearest.T)
    products = loss.factor * (first * second).sum(axis=1)
    means = Means(problem, rows, blocks)(products)
    # A row is also its neighbours' neighbour, which the jackknife does not see.
    return Estimate.around(means[0], 1.4 * margin(means)).clip(0, np.inf)


def has_structure(X: Floats, residuals: Floats) -> bool:
    """Whether a linear model's residuals bend with a column, a pair, or the neighbourhood.

    Each test would see a squared bias of a few percent of the error. If none does, flexible
    models could not tell bias from noise either, and need not be fitted.
    """
    X, residuals = X[:NEIGHBOUR_ROWS], residuals[:NEIGHBOUR_ROWS]
    if not residuals.std():
        return False
    rows, spread = len(X), X.std(axis=0)
    X = ((X - X.mean(axis=0)) / np.where(spread > 0, spread, np.inf)).astype(np.float32)
    unit = ((residuals - residuals.mean()) / residuals.std()).astype(np.float32)
    squares, sums = X * X, 0.0
    for left, right in ((X, X), (squares, X)):  # products of two columns, and of three
        scores = ((left.T * unit) @ right) ** 2 / ((left.T**2 * unit**2) @ right**2 + 1e-9)
        sums = max(sums, (scores.sum() - scores.size) / np.sqrt(4 * scores.size))
        if scores.max() > 2 * np.log(scores.size) + 10:
            return True
    few = X[: max(500, rows // 2)]
    closeness = few @ few.T - squares[: len(few)].sum(axis=1) / 2
    np.fill_diagonal(closeness, -np.inf)
    alike = unit[: len(few)] @ unit[closeness.argmax(axis=1)] / np.sqrt(1.6 * len(few))
    return bool(sums > 4 or alike > 3)
