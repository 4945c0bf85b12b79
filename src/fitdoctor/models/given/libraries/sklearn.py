"""scikit-learn's models, and fitdoctor's own."""

from collections.abc import Collection, Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np
from sklearn import (
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_selection,
    kernel_ridge,
    linear_model,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import check_array
from sklearn.utils.validation import has_fit_parameter

from fitdoctor.models.given.libraries import base
from fitdoctor.models.given.libraries.base import (
    Boosting,
    Prefixes,
    Range,
    Setting,
    complexity,
    half_decades,
    penalty,
)
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.objective import ABSOLUTE, GAMMA, HUBER, POISSON, SQUARED, Objective
from fitdoctor.models.polynomial import PolynomialRegressor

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
PENALISED = (linear_model.Ridge, linear_model.RidgeClassifier, linear_model.HuberRegressor)
# Their penalty is added to the mean loss, not to the sum, so more rows do not outweigh it.
PENALISED_PER_ROW = (
    linear_model.ElasticNet,
    linear_model.PoissonRegressor,
    linear_model.GammaRegressor,
    linear_model.TweedieRegressor,
    linear_model.QuantileRegressor,
)
NEIGHBOURS = (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier)
COUNTING = (naive_bayes.MultinomialNB, naive_bayes.BernoulliNB, naive_bayes.ComplementNB)

ALPHA = penalty("alpha", half_decades(7, -6), "penalty")
KERNEL_WIDTH = complexity("gamma", half_decades(-6, 3), "gamma")
SIZE = complexity("n_estimators", base.ROUNDS, "rounds")
LEAF = penalty("min_samples_leaf", base.LEAF_ROWS, "leaf rows")
# These are off by default, and knobs only where the user has set them.
TREE_LIMITS = (
    complexity("max_depth", (*base.DEPTHS, None), "depth"),
    complexity("max_leaf_nodes", (*base.LEAVES, None), "depth"),
    penalty("min_samples_split", base.LEAF_ROWS[:-1], "leaf rows"),
)
TREE_PENALTIES = ("ccp_alpha", "min_impurity_decrease", "l2_regularization")
COUNTS = (300, 200, 100, 70, 50, 30, 20, 15, 10, 7, 5, 3, 2, 1)
WIDTHS = (1, 2, 3, 5, 8, 12, 20, 30, 50, 100)

FAMILIES: list[tuple[tuple[type, ...], tuple[Range, ...]]] = [
    (
        (PolynomialRegressor,),
        (complexity("degree", range(21), "degree"), penalty("alpha", (*half_decades(4, -4), 0.0))),
    ),
    ((preprocessing.PolynomialFeatures,), (complexity("degree", range(1, 16), "degree"),)),
    ((preprocessing.SplineTransformer,), (complexity("n_knots", (2, 3, 4, 5, 7, 10, 15, 25, 40)),)),
    ((decomposition.PCA,), (complexity("n_components", (*WIDTHS, None), "components"),)),
    ((feature_selection.RFE,), (complexity("n_features_to_select", WIDTHS, "components"),)),
    (PENALISED, (ALPHA,)),
    (PENALISED_PER_ROW, (penalty("alpha", ALPHA.values, "penalty per row"),)),
    (
        (linear_model.SGDRegressor, linear_model.SGDClassifier),
        (penalty("alpha", half_decades(1, -6), "penalty per row"),),
    ),
    (
        (linear_model.LogisticRegression, svm.LinearSVC, svm.LinearSVR),
        (penalty("C", half_decades(-5, 4), "penalty"),),
    ),
    ((svm.SVC, svm.SVR), (penalty("C", half_decades(-3, 3), "penalty"), KERNEL_WIDTH)),
    ((svm.NuSVC, svm.NuSVR), (KERNEL_WIDTH,)),
    ((kernel_ridge.KernelRidge,), (ALPHA, KERNEL_WIDTH)),
    (COUNTING, (penalty("alpha", half_decades(2, -3)),)),
    (
        (discriminant_analysis.QuadraticDiscriminantAnalysis,),
        (penalty("reg_param", (0.9, 0.6, 0.3, 0.1, 0.01, 0.0)),),
    ),
    (NEIGHBOURS, (complexity("n_neighbors", COUNTS, "neighbours"),)),
    (
        (tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
        (complexity("max_depth", (*base.DEPTHS, 16, None), "depth"), LEAF),
    ),
    (
        FORESTS,
        (
            complexity("max_depth", (1, 2, 3, 5, 8, 12, None), "depth"),
            LEAF,
            penalty("max_features", (0.1, 0.3, 0.6, 1.0), "columns"),
        ),
    ),
    (
        HISTOGRAM_BOOSTERS,
        (
            complexity("max_iter", base.ROUNDS, "rounds"),
            base.leaves("max_leaf_nodes", 20, "depth"),  # the usual min_samples_leaf
            LEAF,
        ),
    ),
    (BOOSTERS, (SIZE, complexity("max_depth", base.DEPTHS, "depth"), LEAF)),
    ((ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier), (SIZE,)),
    (
        (neural_network.MLPRegressor, neural_network.MLPClassifier),
        (
            complexity("hidden_layer_sizes", ((2,), (8,), (32,), (100,), (100, 100), (256, 256))),
            penalty("alpha", (100.0, 10.0, 1.0, 0.1, 0.01, 1e-4, 1e-6)),
            complexity("max_iter", (200, 1000)),
        ),
    ),
]
LOSSES = {"squared_error": SQUARED, "absolute_error": ABSOLUTE, "poisson": POISSON, "gamma": GAMMA}
GENERALISED = {linear_model.PoissonRegressor: POISSON, linear_model.GammaRegressor: GAMMA}
LINES = (linear_model.LinearRegression, *PENALISED, *PENALISED_PER_ROW)
BY_COLUMN = ("monotonic_cst", "interaction_cst", "categorical_features")


class ScikitLearn(base.Library):
    def owns(self, model: Any) -> bool:
        return _is_ours(type(model)) or bool(self.ranges(model))

    def tuned_by(self, model: Any, names: Collection[str]) -> Any:
        if "C" in names and isinstance(model, linear_model.LogisticRegression) and not has_c(model):
            return clone(model).set_params(C=1 / model.alpha if model.alpha else np.inf)
        return model

    def ranges(self, model: Any) -> tuple[Range, ...]:
        if isinstance(model, linear_model.LogisticRegression) and not has_c(model):
            return (penalty("alpha", half_decades(5, -4), "penalty"),)
        if isinstance(model, feature_selection.RFECV):
            return ()
        found = next((ranges for types, ranges in FAMILIES if isinstance(model, types)), ())
        has_width = getattr(model, "kernel", "") in ("rbf", "laplacian", "poly", "sigmoid")
        found = tuple(one for one in found if one is not KERNEL_WIDTH or has_width)
        if LEAF not in found:
            return found
        names = {one.name for one in found}
        limits = tuple(
            one
            for one in TREE_LIMITS
            if one.name not in names
            and getattr(model, one.name, None) not in (None, one.values[-1])
        )
        return found + limits + self.brakes(model, *TREE_PENALTIES)

    def boosting(self, model: Any, knobs: Boosting) -> Setting | None:
        if not isinstance(model, BOOSTERS + HISTOGRAM_BOOSTERS):
            return None
        shared = {
            "learning_rate": knobs.rate / (1 + 0.5 * knobs.random_cuts),
            "max_leaf_nodes": knobs.leaves,
            "min_samples_leaf": knobs.leaf_rows,
            "max_features": knobs.columns / (1 + 2 * knobs.random_cuts),
            **({} if model.max_depth is None else {"max_depth": None}),
        }
        if isinstance(model, BOOSTERS):
            return shared | {"subsample": knobs.rows}
        return shared | {"l2_regularization": knobs.l2}

    def prefixes(self, model: Any) -> tuple[str, Prefixes] | None:
        if type(model) in FORESTS:
            encodes = getattr(model, "categorical_features", None) is not None  # before its trees
            return None if model.oob_score or encodes else ("n_estimators", _forest)
        if type(model) in BOOSTERS + HISTOGRAM_BOOSTERS:
            return ("n_estimators" if type(model) in BOOSTERS else "max_iter"), _staged
        return None

    def objective(self, model: Any) -> Objective | None:
        if isinstance(model, linear_model.TweedieRegressor):
            return Objective("tweedie", float(model.power)) if model.power >= 1 else SQUARED
        loss = getattr(model, "loss", None) or getattr(model, "criterion", None)
        if loss == "quantile" or isinstance(model, linear_model.QuantileRegressor):
            return Objective("quantile", model.alpha if type(model) in BOOSTERS else model.quantile)
        return GENERALISED.get(type(model)) or LOSSES.get(str(loss or "squared_error"))

    def training_on(self, model: Any, objective: Objective) -> Setting | None:
        name = {known: name for name, known in LOSSES.items()}.get(objective)
        is_quantile = objective.family == "quantile" and name is None
        if isinstance(model, ensemble.HistGradientBoostingRegressor):
            if is_quantile:
                return {"loss": "quantile", "quantile": objective.level}
            return None if name is None else {"loss": name}
        if isinstance(model, ensemble.GradientBoostingRegressor):
            if is_quantile:
                return {"loss": "quantile", "alpha": objective.level}
            name = "huber" if objective == HUBER else name
            return None if name is None or objective.needs_positive else {"loss": name}
        if isinstance(model, (*FORESTS, tree.DecisionTreeRegressor)):
            return {"criterion": name} if objective in (SQUARED, POISSON) else None
        return {"": line} if type(model) in LINES and (line := _line(objective)) else None

    def names_columns(self, model: Any) -> bool:
        params = [getattr(model, name, None) for name in BY_COLUMN]
        listed = any(not isinstance(value, str | None) for value in params)
        return listed or isinstance(model, ColumnTransformer)

    def stops_early(self, model: Any, rows: Rows) -> bool:
        """Its own stopping set is drawn at random, which is right for unrelated rows."""
        can = type(model) in HISTOGRAM_BOOSTERS and has_fit_parameter(model, "X_val")
        return rows.are_related and can and model.early_stopping is True

    def stopping_set(self, model: Any, X: Any, y: Any, weights: Any) -> dict[str, Any]:
        return {"X_val": X, "y_val": y, "sample_weight_val": weights}

    def stopped_at(self, fitted: Any) -> int:
        return int(fitted.n_iter_)

    def fixed_rounds(self, model: Any, rounds: int) -> Setting:
        return {"max_iter": rounds, "early_stopping": False}


def _is_ours(kind: type) -> bool:
    return kind.__module__.partition(".")[0] in ("sklearn", "fitdoctor")


def has_c(logistic: Any) -> bool:
    """From scikit-learn 1.10 on, `alpha`, which is 1 / C, holds unless C is set."""
    return isinstance(getattr(logistic, "C", None), Real)


def _line(objective: Objective) -> Any:
    if objective.family == "quantile":
        return linear_model.QuantileRegressor(quantile=objective.level, alpha=0.0)
    if objective.family == "tweedie":
        solver = "newton-cholesky"  # it converges on unscaled columns too
        return linear_model.TweedieRegressor(power=objective.level, alpha=1e-3, solver=solver)
    others = {SQUARED: linear_model.Ridge(), HUBER: linear_model.HuberRegressor(max_iter=1000)}
    return others.get(objective)


def _pick(stages: Iterable[Any], sizes: list[int]) -> Any:
    """A model that stopped early answers for the larger sizes with its last stage."""
    picked = {}
    for size, stage in enumerate(stages, start=1):
        if size in sizes:
            picked[size] = stage.copy()
    return np.array([picked.get(size, stage) for size in sizes])


def _forest(model: Any, method: str, X: Any, sizes: list[int]) -> Any:
    if method == "predict" and hasattr(model, "classes_"):
        return model.classes_[_forest(model, "predict_proba", X, sizes).argmax(axis=-1)]
    X = check_array(X, dtype=np.float32, accept_sparse="csr", ensure_all_finite="allow-nan")

    def running_means() -> Iterator[Any]:
        total = 0.0
        for count, one in enumerate(model.estimators_, start=1):
            total = total + getattr(one, method)(X, check_input=False)
            yield np.asarray(total / count)

    return _pick(running_means(), sizes)


def _staged(model: Any, method: str, X: Any, sizes: list[int]) -> Any:
    values = _pick(getattr(model, f"staged_{method}")(X), sizes)
    return values[..., 0] if method == "decision_function" and values.shape[2:] == (1,) else values
