"""scikit-learn's meaning of `params`."""

from dataclasses import replace
from typing import Any

from sklearn import get_config
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from fitdoctor.errors import ArgumentError
from fitdoctor.problem.data import Problem
from fitdoctor.problem.scoring import OWN_SCORE, SHORT_NAMES


def is_routing() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def check_params(params: Any) -> dict[str, Any]:
    if params is not None and not isinstance(params, dict):
        raise ArgumentError(f"params must be a dict; got {type(params).__name__}.")
    return dict(params or {})


def route(
    curve: str | None,
    problem: Problem,
    estimator: Any,
    cv: Any,
    scoring: Any,
    params: dict[str, Any],
    method: str,
) -> tuple[Problem, dict[str, Any] | None]:
    """The problem with its fit and score parameters, and those for the splitter.

    Only a `curve` routes any to its scorer and its splitter.
    """
    if not is_routing():
        return replace(problem, fit_params=params), None

    def calling(*methods: str) -> Any:
        mapping = MethodMapping()
        for one in methods:
            mapping.add(caller="fit", callee=one)
        return mapping

    caller = curve or "diagnose"
    to_fit = calling("fit", "partial_fit") if curve == "learning_curve" else calling("fit")
    router = MetadataRouter(owner=caller).add(estimator=estimator, method_mapping=to_fit)
    if curve:
        scoring = SHORT_NAMES.get(scoring, scoring) if isinstance(scoring, str) else scoring
        scorer = check_scoring(estimator, None if scoring == OWN_SCORE else scoring)
        router.add(scorer=scorer, method_mapping=calling("score"))
        splitter = cv if hasattr(cv, "split") else check_cv(None)
        router.add(splitter=splitter, method_mapping=calling("split"))
    try:
        routed = process_routing(router, "fit", **params)
    except UnsetMetadataPassedError as error:
        error.args = (str(error).replace(f"{caller}.fit", caller),)
        raise
    problem = replace(problem, fit_params=dict(routed.estimator[method]))
    if not curve:
        return problem, None
    return replace(problem, score_params=dict(routed.scorer.score)), dict(routed.splitter.split)
