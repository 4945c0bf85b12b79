"""Gather a `Spread` from cells whose predictions were kept."""

from collections.abc import Sequence

import numpy as np

from fitdoctor.curves.decomposition import Loss, Spread
from fitdoctor.engine.grid import Cells
from fitdoctor.problem.arrays import Floats
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metrics import PREDICT
from fitdoctor.problem.splits import Split

Fit = tuple[Split, Floats]  # and its predictions as points


def fits_of(
    cells: Cells, loss: Loss, setting: int = 0, places: range | None = None
) -> dict[int, Fit]:
    """The finished fits among these places of the grid, by fold."""
    fits = {}
    for place in places or range(len(cells.grid.splits)):
        if loss.method in (kept := cells.predictions.get((setting, place), {})):
            split = cells.grid.splits[place]
            fits[split.fold] = split, loss.points(kept[loss.method])
    return fits


def gather(
    problem: Problem,
    loss: Loss,
    whole: dict[int, Fit],
    pairs: Sequence[tuple[dict[int, Fit], dict[int, Fit]]],
) -> Spread | None:
    """`pairs` holds, for each smaller size, two fits per fold on disjoint rows."""
    pairs = [pair for pair in pairs if whole.keys() & pair[0].keys() & pair[1].keys()]
    folds = sorted(set(whole).intersection(*(side for pair in pairs for side in pair)))
    if not pairs or not folds:
        return None
    validated = np.concatenate([whole[fold][0].validation for fold in folds])
    rows, place, times = np.unique(validated, return_inverse=True, return_counts=True)

    def joined(fits: dict[int, Fit]) -> Floats:
        return np.concatenate([fits[fold][1] for fold in folds])

    def by_row(values: Floats) -> Floats:
        return np.asarray(np.bincount(place, values) / times)

    def size(*sides: dict[int, Fit]) -> float:
        return float(np.mean([len(side[fold][0].train) for side in sides for fold in folds]))

    losses = loss.between(joined(whole), loss.points(problem.truth[validated], PREDICT))
    variances = {size(a, b): by_row(loss.between(joined(a), joined(b)) / 2) for a, b in pairs}
    ceiling = None
    if times.min() > 1 and problem.time is None:
        points = joined(whole)
        centres = np.column_stack([by_row(output) for output in points.T])
        unshared = 1 - size(whole) / len(problem.rows)
        ceiling = by_row(loss.between(points, centres[place])) * times / (times - 1) / unshared
    return Spread(rows, size(whole), by_row(losses), variances, ceiling)
