"""Each family's complexity and regularisation knobs, found inside pipelines and wrappers."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import comb, inf
from numbers import Real
from typing import Any, Literal

import numpy as np
from sklearn import (
    decomposition,
    ensemble,
    kernel_ridge,
    linear_model,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.pipeline import Pipeline

from fitdoctor.models.polynomial import PolynomialRegressor
from fitdoctor.models.settings import final_step, is_tuner, with_setting

MOST_TERMS = 600  # of a polynomial that is worth trying


@dataclass(frozen=True)
class Knob:
    """A parameter and its sensible values, from the simplest model to the most flexible."""

    name: str
    kind: Literal["complexity", "regularization"]
    values: tuple[Any, ...]
    default: Any = None  # what the library uses where the parameter is None
    current: Any = None

    @property
    def grows_with_value(self) -> bool:
        return magnitude(self.values[0]) < magnitude(self.values[-1])

    def ascending(self) -> list[Any]:
        return sorted(self.values, key=magnitude)

    def flexibility(self, value: Any) -> float:
        return magnitude(value) * (1 if self.grows_with_value else -1)


def magnitude(value: Any) -> float:
    if isinstance(value, tuple | list):
        return float(sum(value))
    return inf if value is None or value == -1 else float(value)


def _powers(first: int, last: int) -> tuple[float, ...]:
    """Half decades from 10**first to 10**last."""
    exponents = np.linspace(first, last, 2 * abs(last - first) + 1)
    return tuple(float(f"{10.0**exponent:.1g}") for exponent in exponents)


def _complexity(name: str, *values: Any, default: Any = None) -> Knob:
    return Knob(name, "complexity", values, default)


def _regularization(name: str, *values: Any, default: Any = None) -> Knob:
    return Knob(name, "regularization", values, default)


ROUNDS = (3, 5, 10, 20, 35, 50, 75, 100, 150, 250, 400, 700, 1000, 2000)
LEAVES = (2, 4, 8, 16, 31, 63, 127, 255)
LEAF_ROWS = (500, 200, 100, 50, 20, 10, 5, 2, 1)
DEPTHS = (1, 2, 3, 4, 6, 8, 10, 12)
PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.0)

ALPHA = _regularization("alpha", *_powers(7, -6))
C = _regularization("C", *_powers(-5, 4))
DEGREE = _complexity("degree", *range(21))
DEPTH = _complexity("max_depth", *DEPTHS, 16, None)
LEAF = _regularization("min_samples_leaf", *LEAF_ROWS)

# The first knob of a family is the one that its validation curve shows.
FAMILIES: list[tuple[tuple[type, ...], tuple[Knob, ...]]] = [
    ((PolynomialRegressor,), (DEGREE, _regularization("alpha", *_powers(4, -4), 0.0))),
    ((preprocessing.PolynomialFeatures,), (_complexity("degree", *range(1, 16)),)),
    ((preprocessing.SplineTransformer,), (_complexity("n_knots", 2, 3, 4, 5, 7, 10, 15, 25, 40),)),
    (
        (decomposition.PCA,),
        (_complexity("n_components", 1, 2, 3, 5, 8, 12, 20, 30, 50, 100, None),),
    ),
    (
        (
            linear_model.Ridge,
            linear_model.RidgeClassifier,
            linear_model.ElasticNet,
            linear_model.HuberRegressor,
            linear_model.PoissonRegressor,
            linear_model.GammaRegressor,
            linear_model.TweedieRegressor,
            linear_model.SGDRegressor,
            linear_model.SGDClassifier,
        ),
        (ALPHA,),
    ),
    ((linear_model.LogisticRegression, svm.LinearSVC, svm.LinearSVR), (C,)),
    (
        (svm.SVC, svm.SVR),
        (replace(C, values=_powers(-3, 3)), _complexity("gamma", *_powers(-6, 3))),
    ),
    ((kernel_ridge.KernelRidge,), (ALPHA, _complexity("gamma", *_powers(-6, 3)))),
    (
        (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
        (_complexity("n_neighbors", 300, 200, 100, 70, 50, 30, 20, 15, 10, 7, 5, 3, 2, 1),),
    ),
    ((tree.DecisionTreeRegressor, tree.DecisionTreeClassifier), (DEPTH, LEAF)),
    (
        (
            ensemble.RandomForestRegressor,
            ensemble.RandomForestClassifier,
            ensemble.ExtraTreesRegressor,
            ensemble.ExtraTreesClassifier,
        ),
        (
            _complexity("max_depth", 1, 2, 3, 5, 8, 12, None),
            LEAF,
            _regularization("max_features", 0.1, 0.3, 0.6, 1.0),
        ),
    ),
    (
        (ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier),
        (_complexity("max_iter", *ROUNDS), _complexity("max_leaf_nodes", *LEAVES), LEAF),
    ),
    (
        (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
        (_complexity("n_estimators", *ROUNDS), _complexity("max_depth", *DEPTHS), LEAF),
    ),
    (
        (ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier),
        (_complexity("n_estimators", *ROUNDS),),
    ),
    (
        (neural_network.MLPRegressor, neural_network.MLPClassifier),
        (
            _complexity("hidden_layer_sizes", (2,), (8,), (32,), (100,), (100, 100), (256, 256)),
            _regularization("alpha", 100.0, 10.0, 1.0, 0.1, 0.01, 1e-4, 1e-6),
        ),
    ),
]

# Looked up only once the user has imported the library.
OTHER_LIBRARIES: dict[tuple[str, str], tuple[Knob, ...]] = {
    ("lightgbm", "LGBMModel"): (
        _complexity("n_estimators", *ROUNDS),
        _complexity("num_leaves", *LEAVES),
        _regularization("min_child_samples", *LEAF_ROWS),
        _regularization("reg_lambda", *PENALTIES),
    ),
    ("xgboost", "XGBModel"): (
        _complexity("n_estimators", *ROUNDS, default=100),
        _complexity("max_depth", *DEPTHS, default=6),
        _regularization("min_child_weight", 100, 30, 10, 3, 1, 0, default=1),
        _regularization("reg_lambda", *PENALTIES, default=1.0),
    ),
    ("catboost", "CatBoost"): (
        _complexity("iterations", *ROUNDS, default=1000),
        _complexity("depth", *DEPTHS[:-1], default=6),
        _regularization("l2_leaf_reg", 300.0, 30.0, 10.0, 3.0, 1.0, 0.1, default=3.0),
    ),
}
# CatBoost refuses a parameter under two of its names.
SYNONYMS = {
    "iterations": ("n_estimators", "num_boost_round", "num_trees"),
    "depth": ("max_depth",),
    "l2_leaf_reg": ("reg_lambda",),
}


def find_knobs(estimator: Any, rows: int = 10**9, width: int = 1) -> list[Knob]:
    """The knobs under their full names, with the values that suit data of this shape."""
    knobs = []
    for prefix, part in _parts(estimator):
        params = part.get_params(deep=False)
        for knob in _declared(part):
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


def _declared(model: Any) -> tuple[Knob, ...]:
    for (library, base), knobs in OTHER_LIBRARIES.items():
        if library in sys.modules and isinstance(model, getattr(sys.modules[library], base)):
            return knobs
    return next((knobs for types, knobs in FAMILIES if isinstance(model, types)), ())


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
        values = (*values, *(float(f"{current * factor:.1g}") for factor in _powers(-3, 3)))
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
        size = _complexity("n_estimators", *ROUNDS)
        for knob in (*_declared(part), size):
            if prefix + knob.name == name:
                try:
                    return tuple(map(knob.flexibility, values))
                except (TypeError, ValueError):
                    return None
    return None
