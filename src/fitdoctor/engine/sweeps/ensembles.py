"""Forests and boosting over their size: each smaller model is a prefix of the largest."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from sklearn import ensemble
from sklearn.utils import check_array

from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import Steps, Sweep, is_count, methods_of, values_of, varies_only
from fitdoctor.engine.sweeps.plain import fit
from fitdoctor.models.settings import Setting, with_setting
from fitdoctor.problem.data import Problem
from fitdoctor.problem.formulas import Array
from fitdoctor.problem.metrics import DECISION, PREDICT, PROBA

# (fitted model, method, X, sizes) -> [size, row, ...]
Prefixes = Callable[[Any, str, Any, list[int]], Array]

FORESTS = (
    ensemble.RandomForestRegressor,
    ensemble.RandomForestClassifier,
    ensemble.ExtraTreesRegressor,
    ensemble.ExtraTreesClassifier,
)
BOOSTERS = (ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
HISTOGRAM_BOOSTERS = (
    ensemble.HistGradientBoostingRegressor,
    ensemble.HistGradientBoostingClassifier,
)


class Ensembles(Sweep):
    name = "ensemble prefixes"

    def __init__(self, model: Any, parameter: str, sizes: list[int], prefixes: Prefixes) -> None:
        self.model, self.parameter, self.sizes, self.prefixes = model, parameter, sizes, prefixes

    @classmethod
    def claim(
        cls, steps: Steps, settings: Sequence[Setting], problem: Problem
    ) -> "Ensembles | None":
        name, model = steps[0]
        parameter = "max_iter" if type(model) in HISTOGRAM_BOOSTERS else "n_estimators"
        if len(settings) < 2 or not varies_only(settings, f"{name}__{parameter}"):
            return None
        if (prefixes := _prefixes_for(model)) is None:
            return None
        sizes = values_of(settings, steps[0], parameter)
        return cls(model, parameter, sizes, prefixes) if all(map(is_count, sizes)) else None

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        sizes = [self.sizes[setting] for setting in wanted]
        model = fit(with_setting(self.model, {self.parameter: max(sizes)}), subset)
        classes = getattr(model, "classes_", None) if hasattr(model, PROBA) else None

        @cache
        def respond(method: str, side: Side) -> Array:
            if method == PREDICT and type(model) in FORESTS and classes is not None:
                return np.asarray(classes[respond(PROBA, side).argmax(axis=-1)])
            values = self.prefixes(model, method, subset.X(side), sizes)
            return values[..., 0] if method == DECISION and values.shape[2:] == (1,) else values

        yield Answers(wanted, methods_of(model), respond, classes)


def _prefixes_for(model: Any) -> Prefixes | None:
    if type(model) in FORESTS:
        return None if model.oob_score else _forest
    if type(model) in BOOSTERS + HISTOGRAM_BOOSTERS:
        return _staged
    if _is(model, "lightgbm", "LGBMRegressor", "LGBMClassifier"):
        # Other boosting types revise earlier trees, and extra arguments may set the size.
        usual = model.boosting_type == "gbdt" and set(model.get_params()) <= {
            *type(model)().get_params(),
            "verbose",
            "verbosity",
        }
        return _lightgbm if usual else None
    if _is(model, "xgboost", "XGBRegressor", "XGBClassifier"):
        options = (model.early_stopping_rounds, model.callbacks, getattr(model, "kwargs", None))
        return _xgboost if model.booster in (None, "gbtree") and not any(options) else None
    return None


def _is(model: Any, library: str, *names: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and type(model) in [getattr(module, name) for name in names]


def _pick(stages: Iterable[Array], sizes: list[int]) -> Array:
    """A model that stopped early answers for the larger sizes with its last stage."""
    picked = {}
    for size, stage in enumerate(stages, start=1):
        if size in sizes:
            picked[size] = stage.copy()
    return np.array([picked.get(size, stage) for size in sizes])


def _forest(model: Any, method: str, X: Any, sizes: list[int]) -> Array:
    X = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite="allow-nan")

    def running_means() -> Iterator[Array]:
        total = 0.0
        for count, tree in enumerate(model.estimators_, start=1):
            total = total + getattr(tree, method)(X, check_input=False)
            yield np.asarray(total / count)

    return _pick(running_means(), sizes)


def _staged(model: Any, method: str, X: Any, sizes: list[int]) -> Array:
    return _pick(getattr(model, f"staged_{method}")(X), sizes)


def _lightgbm(model: Any, method: str, X: Any, sizes: list[int]) -> Array:
    return np.array([getattr(model, method)(X, num_iteration=size) for size in sizes])


def _xgboost(model: Any, method: str, X: Any, sizes: list[int]) -> Array:
    return np.array([getattr(model, method)(X, iteration_range=(0, size)) for size in sizes])
