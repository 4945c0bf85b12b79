"""Questions about a whole estimator, whatever wraps its models."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Literal

from sklearn import linear_model, preprocessing, svm
from sklearn.compose import TransformedTargetRegressor
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.utils import get_tags

from fitdoctor.arrays import Index
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.given.libraries import library_of
from fitdoctor.models.given.libraries.base import Boosting, Library, Prefixes, Setting, Unknown
from fitdoctor.models.given.libraries.sklearn import FORESTS, HISTOGRAM_BOOSTERS, NEIGHBOURS
from fitdoctor.models.given.searches import is_search
from fitdoctor.models.given.structure import (
    default_parameters,
    inner_models,
    learners,
    package_of,
    parts,
    prefixed,
    steps_of,
    with_last_models,
    with_setting,
)
from fitdoctor.models.objective import Objective
from fitdoctor.models.polynomial import PolynomialRegressor
from fitdoctor.models.scaling import SoftScaler

Family = Literal["linear", "neighbours", "tree", "forest", "boosting", "other"]
# "other" is what only a scorer can judge: no target, several targets, or a clusterer.
Task = Literal["regression", "classification", "other"]

TASKS: dict[str | None, Task] = {"regressor": "regression", "classifier": "classification"}
SCALERS = (
    SoftScaler,
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.QuantileTransformer,
    preprocessing.PowerTransformer,
)
LINES = (linear_model.LinearRegression, linear_model.Ridge, linear_model.LogisticRegression)
MOST_FOR_A_PROGRAMME = 5000  # rows, for a quantile line
SLOW_MODULES = ("ensemble", "neural_network", "model_selection", "gaussian_process", "calibration")
MIND_SCALES = ("svm", "neighbors", "neural_network", "linear_model", "kernel_ridge")
UNINFORMATIVE = ("random_state", "n_jobs", "verbose", "early_stopping", "missing", "error_score")


def declared_task(estimator: Any) -> Task:
    last = steps_of(estimator)[-1]
    kind = get_tags(last).estimator_type if can_be_wrapped(last) else None
    kind = kind or getattr(last, "_estimator_type", None)
    if kind is None and hasattr(last, "get_params") and (inner := inner_models(last)):
        return declared_task(next(iter(inner.values())))
    return TASKS.get(kind, "other")


def can_be_wrapped(estimator: Any) -> bool:
    """scikit-learn's wrappers ask a model for its tags."""
    return hasattr(estimator, "__sklearn_tags__")


def offers(estimator: Any, method: str) -> bool:
    """A stack that leaves its last model to the default shows no methods until it is fitted."""
    return hasattr(estimator, method) or bool(with_last_models(estimator))


def takes_kernel(estimator: Any) -> bool:
    first = steps_of(estimator)[0]
    if not can_be_wrapped(first):
        return False
    # Not every wrapper passes its model's tag on.
    return get_tags(first).input_tags.pairwise or any(
        map(takes_kernel, inner_models(first).values())
    )


def is_known(estimator: Any) -> bool:
    """Whether all its parts come from libraries whose ways fitdoctor knows."""
    return not any(isinstance(library_of(part), Unknown) for _, part in parts(estimator))


def names_columns(estimator: Any) -> bool:
    """Whether it would miss a column that was taken away, or take one for another."""
    return any(library_of(part).names_columns(part) for _, part in parts(estimator))


def takes_any_columns(estimator: Any) -> bool:
    """Whether it surely fits whatever numbers it is given."""
    *before, last = steps_of(estimator)
    plain = all(isinstance(step, (*SCALERS, TableEncoder)) for step in before)
    usual = family_of(last) in ("tree", "forest", "boosting", "neighbours") or type(last) in LINES
    unbound = not names_columns(last) and not isinstance(getattr(last, "max_features", None), int)
    return plain and usual and unbound and is_known(last) and not inner_models(last)


