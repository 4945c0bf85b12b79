"""Groups and time also hold inside an estimator that cross-validates itself."""

from typing import Any

import numpy as np
from sklearn.model_selection import KFold, StratifiedKFold

from fitdoctor.engine.subset import Subset
from fitdoctor.models.settings import is_tuner
from fitdoctor.problem.arrays import take
from fitdoctor.problem.data import Problem
from fitdoctor.problem.splits import is_fold_count, make_folds

INNER_FOLDS = 5


def keep_inner_folds_honest(model: Any, subset: Subset) -> None:
    """Replace inner folds that would ignore the groups or look into the future."""
    problem, rows = subset.problem, subset.split.train
    if problem.groups is None and problem.time is None:
        return
    for search in _searches(model):
        groups, time, cv = take(problem.groups, rows), take(problem.time, rows), search.cv
        if isinstance(cv, KFold | StratifiedKFold):
            cv = cv.n_splits
        if cv is None or is_fold_count(cv):
            cv = cv or INNER_FOLDS
            if time is not None and not (is_tuner(search) or hasattr(search, "fit_intercept")):
                # Stacking and calibration must predict every row, so they get stretches of time.
                stretches = time.argsort(kind="stable").argsort() * cv // len(rows)
                groups, time = stretches if groups is None else groups, None
            cv = cv if groups is None else max(min(cv, len(np.unique(groups))), 2)
        elif not hasattr(cv, "split"):
            continue
        y, everything = subset.y("fit"), np.arange(len(rows))
        inner = Problem(everything[:, None], y, problem.task, everything, groups, time)
        folds = make_folds(inner, cv, seed=0, nested=False)
        search.cv = [(split.train, split.validation) for split in folds.splits]


def _searches(estimator: Any) -> list[Any]:
    parts = [estimator, *estimator.get_params().values()]
    searches = [part for part in parts if hasattr(part, "cv") and hasattr(part, "predict")]
    # A search inside a search sees only some of the rows, so our row numbers would be wrong.
    nested = {id(part) for search in searches for part in search.get_params().values()}
    return [search for search in searches if id(search) not in nested]
