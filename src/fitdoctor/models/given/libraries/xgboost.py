"""XGBoost's models."""

from typing import Any

import numpy as np

from fitdoctor.arrays import Index
from fitdoctor.models.given.libraries import base
from fitdoctor.models.given.libraries.base import Boosting, Prefixes, Range, Setting
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.objective import ABSOLUTE, GAMMA, POISSON, SQUARED, Objective

OBJECTIVES = {
    "reg:squarederror": SQUARED,
    "reg:absoluteerror": ABSOLUTE,
    "count:poisson": POISSON,
    "reg:gamma": GAMMA,
}
# XGBoost documents these, but publishes no list.
NATIVE_NAMES = {"learning_rate": "eta", "reg_lambda": "lambda", "n_jobs": "nthread"}
BY_COLUMN = ("monotone_constraints", "interaction_constraints", "feature_types", "feature_weights")


class XGBoost(base.Library):
    module, root = "xgboost", "XGBModel"

    def aliases(self, name: str) -> tuple[str, ...]:
        return NATIVE_NAMES.get(name, name), name

    def _boosts_trees(self, model: Any) -> bool:
        return model.booster in (None, "gbtree") and not type(model).__name__.startswith("XGBRF")

    def ranges(self, model: Any) -> tuple[Range, ...]:
        rounds = base.complexity("n_estimators", base.ROUNDS, "rounds", 100)
        l2 = base.penalty("reg_lambda", base.PENALTIES, default=float(model.booster != "gblinear"))
        if model.booster == "gblinear":
            return rounds, l2
        depth = base.complexity("max_depth", base.DEPTHS, "depth", 6)
        return (
            rounds,
            depth,
            base.penalty("min_child_weight", (100, 30, 10, 3, 1, 0), default=1),
            l2,
            *self.brakes(model, "reg_alpha", "gamma"),
        )

    def boosting(self, model: Any, knobs: Boosting) -> Setting | None:
        if not self._boosts_trees(model):
            return None
        return self.spelled(
            model,
            learning_rate=knobs.rate / (1 + 0.5 * knobs.random_cuts),
            max_depth=knobs.depth,
            colsample_bynode=knobs.columns / (1 + knobs.random_cuts),
            subsample=min(knobs.rows, 0.8),
            reg_lambda=knobs.l2,
        )

    def prefixes(self, model: Any) -> tuple[str, Prefixes] | None:
        usual = type(model).__module__ == "xgboost.sklearn" and self._boosts_trees(model)
        stops = model.early_stopping_rounds or model.callbacks
        return ("n_estimators", _prefixes) if usual and not stops else None

    def objective(self, model: Any) -> Objective | None:
        if model.objective == "reg:quantileerror":
            return Objective("quantile", float(np.ravel(self.value(model, "quantile_alpha"))[0]))
        if model.objective == "reg:tweedie":
            return Objective("tweedie", self.value(model, "tweedie_variance_power", 1.5))
        return OBJECTIVES.get(model.objective) if isinstance(model.objective, str) else None

    def training_on(self, model: Any, objective: Objective) -> Setting | None:
        if name := {known: name for name, known in OBJECTIVES.items()}.get(objective):
            return {"objective": name}
        if objective.family == "quantile":
            return {"objective": "reg:quantileerror", "quantile_alpha": objective.level}
        if objective.family == "tweedie" and 1 < objective.level < 2:
            return {"objective": "reg:tweedie", "tweedie_variance_power": objective.level}
        return None

    def balanced(self, model: Any, counts: Index) -> Setting | None:
        if len(counts) != 2 or self.weighs_classes(model):
            return None
        return {"scale_pos_weight": float(f"{counts[0] / counts[1]:.2g}")}

    def weighs_classes(self, model: Any) -> bool:
        return bool(self.value(model, "scale_pos_weight", 1) != 1)

    def names_columns(self, model: Any) -> bool:
        return any(self.value(model, name) is not None for name in BY_COLUMN)

    def one_thread(self, model: Any) -> Setting:
        return self.spelled(model, n_jobs=1) if self.value(model, "n_jobs", 0) < 1 else {}

    def stops_early(self, model: Any, rows: Rows) -> bool:
        return bool(model.early_stopping_rounds or any(map(_stops, model.callbacks or ())))

    def stopping_set(self, model: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        weighed = None if weights is None else [weights]
        return {"eval_set": [(X, y)], "sample_weight_eval_set": weighed, "verbose": False}

    def stopped_at(self, fitted: Any) -> int:
        return int(fitted.best_iteration) + 1

    def fixed_rounds(self, model: Any, rounds: int) -> Setting:
        others = [callback for callback in model.callbacks or () if not _stops(callback)]
        callbacks = {"callbacks": others or None} if model.callbacks else {}
        return {"n_estimators": rounds, "early_stopping_rounds": None, **callbacks}


def _stops(callback: Any) -> bool:
    return type(callback).__name__ == "EarlyStopping"


def _prefixes(model: Any, method: str, X: Any, sizes: list[int]) -> Any:
    return np.array([getattr(model, method)(X, iteration_range=(0, size)) for size in sizes])