def is_slow(estimator: Any) -> bool:
    """Whether a fit takes long even on few rows: an ensemble, a network, a search, or unknown."""
    models = [steps_of(estimator)[-1], *(model for _, model in learners(estimator))]
    return any(
        package_of(model) not in ("sklearn", "fitdoctor") or _is_from(model, SLOW_MODULES)
        for model in models
    )


def family_of(estimator: Any) -> Family:
    model = learners(estimator)[-1][1]
    if isinstance(model, PolynomialRegressor) or hasattr(model, "fit_intercept"):
        return "linear"
    if any(one.unit == "rounds" for one in library_of(model).ranges(model)):
        return "boosting"
    if isinstance(model, NEIGHBOURS + FORESTS):
        return "forest" if isinstance(model, FORESTS) else "neighbours"
    return "tree" if _is_from(model, ("tree",)) else "other"


def has_products(estimator: Any) -> bool:
    powers = preprocessing.PolynomialFeatures | PolynomialRegressor
    return any(isinstance(part, powers) and part.degree != 1 for _, part in parts(estimator))


def needs_one_scale(estimator: Any) -> bool:
    """Whether a model minds its columns' scales, and no step evens them out."""
    minds = any(
        _is_from(model, MIND_SCALES) and type(model) is not linear_model.LinearRegression
        for _, model in learners(estimator)
    )
    return minds and not any(isinstance(step, SCALERS) for step in steps_of(estimator))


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


def objective_of(estimator: Any) -> Objective | None:
    """The loss that its models share."""
    found = {library_of(model).objective(model) for _, model in learners(estimator)}
    return found.pop() if len(found) == 1 else None


def training_on(estimator: Any, objective: Objective, rows: int = 0) -> Setting:
    """Not for a model whose parameters are searched, since the search names them."""
    slow = objective.family == "quantile" and family_of(estimator) == "linear"
    if (slow and rows > MOST_FOR_A_PROGRAMME) or (
        _searches(estimator) and family_of(estimator) == "linear"
    ):
        return {}
    return _for_learners(estimator, lambda library, model: library.training_on(model, objective))


def balancing(estimator: Any, counts: Index) -> Setting:
    return _for_learners(estimator, lambda library, model: library.balanced(model, counts))


def boosting(estimator: Any, knobs: Boosting) -> Setting:
    if _searches(estimator) or len(learners(estimator)) > 1:
        return {}
    return _for_learners(estimator, lambda library, model: library.boosting(model, knobs))


def boosts_like_ours(estimator: Any, objective: Objective) -> bool:
    """Whether, once retuned, it is what our own boosters would be: plain LightGBM on this loss."""
    model = steps_of(estimator)[-1]
    suits = objective_of(model) == objective or declared_task(model) == "classification"
    plain = not any(special_treatments(estimator)) and prefixes_of(model) is not None
    return package_of(model) == "lightgbm" and plain and suits


def with_fixed_rounds(estimator: Any, learned: dict[str, float]) -> Setting:
    """What spares each booster its stopping set, given the rounds at which it stopped."""
    setting: dict[str, Any] = {}
    for prefix, part in parts(estimator):
        if prefix in learned:
            rounds = max(round(learned[prefix]), 1)
            setting |= prefixed(prefix, library_of(part).fixed_rounds(part, rounds))
    return setting


def with_penalty(estimator: Any) -> Setting:
    """Plain least squares as a Ridge without penalty, which gives it a knob."""

    def ridge(_: Library, model: Any) -> Setting | None:
        if type(model) is not linear_model.LinearRegression or model.positive:
            return None
        return {"": linear_model.Ridge(alpha=0.0, fit_intercept=model.fit_intercept)}

    return {} if _searches(estimator) else _for_learners(estimator, ridge)


def prefixes_of(model: Any) -> tuple[str, Prefixes] | None:
    """The parameter whose smaller values are prefixes of one fit, and how to read them."""
    if type(model) is not TransformedTargetRegressor:
        return library_of(model).prefixes(model)
    if model.regressor is None or (inner := prefixes_of(model.regressor)) is None:
        return None
    return f"regressor__{inner[0]}", partial(_on_own_scale, inner[1])


