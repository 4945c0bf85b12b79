"""The one place that knows what a metric judges, and what follows from that."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from numbers import Real
from typing import Any, Literal

import numpy as np
from sklearn.metrics import get_scorer

from fitdoctor.errors import InputError
from fitdoctor.models.objective import SQUARED, Objective
from fitdoctor.models.target import least_positive
from fitdoctor.problem import formulas
from fitdoctor.problem.data import Problem
from fitdoctor.problem.formulas import Array

Formula = Callable[[Array, Array, Array | None], Array]
Judges = Literal["values", "calls", "ranks", "probabilities"]

PREDICT, PROBA, DECISION = "predict", "predict_proba", "decision_function"
RESPONSES: dict[Judges, tuple[str, ...]] = {
    "values": (PREDICT,),
    "calls": (PREDICT,),
    "ranks": (DECISION, PROBA),
    "probabilities": (PROBA,),
}
UNEVEN = 1.5  # the commonest class's rows over the rarest's
MADE_SCORER = type(get_scorer("r2"))


@dataclass(frozen=True)
class Scale:
    """How a score reads as an error, which is `perfect` - score."""

    name: str  # scikit-learn's
    label: str  # of the error: "RMSE", "1 - AUC"
    familiar: str  # of the number that people quote: "RMSE", "AUC"
    perfect: float = 0.0
    lowest: float = 0.0
    highest: float = inf
    positive_class: str | None = None
    gloss: str = ""  # what the familiar number means, in plain words

    def error(self, score: Any) -> Any:
        return self.perfect - score

    def quoted(self, score: Any) -> Any:
        return score if self.perfect else -score


@dataclass(frozen=True)
class Metric:
    """A formula on predictions, or else a scorer that is called as a black box."""

    scale: Scale
    judges: Judges = "values"
    formula: Formula | None = None
    scorer: Any = None
    objective: Objective = SQUARED  # the loss to train a regression with
    power: float | None = None  # the error is a multiple of the mean squared error, to this power
    by_rows: bool = False  # every row counts alike, so a rare class hardly shows
    trap: str = ""  # how a useless model does well, for the positive class {}
    ranked_class: int = 1  # the code of the class that a ranking should put first
    lowest_prediction: float | None = None

    @property
    def responses(self) -> tuple[str, ...]:
        """The estimator's methods that it reads, the best first."""
        return RESPONSES[self.judges]

    def apply(self, truth: Array, method: str, response: Array, weights: Array | None) -> Array:
        """The formula on a response of this method."""
        assert self.formula is not None
        if self.judges != "ranks":
            return self.formula(truth, response, weights)
        code = self.ranked_class
        ranking = response[..., code] if method == PROBA else response if code else -response
        return self.formula(truth == code, ranking, weights)

    @property
    def needs_model(self) -> bool:
        """Scorers from `make_scorer` read only predictions; others may read anything."""
        if self.formula is not None:
            return False
        return type(self.scorer) is not MADE_SCORER or "predict_log_proba" in repr(self.scorer)

    @property
    def takes_weights(self) -> bool:
        if self.formula is not None:
            return True
        parameters = inspect.signature(self.scorer).parameters.values()
        return any(p.name == "sample_weight" or p.kind is p.VAR_KEYWORD for p in parameters)

    @property
    def is_error_rate(self) -> bool:
        return self.formula is formulas.accuracy

    def minds_balance(self, problem: Problem) -> bool:
        """Whether calling a rare class more readily could help."""
        if self.judges != "calls" or self.is_error_rate or not problem.classifies:
            return False
        return bool(problem.class_counts.max() >= UNEVEN * problem.class_counts.min())

    def with_allowed(self, problem: Problem) -> "Metric":
        """For a model whose predictions are yet to be combined: what is not allowed is raised."""
        if not self.objective.needs_positive:
            return self
        return replace(self, lowest_prediction=least_positive(problem.truth[problem.rows]))

    def scale_for(self, scores: Array) -> Scale:
        """Settle from its scores whether a custom scorer is a negated loss or a share."""
        scale, scores = self.scale, scores[np.isfinite(scores)]
        if scale.lowest > -inf or not scores.size:
            return scale
        if scores.max() <= 0:
            return replace(scale, label=scale.familiar, perfect=0.0, lowest=0.0)
        return replace(scale, lowest=0.0) if scores.max() <= scale.perfect else scale

    def intrinsic_error(self, noise: float | None, problem: Problem) -> float | None:
        """The least error that noise of this variance allows, where the metric says."""
        check_noise(noise)
        if noise is None or self.power is None:
            return None
        unit = problem.truth[problem.rows].var() if self.formula is formulas.r2 else 1.0
        return float((noise / unit) ** self.power)


def check_noise(noise: Any) -> None:
    if noise is not None and not (isinstance(noise, Real) and 0 <= float(noise) < inf):
        raise InputError(f"noise is a variance, so it must be a number from 0 up; got {noise!r}.")
