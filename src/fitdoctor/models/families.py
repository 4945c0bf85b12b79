"""Each family's complexity and regularisation knobs, with their sensible values."""

import sys
from dataclasses import dataclass, replace
from math import inf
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

from fitdoctor.models.polynomial import PolynomialRegressor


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

    def for_a_curve(self) -> list[Any]:
        """Ascending; and as a fit's time grows with its rounds, not too many of those."""
        is_size = self.values[-1] == ROUNDS[-1]
        values = [
            v for v in self.values if not is_size or v <= MOST_GROWTH * max(self.current, 100)
        ]
        return sorted(values, key=magnitude)

    def flexibility(self, value: Any) -> float:
        return magnitude(value) * (1 if self.grows_with_value else -1)


def magnitude(value: Any) -> float:
    if isinstance(value, tuple | list):
        return float(sum(value))
    return inf if value is None or value == -1 else float(value)


def half_decades(first: int, last: int) -> tuple[float, ...]:
    """From 10**first to 10**last."""
    exponents = np.linspace(first, last, 2 * abs(last - first) + 1)
    return tuple(float(f"{10.0**exponent:.1g}") for exponent in exponents)


def _complexity(name: str, *values: Any, default: Any = None) -> Knob:
    return Knob(name, "complexity", values, default)


def _regularization(name: str, *values: Any, default: Any = None) -> Knob:
    return Knob(name, "regularization", values, default)


ROUNDS = (3, 5, 10, 20, 35, 50, 75, 100, 150, 250, 400, 700, 1000, 2000)
MOST_GROWTH = 4  # times the rounds that are set
LEAVES = (2, 4, 8, 16, 31, 63, 127, 255)
LEAF_ROWS = (500, 200, 100, 50, 20, 10, 5, 2, 1)
DEPTHS = (1, 2, 3, 4, 6, 8, 10, 12)
PENALTIES = (1000.0, 100.0, 10.0, 1.0, 0.0)

ALPHA = _regularization("alpha", *half_decades(7, -6))
C = _regularization("C", *half_decades(-5, 4))
DEGREE = _complexity("degree", *range(21))
DEPTH = _complexity("max_depth", *DEPTHS, 16, None)
SIZE = _complexity("n_estimators", *ROUNDS)
LEAF = _regularization("min_samples_leaf", *LEAF_ROWS)

# The first knob of a family is the one that its validation curve shows.
FAMILIES: list[tuple[tuple[type, ...], tuple[Knob, ...]]] = [
    ((PolynomialRegressor,), (DEGREE, _regularization("alpha", *half_decades(4, -4), 0.0))),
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
        (replace(C, values=half_decades(-3, 3)), _complexity("gamma", *half_decades(-6, 3))),
    ),
    ((kernel_ridge.KernelRidge,), (ALPHA, _complexity("gamma", *half_decades(-6, 3)))),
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
        (SIZE, _complexity("max_depth", *DEPTHS), LEAF),
    ),
    (
        (ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier),
        (SIZE,),
    ),
    (
        (neural_network.MLPRegressor, neural_network.MLPClassifier),
        (
            _complexity("hidden_layer_sizes", (2,), (8,), (32,), (100,), (100, 100), (256, 256)),
            _regularization("alpha", 100.0, 10.0, 1.0, 0.1, 0.01, 1e-4, 1e-6),
            _complexity("max_iter", 200, 1000),
        ),
    ),
]

# Looked up only once the user has imported the library.
OTHER_LIBRARIES: dict[tuple[str, str], tuple[Knob, ...]] = {
    ("lightgbm", "LGBMModel"): (
        SIZE,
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


def knobs_of(model: Any) -> tuple[Knob, ...]:
    if isinstance(model, linear_model.LogisticRegression) and not has_c(model):
        return (replace(ALPHA, values=half_decades(5, -4)),)
    for (library, base), knobs in OTHER_LIBRARIES.items():
        if library in sys.modules and isinstance(model, getattr(sys.modules[library], base)):
            return knobs
    return next((knobs for types, knobs in FAMILIES if isinstance(model, types)), ())


def has_c(logistic: Any) -> bool:
    """From scikit-learn 1.10 on, `alpha`, which is 1 / C, holds unless C is set."""
    return isinstance(getattr(logistic, "C", None), Real)
