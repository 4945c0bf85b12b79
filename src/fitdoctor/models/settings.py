"""Reading and changing an estimator's parameters, inside pipelines too."""

import copy
import inspect
from collections.abc import Mapping
from functools import cache
from typing import Any

from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from fitdoctor.errors import ArgumentError, InputError, suggest

Setting = Mapping[str, Any]

PASS_WEIGHTS_ON = (TransformedTargetRegressor, RFE)


@cache
def _signature(kind: Any) -> inspect.Signature:
    return inspect.signature(kind)


def default_parameters(kind: Any) -> list[tuple[str, Any]]:
    return [(name, parameter.default) for name, parameter in _signature(kind).parameters.items()]


def library_of(thing: Any) -> str:
    """The top-level package that an object, a class or a function comes from."""
    module = getattr(thing, "__module__", None) or type(thing).__module__
    return str(module).partition(".")[0]


def with_setting(estimator: Any, setting: Setting) -> Any:
    """An unfitted copy with these parameters."""
    model = clone(estimator)
    return model.set_params(**clone(dict(setting), safe=False)) if setting else model


def seeded(estimator: Any, seed: int) -> Any:
    """The estimator with `seed` wherever it has no seed of its own; a copy if that changes it."""
    if not hasattr(estimator, "get_params"):
        raise ArgumentError(
            f"{type(estimator).__name__} has no get_params, so it cannot be cloned. Derive it "
            "from scikit-learn's BaseEstimator."
        )
    seeds: dict[str, Any] = {}
    for name, value in estimator.get_params().items():
        if value is None and name.rpartition("__")[2] == "random_state":
            seeds[name] = seed
        elif hasattr(value, "split") and getattr(value, "random_state", 0) is None:
            seeds[name] = copy.copy(value)
            seeds[name].random_state = seed
    return with_setting(estimator, seeds) if seeds else estimator


def resolve_parameter(estimator: Any, name: Any) -> str:
    """The full name of a parameter: "C" is "svc__C" if no other step has a C."""
    if not isinstance(name, str):
        raise ArgumentError(f"param_name must be a string; got {name!r}.")
    owner, _, leaf = name.rpartition("__")
    step = dict(estimator.steps).get(owner) if isinstance(estimator, Pipeline) else None
    if leaf in vars(step or estimator) and bool(step) == bool(owner) and not leaf.endswith("_"):
        return name  # spares a walk through every step
    known = estimator.get_params()
    # CatBoost lists only the parameters that were set.
    if name in known or (not owner and library_of(estimator) == "catboost"):
        return name
    matches = [full for full in known if full.endswith(f"__{name}")]
    if len(matches) == 1:
        return str(matches[0])
    if matches:
        raise InputError(f"The parameter {name!r} is ambiguous. {suggest('', matches)}")
    leaves = [full.rpartition("__")[2] for full in known]
    shortest = [
        short if leaves.count(short) == 1 else full
        for short, full in zip(leaves, known, strict=True)
    ]
    raise InputError(f"Invalid parameter {name!r} for this model. {suggest(leaf, shortest)}")


def final_step(estimator: Any) -> tuple[str, Any]:
    """The model that makes the predictions, and the prefix of its parameters' names."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator


def wrapped_model(estimator: Any) -> Any:
    """The model inside a search or another wrapper, or None. A forest's tree is no parameter."""
    params = estimator.get_params(deep=False)
    inner = (params.get(name) for name in ("estimator", "regressor"))
    return next((model for model in inner if hasattr(model, "get_params")), None)


def is_tuner(estimator: Any) -> bool:
    return hasattr(estimator, "param_grid") or hasattr(estimator, "param_distributions")


def weight_parameter(estimator: Any) -> str | None:
    """The argument of `fit` that takes weights to the final model; None if it takes none."""
    prefix, model = final_step(estimator)
    if has_fit_parameter(model, "sample_weight"):
        return f"{prefix}sample_weight"
    if library_of(model) == "sklearn" and not (is_tuner(model) or type(model) in PASS_WEIGHTS_ON):
        return None  # the other wrappers take them only with metadata routing
    inner = wrapped_model(model)
    passed_on = None if inner is None else weight_parameter(inner)
    return None if passed_on is None else prefix + passed_on


def fit_weighted(model: Any, X: Any, y: Any, weights: Any, **params: Any) -> Any:
    if weights is not None and (name := weight_parameter(model)):
        params = {name: weights, **params}
    model.fit(X, **params) if y is None else model.fit(X, y, **params)
    return model


def least_rows(estimator: Any) -> int:
    """The fewest training rows that the estimator's settings allow."""
    needs = [2]
    for name, value in estimator.get_params().items():
        leaf = name.rpartition("__")[2]
        if leaf in ("n_neighbors", "n_components", "n_clusters") and isinstance(value, int):
            needs.append(value)
        elif leaf == "cv":
            needs.append(4 * (value if isinstance(value, int) else 5))
    return max(needs)


def is_slow(estimator: Any) -> bool:
    """Whether a fit takes long even on few rows: an ensemble, a network, a search, or unknown."""
    model = final_step(estimator)[1]
    library, _, module = type(model).__module__.partition(".")
    slow_modules = ("ensemble", "neural_network", "model_selection", "gaussian_process")
    return library not in ("sklearn", "fitdoctor") or module.startswith(slow_modules)
