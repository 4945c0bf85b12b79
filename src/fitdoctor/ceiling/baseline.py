"""The guesses that take no model: a constant, and in a series an earlier value."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from fitdoctor.arrays import take
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.columns import OnlyColumns
from fitdoctor.models.given.preparation import chain, has_mixed_names
from fitdoctor.models.series import ChangeFrom
from fitdoctor.study import Study


@dataclass(frozen=True)
class Naive:
    """The column that forecasts the target best as it stands, and the others on its level."""

    name: str
    start: int
    relative: tuple[int, ...]

    def around(self, model: Any) -> Any:
        return ChangeFrom(model, self.start, self.relative)


def best_constant(trials: Trials, size: int) -> Trial | None:
    problem, objective = trials.problem, trials.metric.objective
    if problem.classifies:
        labels = (
            problem.classes if len(problem.classes) == 2 and trials.metric.judges == "calls" else ()
        )
        models = [DummyClassifier(strategy="constant", constant=np.array([one])) for one in labels]
        models.insert(0, DummyClassifier())
    elif objective.family == "quantile":
        models = [DummyRegressor(strategy="quantile", quantile=objective.level)]
    elif objective.family in ("log", "relative"):
        best = objective.best_constant(
            problem.truth[problem.rows], take(problem.weights, problem.rows)
        )
        models = [DummyRegressor(strategy="constant", constant=best)]
    else:
        models = [DummyRegressor()]
    if has_mixed_names(problem.X):
        models = [chain(OnlyColumns([0]), one) for one in models]
    tried = [Trial("a constant", one, size, takes_params=False, essential=True) for one in models]
    trials.run("A constant", (tried, trials.layout.repeated), share=0.2)
    return next(iter(trials.ranked(tried)), None)


def find_naive(study: Study) -> Naive | None:
    """In a series, the columns that are nearer to the target than its own mean is."""
    problem, frame = study.problem, study.table.frame
    if problem.time is None or problem.classifies or frame.empty:
        return None
    truth, misses = problem.truth[problem.rows], {}
    for place, (name, column) in enumerate(frame.items()):
        if column.dtype.kind in "iuf" and name not in study.unused:
            values = column.to_numpy(np.float64, na_value=np.nan)[problem.rows]
            values = np.where(np.isfinite(values), values, truth.mean())
            misses[place] = np.mean((values - truth) ** 2)
    near = sorted(
        (place for place in misses if misses[place] < truth.var()), key=misses.__getitem__
    )
    return (
        Naive(study.table.name(frame.columns[near[0]]), near[0], tuple(sorted(near[1:])))
        if near
        else None
    )
