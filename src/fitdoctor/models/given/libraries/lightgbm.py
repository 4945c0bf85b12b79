"""LightGBM's models."""

import sys
from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.utils.validation import has_fit_parameter

from fitdoctor.arrays import Index
from fitdoctor.models.given.libraries import base
from fitdoctor.models.given.libraries.base import Boosting, Prefixes, Range, Setting
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.objective import (
    ABSOLUTE,
    GAMMA,
    POISSON,
    RELATIVE,
    SQUARED,
    Objective,
)

OBJECTIVES = {
    **dict.fromkeys(("l1", "regression_l1", "mae", "mean_absolute_error"), ABSOLUTE),
    **dict.fromkeys(("mape", "mean_absolute_percentage_error"), RELATIVE),
    **dict.fromkeys(("regression", "regression_l2", "l2", "mse", "rmse"), SQUARED),
    "poisson": POISSON,
    "gamma": GAMMA,
}
LINKS: dict[tuple[str, str], Callable[[Any], Any]] = {
    **{("predict", name): np.asarray for name in ("regression", "l1", "quantile")},
    **{("predict", name): np.exp for name in ("poisson", "gamma", "tweedie")},
    ("predict_proba", "binary"): lambda raw: np.stack([1 - expit(raw), expit(raw)], axis=-1),
    ("predict_proba", "multiclass"): lambda raw: softmax(raw, axis=-1),
}
OTHER_LINKS = {"sigmoid", "reg_sqrt", "pred_early_stop"}  # parameters that bend the answers
MAIN_NAMES = {
    "n_estimators": "num_iterations",
    "min_child_samples": "min_data_in_leaf",
    "reg_lambda": "lambda_l2",
    "reg_alpha": "lambda_l1",
    "min_split_gain": "min_gain_to_split",
    "colsample_bytree": "feature_fraction",
    "subsample": "bagging_fraction",
    "subsample_freq": "bagging_freq",
    "n_jobs": "num_threads",
    "boosting_type": "boosting",
}
BY_COLUMN = (
    "categorical_feature", "monotone_constraints", "interaction_constraints", "feature_contri",
    "max_bin_by_feature",
)  # fmt: skip


