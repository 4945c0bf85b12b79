"""CatBoost's models."""

from typing import Any

import numpy as np

from fitdoctor.arrays import Index
from fitdoctor.models.given.libraries import base
from fitdoctor.models.given.libraries.base import Boosting, Range, Setting
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.objective import ABSOLUTE, POISSON, RELATIVE, SQUARED, Objective

OBJECTIVES = {"RMSE": SQUARED, "MAE": ABSOLUTE, "Poisson": POISSON, "MAPE": RELATIVE}
# CatBoost refuses a parameter under two of its names, and publishes no list of them.
SYNONYMS = {
    "iterations": ("n_estimators", "num_boost_round", "num_trees"),
    "depth": ("max_depth",),
    "l2_leaf_reg": ("reg_lambda",),
    "learning_rate": ("eta",),
    "loss_function": ("objective",),
}
COLUMN_LISTS = ("cat_features", "text_features", "embedding_features")
BY_COLUMN = (*COLUMN_LISTS, "ignored_features", "monotone_constraints", "feature_weights")
# With the values that turn them off. None would do too, but then `clone` refuses the model.
NEVER = 1_000_000
STOPPING = {"early_stopping_rounds": NEVER, "od_wait": NEVER, "od_pval": 0, "use_best_model": False}


class CatBoost(base.Library):
    module, root = "catboost", "CatBoost"

    def copy(self, model: Any) -> Any:
        """It hands out copies of its lists, which `clone` takes for a fault; tuples pass."""
        params = model.get_params()
        lists = {name: tuple(params[name]) for name in COLUMN_LISTS if name in params}
        return type(model)(**params | lists)

    def is_clonable(self, model: Any) -> bool:
        return all(np.isscalar(value) for value in model.get_params().values())

    def aliases(self, name: str) -> tuple[str, ...]:
        return name, *SYNONYMS.get(name, ())

    def ranges(self, model: Any) -> tuple[Range, ...]:
        return (
            base.complexity("iterations", base.ROUNDS, "rounds", 1000),
            base.complexity("depth", base.DEPTHS[:-1], default=6),
            base.penalty("l2_leaf_reg", (300.0, 30.0, 10.0, 3.0, 1.0, 0.1), default=3.0),
        )

    def boosting(self, model: Any, knobs: Boosting) -> Setting | None:
        depth = min(knobs.depth + 1, 8)
        return self.spelled(model, learning_rate=knobs.rate, depth=depth, l2_leaf_reg=knobs.l2)

    def objective(self, model: Any) -> Objective | None:
        name, _, options = str(self.value(model, "loss_function", "RMSE")).partition(":")
        given = dict(option.split("=") for option in options.split(";") if "=" in option)
        if name == "Quantile":
            return Objective("quantile", float(given.get("alpha", 0.5)))
        if name == "Tweedie":
            return Objective("tweedie", float(given["variance_power"]))
        return OBJECTIVES.get(name)

    def training_on(self, model: Any, objective: Objective) -> Setting | None:
        name = {known: name for name, known in OBJECTIVES.items()}.get(objective)
        if name is None and objective.family == "quantile":
            name = f"Quantile:alpha={objective.level:g}"
        if name is None and objective.family == "tweedie" and 1 < objective.level < 2:
            name = f"Tweedie:variance_power={objective.level:g}"
        given = [alias for alias in self.aliases("loss_function") if alias in model.get_params()]
        return None if name is None else dict.fromkeys(given or ["loss_function"], name)

    def balanced(self, model: Any, counts: Index) -> Setting | None:
        return None if self.weighs_classes(model) else {"auto_class_weights": "Balanced"}

    def weighs_classes(self, model: Any) -> bool:
        names = ("auto_class_weights", "class_weights", "scale_pos_weight")
        return any(self.value(model, name) is not None for name in names)

    def names_columns(self, model: Any) -> bool:
        return any(self.value(model, name) is not None for name in BY_COLUMN)

    def one_thread(self, model: Any) -> Setting:
        return {} if self.value(model, "thread_count") else {"thread_count": 1}

    def stops_early(self, model: Any, rows: Rows) -> bool:
        params = model.get_params() | rows.params
        is_on = any(params.get(name) not in (None, off) for name, off in STOPPING.items())
        return is_on or ("od_type" in params and "od_wait" not in params)

    def stopping_set(self, model: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        from catboost import Pool

        if weights is None:
            return {"eval_set": (X, y)}
        lists = {name: list(self.value(model, name, ())) or None for name in COLUMN_LISTS}
        return {"eval_set": Pool(X, y, weight=weights, **lists)}

    def stopped_at(self, fitted: Any) -> int:
        return int(fitted.tree_count_)

    def fixed_rounds(self, model: Any, rounds: int) -> Setting:
        unset = {name: off for name, off in STOPPING.items() if self.value(model, name)}
        return {**self.spelled(model, iterations=rounds), **unset}
