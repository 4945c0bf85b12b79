"""What `scoring` means: the metrics, their natural units and their defaults."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import inf
from numbers import Real
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names

from fitdoctor.errors import ArgumentError, InputError, suggest
from fitdoctor.problem import formulas
from fitdoctor.problem.data import Problem
from fitdoctor.problem.formulas import Array

Formula = Callable[[Array, Array, Array | None], Array]

PREDICT, PROBA, DECISION = "predict", "predict_proba", "decision_function"
RMSE, MSE, MAE = "neg_root_mean_squared_error", "neg_mean_squared_error", "neg_mean_absolute_error"
BRIER, AVERAGE_PRECISION = "neg_brier_score", "average_precision"
OWN_SCORE = "score"
MADE_SCORER = type(get_scorer("r2"))

SHORT_NAMES = {
    "rmse": RMSE,
    "mse": MSE,
    "mae": MAE,
    "mape": "neg_mean_absolute_percentage_error",
    "brier": BRIER,
    "log_loss": "neg_log_loss",
    "auc": "roc_auc",
    "ap": AVERAGE_PRECISION,
    "mcc": "matthews_corrcoef",
    "error_rate": "accuracy",
}
# These errors are a mean squared error, or a multiple of one, to this power.
POWERS: dict[Formula | None, float] = {
    formulas.neg_rmse: 0.5,
    formulas.neg_mse: 1,
    formulas.r2: 1,
    formulas.neg_brier: 1,
}
# Parts of scikit-learn's names that tell what a metric is for.
FOR_CLASSES = (
    "accuracy",
    "auc",
    "brier",
    "f1",
    "jaccard",
    "log_loss",
    "matthews",
    "precision",
    "recall",
)
FOR_NUMBERS = ("error", "r2", "deviance", "variance")
AFFIRMATIVE = {"1", "yes", "y", "true", "positive", "pos"}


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

    def error(self, score: Any) -> Any:
        return self.perfect - score

    def quoted(self, score: Any) -> Any:
        return score if self.perfect else -score


@dataclass(frozen=True)
class Metric:
    """A formula on predictions, or else a scorer that is called as a black box."""

    scale: Scale
    responses: tuple[str, ...] = ()  # the estimator's methods that the formula reads, best first
    formula: Formula | None = None
    scorer: Any = None
    ranked_class: int = 1  # the code of the class that a ranking should put first

    def apply(self, truth: Array, method: str, response: Array, weights: Array | None) -> Array:
        """The formula on a response of this method."""
        assert self.formula is not None
        if DECISION not in self.responses:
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


def _loss(name: str, label: str, formula: Formula, response: str = PREDICT) -> Metric:
    return Metric(Scale(name, label, label), (response,), formula)


def _share(name: str, familiar: str, formula: Formula, *responses: str) -> Metric:
    label = "error rate" if name == "accuracy" else f"1 - {familiar}"
    scale = Scale(name, label, familiar, 1.0, highest=inf if name == "r2" else 1.0)
    return Metric(scale, responses or (PREDICT,), formula)


def _class_score(name: str, familiar: str, kind: str, average: str | int) -> Metric:
    return _share(name, familiar, partial(formulas.class_score, kind=kind, average=average))


CLASS_SCORES = {
    "f1": "F1",
    "precision": "precision",
    "recall": "recall",
    "jaccard": "Jaccard index",
}
NAMED = {
    "regression": [
        _loss(RMSE, "RMSE", formulas.neg_rmse),
        _loss(MSE, "MSE", formulas.neg_mse),
        _loss(MAE, "MAE", formulas.neg_mae),
        _loss(SHORT_NAMES["mape"], "MAPE", formulas.neg_mape),
        _share("r2", "R²", formulas.r2),
    ],
    "classification": [
        _loss(BRIER, "Brier score", formulas.neg_brier, PROBA),
        _loss("neg_log_loss", "log loss", formulas.neg_log_loss, PROBA),
        _share("accuracy", "accuracy", formulas.accuracy),
        _share("roc_auc", "AUC", formulas.auc, DECISION, PROBA),
        _class_score("balanced_accuracy", "balanced accuracy", "recall", "balanced"),
        *(
            _class_score(f"{kind}_{average}", f"{average} {familiar}", kind, average)
            for kind, familiar in CLASS_SCORES.items()
            for average in ("macro", "weighted")
        ),
    ],
    "other": [],
}


def resolve_metrics(scoring: Any, estimator: Any, problem: Problem) -> tuple[Metric, ...]:
    """The metrics that `scoring` names: one, a list, or a dict of them. The first one leads."""
    if isinstance(scoring, Mapping) and scoring:
        metrics = {key: _resolve(one, estimator, problem) for key, one in scoring.items()}
        return tuple(_renamed(metric, str(key)) for key, metric in metrics.items())
    several = isinstance(scoring, list | tuple) and scoring
    return tuple(_resolve(one, estimator, problem) for one in (scoring if several else [scoring]))


def with_familiar(
    metrics: tuple[Metric, ...], estimator: Any, problem: Problem
) -> tuple[Metric, ...]:
    """Add the metrics that people know best, which the same predictions give for free."""
    names = ["r2", MAE] if problem.task == "regression" else ["accuracy"]
    if len(problem.classes) == 2 and (offers(estimator, PROBA) or offers(estimator, DECISION)):
        names.append("roc_auc")
    taken = {metric.scale.name for metric in metrics}
    return metrics + tuple(_resolve(n, estimator, problem) for n in names if n not in taken)


def _renamed(metric: Metric, name: str) -> Metric:
    scale = replace(metric.scale, name=name)
    if metric.formula is None:
        scale = replace(scale, label=f"1 - {name}" if scale.perfect else name, familiar=name)
    return replace(metric, scale=scale)


def _resolve(scoring: Any, estimator: Any, problem: Problem) -> Metric:
    if scoring is None:
        scoring = _default(estimator, problem)
    if callable(scoring):
        try:
            metric = Metric(_custom_scale(scoring), scorer=check_scoring(estimator, scoring))
        except ValueError as error:  # a metric where a scorer belongs
            raise ArgumentError(str(error)) from None
        return _suiting(estimator, metric)
    if not isinstance(scoring, str):
        raise ArgumentError(f"scoring must be a name, a scorer or a list of them; got {scoring!r}.")
    name = SHORT_NAMES.get(scoring.lower(), scoring.lower())
    if name == OWN_SCORE:
        known = problem.task != "other"
        scale = Scale(name, "1 - score", "score", 1.0, 0.0 if known else -inf)
        return Metric(scale, scorer=check_scoring(estimator))
    metric = _suiting(estimator, _named(name, problem))
    # Parameters routed to the scorer are for scikit-learn's own to interpret.
    return Metric(metric.scale, scorer=get_scorer(name)) if problem.score_params else metric


def offers(estimator: Any, method: str) -> bool:
    """A stack that leaves its last model to the default shows no methods until it is fitted."""
    return hasattr(estimator, method) or not hasattr(estimator, PREDICT)


def _suiting(estimator: Any, metric: Metric) -> Metric:
    needed = metric.responses or [PROBA] * (f"response_method={PROBA!r}" in repr(metric.scorer))
    if needed and not any(offers(estimator, way) for way in needed):
        raise InputError(
            f"The metric {metric.scale.familiar!r} needs {' or '.join(needed)}, which the model "
            "lacks. Choose another metric, such as 'accuracy'."
        )
    return metric


def _default(estimator: Any, problem: Problem) -> str:
    if problem.task == "regression":
        return RMSE
    if problem.task == "classification":
        return BRIER if offers(estimator, PROBA) else "accuracy"
    if problem.y is not None and problem.y.ndim > 1:
        raise InputError(
            f"y has {problem.y.shape[1]} target columns. Analyse one at a time, or name a "
            "`scoring` to get scikit-learn's average over them."
        )
    return OWN_SCORE


def _named(name: str, problem: Problem) -> Metric:
    if len(problem.classes) > 2 and name in (*CLASS_SCORES, "roc_auc"):
        instead = "roc_auc_ovr" if name == "roc_auc" else f"{name}_macro"
        raise InputError(
            f"{name!r} is for two classes, and the target has {len(problem.classes)}. "
            f"Use {instead!r}."
        )
    if len(problem.classes) == 2 and name in (*CLASS_SCORES, AVERAGE_PRECISION):
        return _of_positive_class(name, problem)
    for metric in NAMED[problem.task]:
        if metric.scale.name == name:
            return metric
    if name not in (names := get_scorer_names()):
        raise ArgumentError(f"Unknown metric {name!r}. {suggest(name, [*SHORT_NAMES, *names])}")
    _check_task(name, problem)
    words = name.removeprefix("neg_").replace("_", " ")
    loss = name.startswith("neg_")
    scale = Scale(name, words, words) if loss else Scale(name, f"1 - {words}", words, 1.0)
    if name == "positive_likelihood_ratio":
        scale = replace(scale, lowest=-inf)
    return Metric(scale, scorer=get_scorer(name))


def _check_task(name: str, problem: Problem) -> None:
    """Numbered classes, such as ratings, may well be judged by how far off they are."""
    if problem.task == "regression" and any(word in name for word in FOR_CLASSES):
        raise InputError(f"{name!r} is for classes, and this is a regression. Try 'rmse' or 'r2'.")
    if problem.classes.dtype.kind not in "biuf" and any(word in name for word in FOR_NUMBERS):
        raise InputError(
            f"{name!r} is for numbers, and the target has classes such as "
            f"{str(problem.classes[0])!r}. Try 'brier', 'accuracy' or 'f1_macro'."
        )


def _of_positive_class(name: str, problem: Problem) -> Metric:
    code = _positive_code(problem)
    if name == AVERAGE_PRECISION:
        metric = _share(name, "average precision", formulas.average_precision, DECISION, PROBA)
    else:
        metric = _class_score(name, CLASS_SCORES[name], name, code)
    scale = replace(metric.scale, positive_class=str(problem.classes[code]))
    return replace(metric, scale=scale, ranked_class=code)


def _positive_code(problem: Problem) -> int:
    """The class 1 or "yes", else a clearly rarer class, else the last."""
    for code, label in enumerate(problem.classes.tolist()):
        if label == 1 or str(label).casefold() in AFFIRMATIVE:
            return code
    last = len(problem.classes) - 1
    return 0 if np.mean(problem.truth[problem.rows] == last) > 0.6 else last


def _custom_scale(scorer: Any) -> Scale:
    # A scorer's repr, "make_scorer(nmad, greater_is_better=False)", is all that it publishes.
    text, name = repr(scorer), getattr(scorer, "__name__", "score")
    if is_made := text.startswith("make_scorer("):
        name = text.removeprefix("make_scorer(").split(",")[0].rstrip(")")
    name = name.replace("<lambda>", "custom score")
    if is_made and "greater_is_better=False" in text:
        return Scale(name, name, name)
    return Scale(name, f"1 - {name}", name, 1.0, -inf)


def fit_scale(scale: Scale, scores: Array) -> Scale:
    """Settle from its scores whether a custom scorer is a negated loss or a share."""
    scores = scores[np.isfinite(scores)]
    if not scores.size:
        return scale
    if scale.lowest == -inf and scores.max() <= 0:
        return replace(scale, label=scale.familiar, perfect=0.0, lowest=0.0)
    if scale.lowest == -inf and scale.name != OWN_SCORE and scores.max() <= scale.perfect:
        return replace(scale, lowest=0.0)
    return scale


def intrinsic_error(noise: float | None, metric: Metric, problem: Problem) -> float | None:
    """The least error that noise of this variance allows, where the metric says."""
    check_noise(noise)
    if noise is None or metric.formula not in POWERS:
        return None
    unit = problem.truth[problem.rows].var() if metric.formula is formulas.r2 else 1.0
    return float((noise / unit) ** POWERS[metric.formula])


def check_noise(noise: Any) -> None:
    if noise is not None and not (isinstance(noise, Real) and 0 <= float(noise) < inf):
        raise InputError(f"noise is a variance, so it must be a number from 0 up; got {noise!r}.")
