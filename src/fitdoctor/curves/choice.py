"""Build a model from the catalogue; for "auto", by a quick race."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.curve import typical
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.models import catalogue
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.preparation import Preparation, cut_preparation, has_gaps, prepare
from fitdoctor.models.settings import resolve_parameter, seeded, with_setting
from fitdoctor.problem.arrays import count_rows, take, thin
from fitdoctor.problem.data import Problem, require_target
from fitdoctor.problem.metrics import resolve_metrics
from fitdoctor.problem.splits import make_folds

RACE_ROWS = 4000
RACE_FOLDS = 3
MANY_ROWS = 50_000  # from here on, a forest is too slow to be anyone's default


def resolve_model(
    engine: Engine, estimator: Any, checkup: Checkup, problem: Problem, scoring: Any, seed: int
) -> Any:
    """The seeded estimator. In choosing one, only the targets of `problem.rows` have a say."""
    request, classify = checkup.request, problem.task == "classification"
    if request is None:
        return seeded(estimator, seed)
    require_target(problem, 2)
    preparation = prepare(problem.X, classify=classify, drop=checkup.left_out)

    def build(name: str) -> Any:
        return seeded(catalogue.build(name, preparation, len(problem.classes)), seed)

    if request.model != catalogue.AUTO:
        is_name = isinstance(request.model, str)
        model = build(request.model) if is_name else seeded(preparation.before(request.model), seed)
        named = {resolve_parameter(model, name): value for name, value in request.settings.items()}
        return with_setting(model, named)
    names = ["linear", "boosting", *(["forest"] if len(problem.rows) < MANY_ROWS else [])]
    if not classify and preparation.width <= 3:
        names.append("polynomial")
    models = [build(name) for name in names]
    folds = make_folds(problem, RACE_FOLDS, seed)
    splits = folds.thinned(RACE_ROWS, RACE_ROWS).splits
    metric = resolve_metrics(scoring, models[0], problem)[:1]
    grids = [
        Grid(model, splits, metric, train_scores=False, label=f"choosing a model ({name})")
        for name, model in zip(names, models, strict=True)
    ]
    results = engine.run(problem, *grids, stage="Choosing a model", share=0.15)
    scores = np.array([cells.validation[0, 0] for cells in results])
    finished = np.isfinite(scores).any(axis=1)
    shared = np.isfinite(scores[finished]).all(axis=0)
    if not finished.any() or not shared.any():
        return models[0]
    errors = typical(metric[0].scale.error(scores[:, shared]))
    return models[int(np.nanargmin(errors))]


def preparation_for(estimator: Any, problem: Problem) -> Preparation:
    """The estimator's own choice of columns, then whatever else another model would need."""
    classify, (own, _) = problem.task == "classification", cut_preparation(estimator)
    if not own:
        return prepare(problem.X, classify=classify)
    rows = thin(problem.rows, RACE_ROWS)
    sample, _ = Preparation(tuple(own), 0).sample(take(problem.X, rows), take(problem.y, rows))
    # A gap in a row that the sample missed must not fail every model.
    gaps = (
        len(rows) < count_rows(problem.X)
        and has_gaps(problem.X)
        and not isinstance(own[-1], TableEncoder)
    )
    more = prepare(sample, classify=classify, gaps=gaps)
    if isinstance(own[0], TableEncoder):
        more = replace(
            more, categories=prepare(take(problem.X, rows), classify=classify).categories
        )
    return replace(more, steps=(*own, *more.steps))
