"""Where the metric judges called classes, a model that hardly calls the rare one can be mended."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.model_selection import FixedThresholdClassifier

from fitdoctor.models.given import traits
from fitdoctor.models.given.structure import with_last_models
from fitdoctor.problem.metric import PREDICT, PROBA
from fitdoctor.remedies.change import Change
from fitdoctor.remedies.search import Contest, Start

POWERS = (1 / 4, 1 / 2, 3 / 4, 1)  # of the classes' odds; the last is best for balanced accuracy


def balanced_classes(start: Start) -> Iterator[Contest]:
    problem = start.study.problem
    if start.trials.metric.minds_balance(problem) and (
        setting := traits.balancing(start.model, problem.class_counts)
    ):
        name, value = next(iter(setting.items()))
        words = f"Set {name.rpartition('__')[2]} to {value!r}, so that every class weighs alike"
        yield Contest([[Change("rebalancing", words, setting, brief="balanced classes")]])


def thresholds(start: Start) -> Iterator[Contest]:
    """They are read off the probabilities that the start has given, without a new fit."""
    problem, trials = start.study.problem, start.trials
    chances = trials.predictions(start.trial, PROBA)
    if len(problem.classes) != 2 or not trials.metric.minds_balance(problem):
        return
    if not chances or not traits.can_be_wrapped(start.model) or not is_classifier(start.model):
        return
    counts, ladder = problem.class_counts, []
    rare, label = counts.argmin(), problem.classes.tolist()[counts.argmin()]

    def wrap(threshold: float, model: Any, in_fold: bool) -> Any:
        return FixedThresholdClassifier(
            model, threshold=threshold, pos_label=label, response_method=PROBA
        )

    for odds in (counts.min() / counts.max()) ** np.array(POWERS):
        threshold = float(f"{odds / (1 + odds):.2g}")
        words = f"Predict {label!r} from a probability of {threshold} (now 0.5)"
        change = Change(
            "rebalancing",
            words,
            with_last_models(start.model),
            wrap=partial(wrap, threshold),
            layer="output",
            brief="another threshold",
        )
        if start.allows(change):
            ladder.append(change)
            called = {
                f: np.where(p[:, rare] >= threshold, rare, 1 - rare) for f, p in chances.items()
            }
            answers = {f: {PROBA: chances[f], PREDICT: problem.classes[called[f]]} for f in chances}
            trials.answer(start.trial_of(change), answers)
    yield Contest([ladder])
