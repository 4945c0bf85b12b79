"""Trials as curves, and the sizes at which a model's learning curve is tried."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.engine import record
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.errors import InputError
from fitdoctor.models.given import traits
from fitdoctor.models.given.knobs import Knob
from fitdoctor.problem.sizes import geometric_sizes
from fitdoctor.study import Study

QUICK_ROWS = 20_000  # up to here, all sizes are run at once
MOST_ROWS = 250_000  # or a quarter of the rows; the forecast does the rest
FLAT = 0.003  # the gain from a doubling, as a share of the error


def grow(study: Study, powers: Sequence[float] | None = None) -> list[Trial]:
    """The given model at rising sizes, until the curve is flat or time is up."""
    trials, model = study.trials, study.model
    steps = [
        Trial("learning curve", model, size, train_scores=True) for size in _sizes(study, powers)
    ]
    steps[0] = replace(steps[0], essential=True)
    raced = {study.raced[1].size: study.raced[1]} if study.raced else {}
    steps = [raced.get(step.size) or replace(step, every_metric=True) for step in steps]
    reached = [trial for trial in steps if trial.size <= QUICK_ROWS] or steps[:1]
    first = len(trials.results)
    trials.run("Learning curve", (reached, trials.layout.repeated), share=0.45)
    for trial in steps[len(reached) :]:
        if not trials.folds_of(reached[-1]) or is_flat(
            [trials.error(one).value for one in reached]
        ):
            break
        trials.run("Learning curve", ([trial], trials.layout.repeated), share=0.25)
        reached.append(trial)
    scored = [trial for trial in reached if np.isfinite(trials.scores(trial)).any()]
    if not scored:
        for cells in reversed(trials.results[first:]):
            record.require_some(cells)
        raise InputError(
            f"The {trials.scale.label} is undefined on every fold. Choose another metric."
        )
    # The curve starts where the model has rows enough.
    start = next((at for at, one in enumerate(reached) if not trials.has_failed(one)), 0)
    trials.excuse(*reached[:start])
    return [trial for trial in reached[start:] if trial in scored] or scored


def is_flat(errors: Sequence[float]) -> bool:
    last = np.array(errors[-3:])
    return len(last) == 3 and bool((np.abs(np.diff(last)) <= FLAT * abs(last[-1])).all())


def learning_curve_of(
    trials: Trials, steps: Sequence[Trial], noise: float | None = None
) -> LearningCurve:
    sizes = np.array([trial.size for trial in steps])
    return LearningCurve(sizes=sizes, **_fields(trials, steps, noise))


def validation_curve_of(
    trials: Trials, knob: Knob, steps: Sequence[Trial], given: Trial, noise: float | None
) -> ValidationCurve:
    current = steps.index(given) if given in steps else None
    fields = _fields(trials, steps, noise) | knob.as_fields()
    return ValidationCurve(current=current, rows=given.size, **fields)


def _fields(trials: Trials, steps: Sequence[Trial], noise: float | None) -> dict[str, Any]:
    ran = [set(trials.folds_of(trial)) for trial in steps]
    folds = sorted(set.intersection(*ran) or set.union(*ran))
    return {
        "train_scores": np.array([trials.scores(trial, "train")[folds] for trial in steps]),
        "validation_scores": np.array([trials.scores(trial)[folds] for trial in steps]),
        "scale": trials.scale,
        "floor": trials.metric.intrinsic_error(noise, trials.problem),
        "model": traits.describe_model(steps[-1].base),
        "target": trials.problem.target_name,
    }


def _sizes(study: Study, powers: Sequence[float] | None) -> list[int]:
    """Halvings of the largest, which the decomposition reuses; for quick fits, steps between."""
    folds = study.trials.layout.folds
    largest = min(folds.largest, max(MOST_ROWS, len(study.problem.rows) // 4))
    least = traits.least_rows(study.model)
    smallest = int(geometric_sizes(study.problem, folds, 2, span=2**9, least=least)[0])
    if powers is not None:
        return sorted({max(int(largest / 2**power), smallest) for power in powers})
    if largest > QUICK_ROWS:  # in a hurry, reach counts for more than detail
        powers = [0, 1, 2, 3, 5, 7, 9] if study.engine.budget < np.inf else [0, 1, 2, 3, 4, 5, 7]
    else:
        powers = [0, 1, 2, 3, 4] if traits.is_slow(study.model) else [0, 0.5, 1, 1.5, 2, 3, 4, 5]
    sizes = [int(largest / 2**power) for power in powers]
    if len(sizes := [size for size in sizes if size >= smallest]) < 4:
        sizes = [*np.geomspace(smallest, largest, 4).round().astype(int).tolist(), largest // 2]
    return sorted({size for size in sizes if size >= smallest})
