"""The parts of an estimator, through any wrapper: finding, copying and setting them."""

import copy
import inspect
from collections.abc import Iterator
from functools import cache
from typing import Any

from sklearn.base import clone, is_classifier
from sklearn.ensemble import StackingClassifier, StackingRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import Pipeline

from fitdoctor.errors import ArgumentError, InputError, suggest
from fitdoctor.models.given.libraries import library_of
from fitdoctor.models.given.libraries.base import Setting

# The parameters that list named parts.
LISTS = ("steps", "estimators", "transformers", "transformer_list")


_signature: Any = cache(inspect.signature)


def default_parameters(kind: Any) -> list[tuple[str, Any]]:
    return [(name, one.default) for name, one in _signature(kind).parameters.items()]


def package_of(thing: Any) -> str:
    """The top-level package that an object, a class or a function comes from."""
    module = getattr(thing, "__module__", None) or type(thing).__module__
    return str(module).partition(".")[0]


def is_estimator(value: Any) -> bool:
    return hasattr(value, "get_params") and hasattr(value, "fit") and not isinstance(value, type)


def is_frozen(estimator: Any) -> bool:
    return isinstance(estimator, FrozenEstimator)


def children(estimator: Any) -> dict[str, Any]:
    """The estimators directly inside this one, by the names that `set_params` takes."""
    if is_frozen(estimator):
        return {}
    found: dict[str, Any] = {}
    for name, value in estimator.get_params(deep=False).items():
        if name in LISTS and isinstance(value, list):
            found |= {entry[0]: entry[1] for entry in value if isinstance(entry, tuple | list)}
        else:
            found[name] = value
    return {name: part for name, part in found.items() if is_estimator(part)}


def parts(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The estimator and all that it holds, each with the prefix of its parameters' names."""
    yield prefix, estimator
    for name, child in children(estimator).items():
        yield from parts(child, f"{prefix}{name}__")


def is_model(part: Any) -> bool:
    """Whether it predicts. A stack with a default last model shows no method until fitted."""
    return hasattr(part, "predict") or (hasattr(type(part), "predict") and not _transforms(part))


def _transforms(part: Any) -> bool:
    return isinstance(part, Pipeline) and not is_model(part.steps[-1][1])


def inner_models(estimator: Any) -> dict[str, Any]:
    """The models directly inside; of a pipeline, its last step."""
    if isinstance(estimator, Pipeline):
        return dict(estimator.steps[-1:])
    return {name: child for name, child in children(estimator).items() if is_model(child)}


def learners(estimator: Any, prefix: str = "") -> list[tuple[str, Any]]:
    """The innermost models that make the predictions, with their prefixes."""
    inner = inner_models(estimator) if is_estimator(estimator) else {}
    found = [pair for name, one in inner.items() for pair in learners(one, f"{prefix}{name}__")]
    return found or [(prefix, estimator)]


def steps_of(estimator: Any) -> list[Any]:
    """An estimator as a list of steps, with nested pipelines opened."""
    if not isinstance(estimator, Pipeline):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [inner for _, step in estimator.steps for inner in steps_of(step)]


def copy_of(estimator: Any) -> Any:
    """An unfitted copy, as `clone` makes it, but also of the models that `clone` refuses."""
    try:
        return library_of(estimator).copy(estimator)
    except RuntimeError:
        if not (inner := children(estimator)):
            raise
    copies = {id(part): copy_of(part) for part in inner.values()}

    def copied(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(copied, value))
        return copies[id(value)] if id(value) in copies else clone(value, safe=False)

    params = estimator.get_params(deep=False)
    return type(estimator)(**{name: copied(value) for name, value in params.items()})


def check_model(estimator: Any) -> None:
    """Refuse what cannot be copied and fitted anew."""
    name = type(estimator).__name__
    if isinstance(estimator, type):
        raise ArgumentError(f"The estimator is a class. Pass an instance: {estimator.__name__}().")
    if not is_estimator(estimator):
        raise ArgumentError(
            f"The estimator needs a fit and a get_params method; got {name}. Use its library's "
            "scikit-learn class, or derive it from scikit-learn's BaseEstimator."
        )
    try:
        copy_of(estimator)
    except (AttributeError, RuntimeError, TypeError) as error:
        raise ArgumentError(
            f"{name} cannot be cloned ({error}). Each __init__ must store its arguments "
            "unchanged, under their own names."
        ) from error
    for _, part in parts(estimator):
        cv = getattr(part, "cv", None)
        inner = [one for key, one in inner_models(part).items() if key != "final_estimator"]
        if isinstance(cv, str) and cv == "prefit" and not all(map(is_frozen, inner)):
            raise InputError(
                "With cv='prefit', a copy of the model would lose its fitted parts. Wrap each in "
                "sklearn.frozen.FrozenEstimator, or give it folds."
            )


def with_setting(estimator: Any, setting: Setting) -> Any:
    """An unfitted copy with these parameters."""
    values = {
        name: copy_of(value) if is_estimator(value) else clone(value, safe=False)
        for name, value in setting.items()
    }
    model = values.pop("") if "" in values else copy_of(estimator)
    return model.set_params(**values) if values else model


def prefixed(prefix: str, setting: Setting) -> dict[str, Any]:
    """A part's setting under the names that the whole estimator knows."""
    return {prefix + name if name else prefix[:-2]: value for name, value in setting.items()}


def with_last_models(estimator: Any) -> Setting:
    """A stack's default last model, spelled out: without it, it shows no methods until fitted."""
    return {
        f"{prefix}final_estimator": LogisticRegression() if is_classifier(part) else RidgeCV()
        for prefix, part in parts(estimator)
        if isinstance(part, StackingRegressor | StackingClassifier) and part.final_estimator is None
    }


def seeded(estimator: Any, seed: int | None) -> Any:
    """The estimator with `seed` wherever it has no seed of its own; a copy if that changes it."""
    seeds: dict[str, Any] = {}
    for prefix, part in parts(estimator) if seed is not None else ():
        for name, value in part.get_params(deep=False).items():
            if value is None and name == "random_state":
                seeds[prefix + name] = seed
            elif hasattr(value, "split") and getattr(value, "random_state", 0) is None:
                seeds[prefix + name] = copy.copy(value)
                seeds[prefix + name].random_state = seed
    return with_setting(estimator, seeds) if seeds else estimator


def resolve_parameter(estimator: Any, name: Any) -> str:
    """The full name of a parameter: "C" is "svc__C" if no other step has a C."""
    if not isinstance(name, str):
        raise ArgumentError(f"param_name must be a string; got {name!r}.")
    owner, _, leaf = name.rpartition("__")
    step = dict(estimator.steps).get(owner) if isinstance(estimator, Pipeline) else None
    holder = step if owner else estimator
    if leaf in getattr(holder, "__dict__", ()) and not leaf.endswith("_"):
        return name  # spares a walk through every step
    # The boosters take further parameters than they list.
    open_ended = [prefix for prefix, part in parts(estimator) if library_of(part).module]
    known = estimator.get_params()
    if name in known or name.removesuffix(leaf) in open_ended:
        return name
    matches = [full for full in known if full.endswith(f"__{name}")]
    matches = matches or [prefix + name for prefix in open_ended if not owner]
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
