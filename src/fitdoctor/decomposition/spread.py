"""Gather a `Spread` from cells and trials whose predictions were kept."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fitdoctor.arrays import Floats, Index
from fitdoctor.decomposition.parts import Loss, Spread
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.given.traits import is_slow
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PREDICT
from fitdoctor.problem.splits import Split, is_fold_count, make_folds
from fitdoctor.study import Study

DEALS = 2  # further ones, of all the rows into folds
MOST_FOR_DEALS = 10_000  # training rows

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


def spread_of_curve(study: Study, steps: Sequence[Trial], loss: Loss) -> Spread | None:
    """From a learning curve's fits at half and a quarter of its size, and a partner for each."""
    trials = study.trials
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
    whole = fits_of_trial(trials, top, loss)
    return gather(trials.problem, loss, whole, fits, _dealt_again(study, top, loss))


def _dealt_again(study: Study, top: Trial, loss: Loss) -> list[Fit]:
    """Full fits on further folds, whose disagreement caps the variance as in `bias_variance`.

    Only for quick models, among which are those that go wild on small subsets.
    """
    problem, layout = study.problem, study.trials.layout
    is_cheap = not is_slow(top.base) and top.size == layout.size <= MOST_FOR_DEALS
    is_shuffled = (study.cv is None or is_fold_count(study.cv)) and problem.time is None
    if not (is_cheap and is_shuffled) or layout.repeated != layout.first_repeat:
        return []
    splits = make_folds(problem, len(layout.repeated), study.seed + 1, repeats=DEALS).splits
    metrics, keep = study.metrics[:1], (loss.method,)
    grid = Grid(top.base, splits, metrics, train_scores=False, keep=keep, label="other folds")
    (cells,) = study.engine.run(problem, grid, stage="Splitting the error", share=0.1)
    return list(fits_of(cells, loss).values())


def gather(
    problem: Problem,
    loss: Loss,
    whole: dict[int, Fit],
    pairs: Sequence[tuple[dict[int, Fit], dict[int, Fit]]],
    more: Sequence[Fit] = (),
) -> Spread | None:
    """`pairs` holds, for each smaller size, two fits per fold on disjoint rows.

    `more` are fits like those of `whole`, on other folds.
    """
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
    full = [*(whole[fold] for fold in folds), *more]
    ceiling = None if problem.time is not None else _disagreement(loss, full, rows)
    if ceiling is not None:
        ceiling /= 1 - size(whole) / len(problem.rows)  # the rows that two fits do not share
    first, second = max(pairs, key=lambda pair: size(*pair))
    by_fold = [loss.between(first[fold][1], second[fold][1]).mean() for fold in folds]
    # Folds share their rows, which doubles the variance of their mean (Nadeau and Bengio 2003).
    doubt = np.std(by_fold) / (np.mean(by_fold) or 1) * np.sqrt(2 / max(len(folds) - 1, 1))
    return Spread(rows, size(whole), by_row(losses), variances, ceiling, float(doubt))


def _disagreement(loss: Loss, fits: Sequence[Fit], rows: Index) -> Floats | None:
    """The variance of the predictions for each of these rows, if each has several."""
    validated = np.concatenate([split.validation for split, _ in fits])
    points = np.concatenate([points for _, points in fits])[wanted := np.isin(validated, rows)]
    _, place, times = np.unique(validated[wanted], return_inverse=True, return_counts=True)
    if times.min() < 2:
        return None
    centres = np.column_stack([np.bincount(place, output) / times for output in points.T])
    return np.asarray(np.bincount(place, loss.between(points, centres[place])) / (times - 1))
