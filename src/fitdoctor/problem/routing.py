"""scikit-learn's meaning of `params`."""

from dataclasses import replace
from typing import Any

from sklearn import get_config
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.problem.data import Problem


def is_routing() -> bool:
    return bool(get_config()["enable_metadata_routing"])


def check_routing(groups: Any, params: Any) -> None:
    if params is not None and not isinstance(params, dict):
        raise ArgumentError(f"params must be a dict; got {type(params).__name__}.")
    if groups is not None and is_routing():
        raise InputError(
            "`groups` can only be passed if metadata routing is off. With routing on, "
            "pass params={'groups': groups}."
        )


def route(
    caller: str,
    problem: Problem,
    estimator: Any,
    cv: Any,
    scoring: Any,
    params: dict[str, Any],
    method: str,
) -> tuple[Problem, dict[str, Any] | None]:
    """The problem with its fit and score parameters, and those for the splitter."""
    if not is_routing():
        return replace(problem, fit_params=params), None
    router = MetadataRouter(owner=caller)
    to_fit = MethodMapping().add(caller="fit", callee="fit")
    if caller == "learning_curve":
        to_fit.add(caller="fit", callee="partial_fit")
    router.add(estimator=estimator, method_mapping=to_fit)
    splitter = cv if hasattr(cv, "split") else check_cv(None)
    router.add(splitter=splitter, method_mapping=MethodMapping().add(caller="fit", callee="split"))
    scorer = check_scoring(estimator, None if scoring == "score" else scoring)
    router.add(scorer=scorer, method_mapping=MethodMapping().add(caller="fit", callee="score"))
    try:
        routed = process_routing(router, "fit", **params)
    except UnsetMetadataPassedError as error:
        error.args = (str(error).replace(f"{caller}.fit", caller),)
        raise
    routed_problem = replace(
        problem, fit_params=dict(routed.estimator[method]), score_params=dict(routed.scorer.score)
    )
    return routed_problem, dict(routed.splitter.split)
