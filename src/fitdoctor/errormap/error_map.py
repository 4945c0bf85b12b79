"""`error_map`: the map alone, without the rest of a diagnosis."""

import os
from collections.abc import Collection, Hashable
from dataclasses import replace
from typing import Any

from fitdoctor.assumed import describe_data
from fitdoctor.ceiling.baseline import find_naive
from fitdoctor.ceiling.blend import Member, blend
from fitdoctor.ceiling.rivals import Field
from fitdoctor.curves.of_trials import grow
from fitdoctor.engine.record import record
from fitdoctor.errormap.mapping import map_errors
from fitdoctor.errormap.result import ErrorMap
from fitdoctor.errors import InputError
from fitdoctor.problem.holdout import LEAST_ROWS
from fitdoctor.results.call import describe_call, scripted
from fitdoctor.study import open_study

MOST_RIVAL_ROWS = 50_000


@scripted
def error_map(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    keep: Collection[Hashable] = (),
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> ErrorMap:
    """Say where a model's error lives, why, and which rows look wrong.

    Parameters
    ----------
    estimator : estimator, str or Request
        A scikit-learn estimator or pipeline, which is cloned; or a catalogue name such as "auto".
    X, y : array-like
        The features and one target. Segments are sought only in a frame or a dense array.
    scoring, cv, groups, time, sample_weight, params, keep : optional
        As in `diagnose`.
    time_budget, cache, n_jobs, random_state : optional
        As in `diagnose`.

    Returns
    -------
    ErrorMap
        The `segments`, the weightiest first, and the `suspect_rows`, the likeliest first.

    Notes
    -----
    Every row is predicted by models that were not trained on it. Segments are sought on half of
    the rows and confirmed on the other half. A segment's cause is `missed_pattern` if a stronger
    model removes most of its excess loss, `few_rows` if its own learning curve still falls, and
    `noise` if neither helps. Suspects are the rows whose target, to a blend of strong models, is
    likelier wrong than right.

    Examples
    --------
    >>> from fitdoctor import datasets
    >>> X, y = datasets.plane(2).sample(400)
    >>> y[7] += 12
    >>> error_map("linear", X, y).suspect_rows.tolist()
    [7]
    """
    reproduce = describe_call(error_map, locals())
    with open_study(
        estimator, X, y, care="clean", least_rows=LEAST_ROWS, every_row=True, scoring=scoring,
        cv=cv, groups=groups, time=time, sample_weight=sample_weight, params=params, keep=keep,
        random_state=random_state, n_jobs=n_jobs, cache=cache, time_budget=time_budget,
    ) as study:  # fmt: skip
        steps = grow(study, powers=(0, 1, 2))
        field = Field(study, min(steps[-1].size, MOST_RIVAL_ROWS), find_naive(study))
        members = [Member("", steps[-1], study.model), *field.race(field.scales()[0])]
        best = blend(study.trials, members)
        if (found := map_errors(study, steps, best.trial if best else None)) is None:
            raise InputError("The model gave no predictions to map. Allow more time.")
        found = replace(found, findings=tuple(study.findings(study.engine)), reproduce=reproduce)
        run = record(study.trials.results)
        return study.engine.finish(replace(found, data=describe_data(study), run=run))
