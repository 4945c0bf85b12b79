"""Build a model from the catalogue; for "auto", by a quick race."""

from typing import Any

import numpy as np

from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.curve import typical
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.models import catalogue
from fitdoctor.models.preparation import prepare
from fitdoctor.models.settings import resolve_parameter, seeded, with_setting
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metrics import resolve_metrics
from fitdoctor.problem.splits import make_folds

RACE_ROWS = 4000
RACE_FOLDS = 3
MANY_ROWS = 50_000  # from here on, a forest is too slow to be anyone's default


def build_model(engine: Engine, checkup: Checkup, problem: Problem, scoring: Any, seed: int) -> Any:
    """Only the targets of `problem.rows` have a say."""
    request, classify = checkup.request, problem.task == "classification"
    assert request is not None
    preparation = prepare(problem.X, classify=classify, drop=checkup.left_out)

    def build(name: str) -> Any:
        return seeded(catalogue.build(name, preparation, classify=classify), seed)

    if request.name != catalogue.AUTO:
        model = build(request.name)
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
