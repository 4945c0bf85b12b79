"""Gather a `Spread` from cells and trials whose predictions were kept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitdoctor.arrays import Floats
from fitdoctor.decomposition.parts import Loss, Spread
from fitdoctor.engine.grid import Cells
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PREDICT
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


def fits_of_trial(trials: Trials, trial: Trial, loss: Loss) -> dict[int, Fit]:
    said = trials.predictions(trial, loss.method)
    return {fold: (trials.split(trial, fold), loss.points(said[fold])) for fold in said}


def spread_of_curve(trials: Trials, steps: Sequence[Trial], loss: Loss) -> Spread | None:
    """From a learning curve's fits at half and a quarter of its size, and a partner for each."""
    top, in_time = steps[-1], trials.layout.folds.latest_last
    smaller = [[one for one in steps if one.size <= top.size // part + 1][-1:] for part in (2, 4)]

    def on(sample: int, trial: Trial) -> Trial:
        if sample == 0 and not in_time:
            return trial
        return replace(
            trial,
            sample=sample,
            train_scores=False,
            label=f"{trial.label}, other rows",
            essential=False,
        )

    pairs = [
        (on(0, one), on(1, one)) for one in dict.fromkeys(one for found in smaller for one in found)
    ]
    partners = [trial for pair in pairs for trial in pair if trial not in steps]
    trials.run("Splitting the error", (partners, trials.layout.first_repeat), share=0.2)
    trials.excuse(*partners)  # other rows may lack what the model needs, such as a class
    fits = [(fits_of_trial(trials, a, loss), fits_of_trial(trials, b, loss)) for a, b in pairs]
    return gather(trials.problem, loss, fits_of_trial(trials, top, loss), fits)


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
