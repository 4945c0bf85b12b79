"""What `scoring` means: the named metrics, and the defaults."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from math import inf
from typing import Any

import numpy as np
from sklearn.metrics import check_scoring, get_scorer, get_scorer_names

from fitdoctor.errors import ArgumentError, InputError, suggest
from fitdoctor.models.given.traits import objective_of, offers
from fitdoctor.models.objective import ABSOLUTE, GAMMA, LOG, POISSON, RELATIVE, SQUARED, Objective
from fitdoctor.problem import formulas
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import DECISION, PREDICT, PROBA, Formula, Judges, Metric, Scale

RMSE, MAE, BRIER = "neg_root_mean_squared_error", "neg_mean_absolute_error", "neg_brier_score"
OWN_SCORE = "score"
# Parts of scikit-learn's names that tell what a metric is for.
FOR_CLASSES = re.compile("accuracy|auc|brier|f1|jaccard|log_loss|matthews|precision|recall")
FOR_NUMBERS = re.compile("error|r2|deviance|variance")
AFFIRMATIVE = {"1", "yes", "y", "true", "positive", "pos"}


def _loss(name: str, label: str, gloss: str, formula: Formula, **facts: Any) -> Metric:
    return Metric(Scale(name, label, label, gloss=gloss), formula=formula, **facts)


def _mean_of(objective: Objective, name: str, label: str = "", gloss: str = "") -> Metric:
    formula = partial(formulas.neg_loss, objective=objective)
    return _loss(name, label or objective.words, gloss, formula, objective=objective)


def _share(
    name: str, familiar: str, gloss: str, formula: Formula, judges: Judges, **facts: Any
) -> Metric:
    label = "error rate" if formula is formulas.accuracy else f"1 - {familiar}"
    highest = inf if formula is formulas.r2 else 1.0
    scale = Scale(name, label, familiar, 1.0, highest=highest, gloss=gloss)
    return Metric(scale, judges, formula, **facts)


def _class_score(name: str, kind: str, average: str | int, **facts: Any) -> Metric:
    familiar, gloss, _ = CLASS_SCORES[kind]
    familiar = familiar if isinstance(average, int) else f"{average} {familiar}"
    formula = partial(formulas.class_score, kind=kind, average=average)
    return _share(name, familiar, gloss, formula, "calls", by_rows=average == "weighted", **facts)


CLASS_SCORES = {
    "f1": ("F1", "the balance of cases found and false alarms", ""),
    "precision": (
        "precision",
        "the share of calls that are right",
        "Precision alone is best for a model that hardly ever predicts {!r}",
    ),
    "recall": (
        "recall",
        "the share of cases found",
        "Recall alone is perfect for a model that always predicts {!r}",
    ),
    "jaccard": ("Jaccard index", "the overlap of calls and cases", ""),
}
BY_CHANCES: dict[str, Any] = {"judges": "probabilities", "by_rows": True}
NAMED = {
    "regression": [
        _loss(RMSE, "RMSE", "the typical miss", formulas.neg_rmse, power=0.5),
        _loss("neg_mean_squared_error", "MSE", "the mean squared miss", formulas.neg_mse, power=1),
        _mean_of(ABSOLUTE, MAE, "MAE", "the average miss"),
        _mean_of(RELATIVE, "neg_mean_absolute_percentage_error", "MAPE", "the relative miss"),
        _mean_of(LOG, "neg_mean_squared_log_error"),
        _mean_of(POISSON, "neg_mean_poisson_deviance", gloss="the misfit of the counts"),
        _mean_of(GAMMA, "neg_mean_gamma_deviance", gloss="the misfit of the amounts"),
        _share("r2", "R²", "the share of the variation explained", formulas.r2, "values", power=1),
    ],
    "classification": [
        _loss(
            BRIER,
            "Brier score",
            "the error of the probabilities",
            formulas.neg_brier,
            power=1,
            **BY_CHANCES,
        ),
        _loss(
            "neg_log_loss",
            "log loss",
            "the error of the probabilities",
            formulas.neg_log_loss,
            **BY_CHANCES,
        ),
        _share(
            "accuracy",
            "accuracy",
            "the share of right answers",
            formulas.accuracy,
            "calls",
            by_rows=True,
        ),
        _share("roc_auc", "AUC", "the chance of ranking two cases right", formulas.auc, "ranks"),
        _share(
            "balanced_accuracy",
            "balanced accuracy",
            "the share of each class that is found",
            partial(formulas.class_score, kind="recall", average="balanced"),
            "calls",
        ),
        *(
            _class_score(f"{kind}_{average}", kind, average)
            for kind in CLASS_SCORES
            for average in ("macro", "weighted")
        ),
    ],
    "other": [],
}
SHORT_NAMES = {
    "rmse": RMSE,
    "mse": "neg_mean_squared_error",
    "mae": MAE,
    "mape": "neg_mean_absolute_percentage_error",
    "poisson": "neg_mean_poisson_deviance",
    "gamma": "neg_mean_gamma_deviance",
    "brier": BRIER,
    "log_loss": "neg_log_loss",
    "auc": "roc_auc",
    "ap": "average_precision",
    "mcc": "matthews_corrcoef",
    "error_rate": "accuracy",
}


def resolve_metrics(scoring: Any, estimator: Any, problem: Problem) -> tuple[Metric, ...]:
    """The metrics that `scoring` names: one, a list, or a dict of them. The first one leads."""
    if isinstance(scoring, Mapping) and scoring:
        metrics = {key: _resolve(one, estimator, problem) for key, one in scoring.items()}
        return tuple(_renamed(metric, str(key)) for key, metric in metrics.items())
    several = isinstance(scoring, list | tuple) and scoring
    return tuple(_resolve(one, estimator, problem) for one in (scoring if several else [scoring]))


def squared_metric(problem: Problem) -> Metric:
    """RMSE, or the Brier score."""
    return NAMED[problem.task][0]


def with_familiar(
    metrics: tuple[Metric, ...], estimator: Any, problem: Problem
) -> tuple[Metric, ...]:
    """Add the metrics that people know best, which the same predictions give for free."""
    names = ["r2", MAE] if problem.task == "regression" else ["accuracy"]
    if len(problem.classes) == 2 and (offers(estimator, PROBA) or offers(estimator, DECISION)):
        names.append("roc_auc")
    familiar = [_resolve(name, estimator, problem) for name in names]
    taken = [metric.formula for metric in metrics]
    return metrics + tuple(metric for metric in familiar if metric.formula not in taken)


def own_objective(estimator: Any, problem: Problem) -> Objective | None:
    """The loss of a model that is not trained on the squared error."""
    objective = objective_of(estimator) if problem.task == "regression" else None
    return None if objective == SQUARED else objective


def _renamed(metric: Metric, name: str) -> Metric:
    scale = replace(metric.scale, name=name)
    if metric.formula is None:
        scale = replace(scale, label=f"1 - {name}" if scale.perfect else name, familiar=name)
    return replace(metric, scale=scale)


def _resolve(scoring: Any, estimator: Any, problem: Problem) -> Metric:
    if scoring is None and (objective := own_objective(estimator, problem)):
        return _for_objective(objective)
    scoring = _default(estimator, problem) if scoring is None else scoring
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
        scale = Scale(name, "1 - score", "score", 1.0, -inf if problem.task == "other" else 0.0)
        return Metric(scale, scorer=check_scoring(estimator), by_rows=True)
    metric = _suiting(estimator, _named(name, problem))
    # Parameters routed to the scorer are for scikit-learn's own to interpret.
    return (
        replace(metric, formula=None, scorer=get_scorer(name)) if problem.score_params else metric
    )


def _for_objective(objective: Objective) -> Metric:
    named = next((m for m in NAMED["regression"] if m.objective == objective), None)
    if objective.family == "quantile":
        return named or _mean_of(
            objective, "neg_mean_pinball_loss", gloss="the miss of the quantile"
        )
    return named or _mean_of(objective, "neg_mean_tweedie_deviance", gloss="the misfit")


def _suiting(estimator: Any, metric: Metric) -> Metric:
    needed = metric.responses
    if metric.formula is None:
        needed = (PROBA,) * (f"response_method={PROBA!r}" in repr(metric.scorer))
    if needed and not any(offers(estimator, way) for way in needed):
        fix = "Choose another metric, such as 'accuracy'."
        if not offers(estimator, PREDICT):
            fix = "Give it a predict method; a search has one with refit=True."
        raise InputError(
            f"The metric {metric.scale.familiar!r} needs {' or '.join(needed)}, which the model "
            f"lacks. {fix}"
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
    if len(problem.classes) == 2 and name in (*CLASS_SCORES, "average_precision"):
        return _of_positive_class(name, problem)
    if problem.task == "regression" and (at := re.fullmatch(r"pinball_(0\.\d*[1-9]\d*)", name)):
        return _for_objective(Objective("quantile", float(at[1])))
    if metric := next((m for m in NAMED[problem.task] if m.scale.name == name), None):
        return metric
    if name not in (names := get_scorer_names()):
        known = [*SHORT_NAMES, "pinball_0.9", *names]
        raise ArgumentError(f"Unknown metric {name!r}. {suggest(name, known)}")
    _check_task(name, problem)
    words = name.removeprefix("neg_").replace("_", " ")
    loss = name.startswith("neg_")
    scale = Scale(name, words, words) if loss else Scale(name, f"1 - {words}", words, 1.0)
    if name == "positive_likelihood_ratio":
        scale = replace(scale, lowest=-inf)
    return Metric(scale, scorer=get_scorer(name))


def _check_task(name: str, problem: Problem) -> None:
    """Numbered classes, such as ratings, may well be judged by how far off they are."""
    if problem.task == "regression" and FOR_CLASSES.search(name):
        raise InputError(f"{name!r} is for classes, and this is a regression. Try 'rmse' or 'r2'.")
    if problem.classes.dtype.kind not in "biuf" and FOR_NUMBERS.search(name):
        raise InputError(
            f"{name!r} is for numbers, and the target has classes such as "
            f"{str(problem.classes[0])!r}. Try 'brier', 'accuracy' or 'f1_macro'."
        )


def _of_positive_class(name: str, problem: Problem) -> Metric:
    code = positive_code(problem)
    if name in CLASS_SCORES:
        metric = _class_score(name, name, code, trap=CLASS_SCORES[name][2])
    else:
        gloss = "how well the cases rise to the top of the ranking"
        metric = _share(name, "average precision", gloss, formulas.average_precision, "ranks")
    scale = replace(metric.scale, positive_class=str(problem.classes[code]))
    return replace(metric, scale=scale, ranked_class=code)


def positive_code(problem: Problem) -> int:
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
