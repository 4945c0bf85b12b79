"""Hand finished predictions to a black-box scorer; and so find out what it judges."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.utils import ClassifierTags, RegressorTags

from fitdoctor.arrays import Index, take
from fitdoctor.models.objective import ABSOLUTE, LOG, RELATIVE, SQUARED, Objective
from fitdoctor.problem.data import Problem, class_codes
from fitdoctor.problem.metric import PREDICT, PROBA, Judges, Metric

PROBE_ROWS, PROBES = 60, 24
DEVIANCES = [Objective("tweedie", power / 10) for power in range(10, 21)]


class Replay(BaseEstimator):  # type: ignore[misc]
    """Has exactly the given `methods`, which ignore X and return what `respond` gives."""

    def __init__(
        self, respond: Callable[[str], Any], methods: tuple[str, ...], classes: Any = None
    ) -> None:
        self.respond = respond
        self.methods = methods
        self.classes = classes

    @property
    def classes_(self) -> Any:
        return self.classes

    def __getattr__(self, name: str) -> Callable[[Any], Any]:
        if name not in self.__dict__.get("methods", ()):
            raise AttributeError(name)

        def method(X: Any) -> Any:
            return self.respond(name)

        method.__name__ = name  # scorers tell the methods apart by name
        return method

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        if self.classes is None:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        else:
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        return tags


def score_calls(metric: Metric, problem: Problem, rows: Index, called: Any) -> float:
    """Of these labels on these rows. NaN where the scorer needs a real model."""
    weights = take(problem.weights, rows)
    if metric.formula is not None:
        codes = class_codes(problem.classes, called)
        return float(metric.formula(problem.truth[rows], codes, weights))
    if metric.needs_model:
        return np.nan
    model = Replay(lambda _: called, (PREDICT,), problem.classes)
    with warnings.catch_warnings(action="ignore"):
        return float(metric.scorer(model, None, take(problem.y, rows)))


def identified(metric: Metric, problem: Problem) -> Metric:
    """The metric with what a black-box scorer's behaviour shows of it."""
    if metric.formula is not None:
        return metric
    try:
        with warnings.catch_warnings(action="ignore"):
            if problem.classifies:
                return replace(metric, judges=_judged(metric.scorer, problem.classes))
            return replace(metric, objective=_nearest_loss(metric.scorer, problem))
    except Exception:  # the user's scorer needs a real model, or real rows
        return replace(metric, judges="calls" if problem.classifies else "values")


def _judged(scorer: Any, classes: Any) -> Judges:
    rng, read = np.random.default_rng(0), set[str]()
    y = np.resize(classes, max(PROBE_ROWS, len(classes)))
    chances = rng.random((len(y), len(classes)))
    chances /= chances.sum(axis=1, keepdims=True)

    def score(chances: Any) -> Any:
        def respond(method: str) -> Any:
            read.add(method)
            return chances if method == PROBA else classes[chances.argmax(axis=1)]

        return scorer(Replay(respond, (PREDICT, PROBA), classes), None, y)

    same = np.isclose(score(chances), score((chances + 1 / len(classes)) / 2))
    return "calls" if PROBA not in read else "ranks" if same else "probabilities"


def _nearest_loss(scorer: Any, problem: Problem) -> Objective:
    """The loss that orders a set of trial predictions most as the scorer does."""
    rng = np.random.default_rng(0)
    y = 1 + rng.lognormal(1, 1, PROBE_ROWS)

    def loss(predicted: Any) -> float:
        return -float(scorer(Replay(lambda _: predicted, (PREDICT,)), None, y))

    under, over = (loss(y + miss) - loss(y) for miss in (-0.01, 0.01))
    level = round(under / (under + over), 3) if min(under, over) > 0 else 0.5
    losses = [SQUARED, ABSOLUTE, Objective("quantile", level), RELATIVE, LOG, *DEVIANCES]
    losses = [one for one in losses if one.allows(problem.truth[problem.rows])]
    # The misses lean to either side, and fall on small or on large targets.
    lean, on_large = rng.normal(0, 0.7, (2, PROBES, 1))
    sizes = (y / np.median(y)) ** (on_large - 0.3)
    probes = y * np.exp(0.2 * np.minimum(sizes, 5) * rng.normal(lean, 1, (PROBES, len(y))))
    theirs = np.array([loss(probe) for probe in probes])

    def likeness(objective: Objective) -> float:
        own = objective.losses(y, probes).mean(axis=1)
        return float(
            np.corrcoef(rankdata(own), rankdata(theirs))[0, 1] + np.corrcoef(own, theirs)[0, 1] / 10
        )

    return max(losses, key=likeness)
