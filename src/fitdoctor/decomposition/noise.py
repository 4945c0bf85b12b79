"""Estimate the noise: the error that would be left with the best model and endless rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.neighbors import NearestNeighbors

from fitdoctor.arrays import Floats, Index, take, thin
from fitdoctor.decomposition.parts import WIDER, Loss, Noise, Spread, lasting_error
from fitdoctor.decomposition.spread import fits_of_trial, gather
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.given.preparation import output_of
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.problem.blocks import means_over
from fitdoctor.problem.metric import PREDICT
from fitdoctor.stats.jackknife import luck, normal_draws, standard_error
from fitdoctor.study import Study

NEIGHBOUR_ROWS = 3000
UNLEARNED = 0.5  # the scale of the best model's own squared bias, over its variance
UNSEEN = 0.3  # and over the standard error of its loss, which is large for a rare class


def estimate_noise(
    study: Study,
    spreads: Sequence[Spread | None],
    loss: Loss,
    blocks: Index,
    *,
    by_neighbours: bool = True,
) -> Noise:
    """The least of what each model has left without its variance. Each is an upper bound."""
    bounds = []
    for spread in filter(None, spreads):
        means = means_over(study.problem, spread.rows, blocks)
        bounds.append((lasting_error(spread, means), means(spread.losses)))
    # The plain least would favour whichever model's variance happened to be overestimated.
    least, whole = min(bounds, key=lambda bound: bound[0][0] + bound[1][0])
    # The variance that was taken off is doubtful, and the model's own bias is still inside.
    variance = whole[0] - least[0]
    unlearned = np.hypot(UNLEARNED * variance, UNSEEN * standard_error(least))
    doubt = 0.25 * variance * normal_draws(1) - unlearned * np.abs(normal_draws(2))
    near = _neighbour_noise(study, loss, blocks) if by_neighbours else None
    # Neighbours give a much rougher figure, so they overrule only where they clearly differ.
    if near is not None and near[0] + 4.5 * standard_error(near) < least[0]:
        # A row is also its neighbours' neighbour, which the jackknife does not see.
        return Noise(max(near[0], 0.0), near[0] + 1.4 * luck(near))
    return Noise(least[0], least[0] + WIDER * luck(least) + doubt)


def spread_of_blend(
    trials: Trials, whole: Trial, halves: tuple[Trial, Trial], loss: Loss
) -> Spread | None:
    """Its halves may have run on fewer folds. The variance then keeps its share of the loss."""
    loss, problem = loss.by_chances(), trials.problem
    fits, first, second = (fits_of_trial(trials, trial, loss) for trial in (whole, *halves))
    if (part := gather(problem, loss, fits, [(first, second)])) is None:
        return None
    every = gather(problem, loss, fits, [(fits, fits)])
    assert every is not None
    shares = {size: one.sum() / (part.losses.sum() or 1) for size, one in part.variances.items()}
    return Spread(
        every.rows, every.size, every.losses, {s: shares[s] * every.losses for s in shares}
    )


def _neighbour_noise(study: Study, loss: Loss, blocks: Index) -> Floats | None:
    """The mean of (y - y of the nearest row) * (y - y of the next), which the noise dominates.

    Devroye, Schäfer, Györfi and Walk 2003. Rows of one group or one time would pass for signal.
    """
    problem, rows = study.problem, thin(study.problem.rows, NEIGHBOUR_ROWS)
    related = problem.units is not None or problem.time is not None
    if related or study.table.is_kernel or study.preparation.is_sparse or len(rows) < 50:
        return None
    X = output_of(
        [*study.preparation.steps, SoftScaler()], take(problem.X, rows), take(problem.y, rows)
    )
    nearest = NearestNeighbors(n_neighbors=2).fit(X).kneighbors(return_distance=False)
    targets = loss.points(problem.truth[rows], PREDICT)
    first, second = (targets - targets[neighbour] for neighbour in nearest.T)
    products = loss.factor * (first * second).sum(axis=1)
    return means_over(problem, rows, blocks)(products)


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
