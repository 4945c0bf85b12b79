"""Find a model's knobs inside pipelines and wrappers, and suit their values to the data."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb, inf
from numbers import Real
from typing import Any

import numpy as np
from sklearn import linear_model
from sklearn.pipeline import Pipeline

from fitdoctor.models.families import SIZE, SYNONYMS, Knob, half_decades, knobs_of, magnitude
from fitdoctor.models.polynomial import PolynomialRegressor
from fitdoctor.models.settings import final_step, is_tuner, with_setting

MOST_TERMS = 600  # of a polynomial that is worth trying


def find_knobs(estimator: Any, rows: int = 10**9, width: int = 1) -> list[Knob]:
    """The knobs under their full names, with the values that suit data of this shape."""
    knobs = []
    for prefix, part in _parts(estimator):
        params = part.get_params(deep=False)
        for knob in knobs_of(part):
            name = next((s for s in SYNONYMS.get(knob.name, ()) if s in params), knob.name)
            current = knob.default if params.get(name) is None else params[name]
            if _is_tunable(part, name, current):
                fitted = _for_data(replace(knob, name=name, current=current), rows, width)
                knobs.append(replace(fitted, name=prefix + name))
    # An expansion's degree says more than the penalty that follows it; a projection says less.
    return sorted(knobs, key=lambda knob: knob.name.endswith("n_components"))


def _parts(estimator: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(estimator, Pipeline):
        for name, step in estimator.steps:
            yield from _parts(step, f"{prefix}{name}__")
    elif hasattr(estimator, "get_params") and not is_tuner(estimator):
        yield prefix, estimator
        for name in ("regressor", "estimator"):
            # A forest has an `estimator` too, which is no parameter.
            if hasattr(estimator, name) and name in (params := estimator.get_params(deep=False)):
                yield from _parts(params[name], f"{prefix}{name}__")
        for name, step, _ in vars(estimator).get("transformers", ()):
            yield from _parts(step, f"{prefix}{name}__")


def _is_tunable(model: Any, name: str, current: Any) -> bool:
    if name == "gamma":
        return model.kernel in ("rbf", "laplacian", "poly", "sigmoid")
    if name == "n_components":
        return current is None or isinstance(current, int)
    if name == "max_features":
        return True
    return isinstance(current, Real | tuple | list) or (current is None and name.startswith("max_"))


def _for_data(knob: Knob, rows: int, width: int) -> Knob:
    values, current = knob.values, knob.current
    fits = {
        "n_neighbors": lambda value: value <= rows / 2,
        "min_samples_leaf": lambda value: value <= rows / 4,
        "min_child_samples": lambda value: value <= rows / 4,
        "n_components": lambda value: value is None or value < min(width, rows),
        "degree": lambda value: value <= 1 or comb(width + value, value) <= min(MOST_TERMS, rows),
    }.get(knob.name, lambda value: True)
    # A rule, such as "sqrt", is replaced by the number that it stands for.
    if knob.name == "gamma" and not isinstance(current, Real):
        current = float(f"{1 / width:.2g}")
    if knob.name == "max_features" and not isinstance(current, float):
        counts = {"sqrt": width**0.5, "log2": np.log2(max(width, 2)), None: width}
        current = round(float(counts.get(current, current)) / width, 2)
    if knob.name in ("alpha", "C") and current and not 1e-3 <= current <= 1e3 and current < inf:
        values = (*values, *(float(f"{current * factor:.1g}") for factor in half_decades(-3, 3)))
    by_size = {magnitude(value): value for value in (*filter(fits, values), current)}
    return replace(
        knob, current=current, values=tuple(sorted(by_size.values(), key=knob.flexibility))
    )


def is_linear_fit(estimator: Any) -> bool:
    """Whether the model weighs a fixed set of columns."""
    model = final_step(estimator)[1]
    return isinstance(model, PolynomialRegressor) or hasattr(model, "fit_intercept")


def with_penalty(estimator: Any) -> Any:
    """Plain least squares as a Ridge without penalty, which gives it a knob; else unchanged."""
    prefix, model = final_step(estimator)
    if type(model) is not linear_model.LinearRegression or model.positive:
        return estimator
    ridge = linear_model.Ridge(alpha=0.0, fit_intercept=model.fit_intercept)
    return with_setting(estimator, {prefix[:-2]: ridge}) if prefix else ridge


def flexibility_of(estimator: Any, name: str, values: list[Any]) -> tuple[float, ...] | None:
    """How flexible each value makes the model, if the parameter's direction is known."""
    for prefix, part in _parts(estimator):
        for knob in (*knobs_of(part), SIZE):
            if prefix + knob.name == name:
                try:
                    return tuple(map(knob.flexibility, values))
                except (TypeError, ValueError):
                    return None
    return None
