"""How many folds and rows a diagnosis works on."""

from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.diagnosis.bench import Bench
from fitdoctor.engine.runner import Engine
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metrics import Metric
from fitdoctor.problem.splits import in_unrelated_orders, is_fold_count, make_folds

FOLDS = 4
REPEATS = 3
FEW_ROWS = 3000  # up to here, folds are repeated
MANY_ROWS = 60_000  # from here on, two of the folds are precise enough
MOST_VALIDATION_ROWS = 25_000
VALIDATED_PER_SECOND = 200  # of a time budget


def lay_out(
    engine: Engine, problem: Problem, metrics: tuple[Metric, ...], cv: Any, seed: int
) -> Bench:
    """Small tables get repeated folds; large ones get fewer, with fewer validation rows."""
    count, rows = FOLDS if cv is None else cv, len(problem.rows)
    repeatable = is_fold_count(count) and problem.time is None and rows <= FEW_ROWS
    made = REPEATS if repeatable else 1
    folds = make_folds(problem, count, seed, repeats=made)
    if cv is None and rows > MANY_ROWS:
        last_two = [replace(split, fold=at) for at, split in enumerate(folds.splits[-2:])]
        folds = replace(folds, splits=last_two)
    validated = int(np.clip(VALIDATED_PER_SECOND * engine.budget, FEW_ROWS, MOST_VALIDATION_ROWS))
    folds = in_unrelated_orders(problem, folds, seed).thinned(folds.largest, validated)
    for_remedies = 1 if problem.unit_count > 400 else 2 if rows > 130 else 3
    return Bench(engine, problem, folds, metrics, len(folds) // made, min(for_remedies, made))