def encoded_once(model: Any, X: Any) -> list[tuple[str, Any]]:
    """The model as steps. What it would do to X in every call comes first, to be done once."""
    wrapped = type(model) is TransformedTargetRegressor and model.regressor is not None
    inner = model.regressor if wrapped else model
    if (found := library_of(inner).encoding(inner, X)) is None:
        return [("model", model)]
    model = with_setting(model, prefixed("regressor__" * wrapped, found[1]))
    return [("encoding", preprocessing.FunctionTransformer(found[0])), ("model", model)]


def _on_own_scale(prefixes: Prefixes, fitted: Any, method: str, X: Any, sizes: list[int]) -> Any:
    values = prefixes(fitted.regressor_, method, X, sizes)
    return fitted.transformer_.inverse_transform(values.reshape(-1, 1)).reshape(values.shape)


def target_transformer(estimator: Any) -> tuple[str, Any] | None:
    """The part that puts the target on another scale than its own, with its prefix."""
    for prefix, part in parts(estimator):
        linear = (preprocessing.StandardScaler, preprocessing.MinMaxScaler)
        if isinstance(part, TransformedTargetRegressor) and not isinstance(
            part.transformer, linear
        ):
            return prefix, part
    return None


def special_treatments(estimator: Any) -> Iterator[str]:
    """What it does to its rows or its target, which another model would not."""
    for _, part in parts(estimator):
        if hasattr(part, "fit_resample"):
            yield type(part).__name__
        elif isinstance(part, FixedThresholdClassifier):
            yield "threshold"
        elif not inner_models(part) and library_of(part).weighs_classes(part):
            yield "class weights"
    if target_transformer(estimator):
        yield "transform of the target"


def on_one_thread(estimator: Any) -> Any:
    """joblib limits BLAS and OpenMP in a worker, but not a model that asks for every core."""
    setting: dict[str, Any] = {}
    for prefix, part in parts(estimator):
        setting |= prefixed(prefix, library_of(part).one_thread(part))
    return with_setting(estimator, setting) if setting else estimator


def has_small_jobs(estimator: Any) -> bool:
    """Whether, on few rows, it hands its threads thousands of jobs too small to share."""
    fine = (*HISTOGRAM_BOOSTERS, linear_model.LogisticRegression)
    return any(
        isinstance(model, fine) or package_of(model) in ("fitdoctor", "lightgbm", "xgboost")
        for _, model in learners(estimator)
    )


def ignores_signals(estimator: Any) -> bool:
    """libsvm does not return to Python, so Ctrl-C can only stop it in a worker."""
    machines = svm.SVC | svm.SVR | svm.NuSVC | svm.NuSVR
    return any(isinstance(model, machines) for _, model in learners(estimator))


def describe_model(estimator: Any) -> str:
    """The steps' names, and the last one's simple settings that differ from its defaults."""
    *before, last = steps_of(estimator)
    changed = [describe_model(inner) for inner in inner_models(last).values()]
    changed += [
        f"{name}={value:g}" if isinstance(value, float) else f"{name}={value!r}"
        for name, default in default_parameters(type(last))
        if isinstance(value := getattr(last, name, None), int | float | str)
        and value != default
        and name not in UNINFORMATIVE
    ]
    settings = f"({', '.join(changed[:3])})" if changed else ""
    return " + ".join(type(step).__name__ for step in (*before, last)) + settings


def _for_learners(estimator: Any, setting_of: Callable[[Library, Any], Setting | None]) -> Setting:
    setting: dict[str, Any] = {}
    for prefix, model in learners(estimator):
        setting |= prefixed(prefix, setting_of(library_of(model), model) or {})
    return setting


def _searches(estimator: Any) -> bool:
    return any(is_search(part) for _, part in parts(estimator))


def _is_from(model: Any, modules: tuple[str, ...]) -> bool:
    return type(model).__module__.startswith(tuple(f"sklearn.{name}" for name in modules))