class LightGBM(base.Library):
    module, root = "lightgbm", "LGBMModel"

    def aliases(self, name: str) -> tuple[str, ...]:
        known = sys.modules["lightgbm.basic"]._ConfigAliases.get_sorted(MAIN_NAMES.get(name, name))
        # Any other name for the rounds overrules the constructor's own.
        return tuple(sorted(known, key=lambda alias: alias == "n_estimators"))

    def ranges(self, model: Any) -> tuple[Range, ...]:
        depth = base.complexity("max_depth", (*base.DEPTHS, -1), "depth")
        return (
            base.complexity("n_estimators", base.ROUNDS, "rounds"),
            base.leaves("num_leaves", self.value(model, "min_child_samples", 20)),
            *([depth] if self.value(model, "max_depth", -1) > 0 else []),
            base.penalty("min_child_samples", base.LEAF_ROWS, "leaf rows"),
            base.penalty("reg_lambda", base.PENALTIES),
            *self.brakes(model, "reg_alpha", "min_split_gain"),
        )

    def boosting(self, model: Any, knobs: Boosting) -> Setting | None:
        if self.value(model, "boosting_type") != "gbdt":
            return None
        bagging = {"subsample": knobs.rows, "subsample_freq": 1} if knobs.rows < 1 else {}
        if self.value(model, "data_sample_strategy") == "goss":
            bagging = {}
        return self.spelled(
            model,
            learning_rate=knobs.rate,
            num_leaves=knobs.leaves,
            min_child_samples=knobs.leaf_rows,
            colsample_bytree=knobs.columns,
            reg_lambda=knobs.l2,
            **bagging,
            **({"extra_trees": True} if knobs.random_cuts else {}),
            **({"max_depth": -1} if self.value(model, "max_depth", -1) > 0 else {}),
        )

    def prefixes(self, model: Any) -> tuple[str, Prefixes] | None:
        # Other boosting types revise earlier trees.
        usual = type(model).__module__ == "lightgbm.sklearn"
        if not usual or self.value(model, "boosting_type") != "gbdt" or self._stops(model):
            return None
        return self.spelling(model, "n_estimators"), _prefixes

    def encoding(self, model: Any, X: Any) -> tuple[Callable[[Any], Any], Setting] | None:
        usual = type(model).__module__ == "lightgbm.sklearn" and not self.names_columns(model)
        usual = usual and not self._stops(model) and isinstance(X, pd.DataFrame)
        kinds = X.dtypes.tolist() if usual else []
        levels = {at: one for at, one in enumerate(kinds) if isinstance(one, pd.CategoricalDtype)}
        if not levels or any(
            k.kind not in "biuf" for at, k in enumerate(kinds) if at not in levels
        ):
            return None
        unordered = [at for at in levels if not levels[at].ordered]
        return _codes, {"categorical_column": unordered} if unordered else {}

    def objective(self, model: Any) -> Objective | None:
        name = self.value(model, "objective", "regression")
        if name == "quantile":
            return Objective("quantile", self.value(model, "alpha", 0.9))
        if name == "tweedie":
            return Objective("tweedie", self.value(model, "tweedie_variance_power", 1.5))
        return OBJECTIVES.get(name) if isinstance(name, str) else None

    def training_on(self, model: Any, objective: Objective) -> Setting | None:
        if self.value(model, "monotone_constraints") and objective.family != "tweedie":
            return None  # LightGBM refuses the pair
        names = {ABSOLUTE: "l1", POISSON: "poisson", GAMMA: "gamma", RELATIVE: "mape"}
        if name := (names | {SQUARED: "regression"}).get(objective):
            return self.spelled(model, objective=name)
        if objective.family == "quantile":
            return self.spelled(model, objective="quantile", alpha=objective.level)
        if objective.family == "tweedie" and 1 < objective.level < 2:
            return self.spelled(model, objective="tweedie", tweedie_variance_power=objective.level)
        return None

    def balanced(self, model: Any, counts: Index) -> Setting | None:
        return None if self.weighs_classes(model) else {"class_weight": "balanced"}

    def weighs_classes(self, model: Any) -> bool:
        weighed = self.value(model, "is_unbalance") or self.value(model, "scale_pos_weight", 1) != 1
        return bool(weighed or model.class_weight)

    def names_columns(self, model: Any) -> bool:
        params = model.get_params(deep=False)
        return any(params.get(self._spelling(params, name)) is not None for name in BY_COLUMN)

    def one_thread(self, model: Any) -> Setting:
        return self.spelled(model, n_jobs=1) if self.value(model, "n_jobs", -1) < 0 else {}

    def _stops(self, model: Any) -> bool:
        return bool(self.value(model, "early_stopping_round", 0) > 0)

    def stops_early(self, model: Any, rows: Rows) -> bool:
        callbacks = [type(one).__name__ for one in rows.params.get("callbacks") or ()]
        return self._stops(model) or "_EarlyStoppingCallback" in callbacks

    def stopping_set(self, model: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        rows = {"eval_X": X, "eval_y": y}
        rows = rows if has_fit_parameter(model, "eval_X") else {"eval_set": [(X, y)]}
        return rows | {"eval_sample_weight": None if weights is None else [weights]}

    def stopped_at(self, fitted: Any) -> int:
        return int(fitted.best_iteration_ or fitted.n_estimators_)

    def fixed_rounds(self, model: Any, rounds: int) -> Setting:
        return self.spelled(model, n_estimators=rounds, early_stopping_round=0)


def _codes(X: pd.DataFrame) -> pd.DataFrame:
    values = [
        np.where((codes := column.cat.codes.to_numpy()) < 0, np.nan, codes)
        if column.dtype == "category"
        else column.to_numpy(np.float64, na_value=np.nan)
        for _, column in X.items()
    ]
    return pd.DataFrame(np.column_stack(values), columns=X.columns)


def _prefixes(model: Any, method: str, X: Any, sizes: list[int]) -> Any:
    """Raw scores add up, so where their link is known, each tree is walked only once."""
    booster = model.booster_
    link = LINKS.get((method, model.objective_)) if isinstance(model.objective_, str) else None
    if link is None or OTHER_LINKS & {*vars(model)} or not _is_plain(X):
        return np.array([getattr(model, method)(X, num_iteration=size) for size in sizes])
    ends, places = np.unique(np.minimum(sizes, booster.current_iteration()), return_inverse=True)
    matrix, threads = np.asarray(X), {"num_threads": booster.params.get("num_threads", 0)}
    raw = [
        booster.predict(matrix, start, end - start, raw_score=True, **threads)
        for start, end in pairwise([0, *ends.tolist()])
    ]
    return link(np.cumsum(raw, axis=0))[places]


def _is_plain(X: Any) -> bool:
    return all(X.dtypes == np.float64) if isinstance(X, pd.DataFrame) else isinstance(X, np.ndarray)
