"""Strong, cheap families to race against the user's model. Each errs in its own way."""

from dataclasses import dataclass
from typing import Any

from sklearn import ensemble, linear_model
from sklearn.feature_selection import SelectKBest

from fitdoctor.models.derived import DerivedFeatures
from fitdoctor.models.families import has_c
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.preparation import Preparation
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.settings import Setting, final_step, with_setting
from fitdoctor.models.strength import strength_for

GAUSSIAN = "a Gaussian process"
MOST_ROWS_FOR_GAUSSIAN = 25_000
MOST_ROWS_FOR_FOREST = 50_000
WIDE = 60  # columns
MOST_BOOSTED_CLASSES = 8  # boosting grows a tree for each class in every round


@dataclass(frozen=True)
class Rival:
    words: str
    estimator: Any
    settings: tuple[Setting, ...] = ({},)


def _rival(words: str, estimator: Any, name: str, values: tuple[Any, ...]) -> Rival:
    prefix = final_step(estimator)[0]
    return Rival(words, estimator, tuple({prefix + name: value} for value in values))


def rivals(preparation: Preparation, classes: int, rows: int) -> list[Rival]:
    """Those that suit a final fit on this many rows, the cheapest first."""
    dense, classify = preparation.dense(), classes > 0
    # Splines triple the columns, which a large table has no memory for.
    has_room = rows <= MOST_ROWS_FOR_FOREST or preparation.is_sparse
    found = [_linear(preparation, classify)] if has_room else []
    if not preparation.is_sparse and preparation.width > max(WIDE, rows / 4):
        found.append(_on_strongest(preparation, classify))
    if classes <= MOST_BOOSTED_CLASSES or rows > MOST_ROWS_FOR_GAUSSIAN:
        rounds = (15, 30, 60, 120) if rows < 600 or classes > 2 else (30, 60, 120, 240)
        found.append(
            _rival("gradient boosting", _boosting(dense, classify, rows), "max_iter", rounds)
        )
    if rows <= MOST_ROWS_FOR_GAUSSIAN:
        found.append(Rival(GAUSSIAN, _gaussian(dense, classify)))
    if rows <= MOST_ROWS_FOR_FOREST:
        kind = ensemble.ExtraTreesClassifier if classify else ensemble.ExtraTreesRegressor
        share = "sqrt" if preparation.is_sparse else 0.6 if preparation.width <= 50 else 0.2
        forest = kind(50, min_samples_leaf=2, max_features=share)
        found.append(Rival("extremely randomised trees", preparation.before(forest)))
    return found


def balanced(rival: Rival) -> Rival | None:
    """The same with every class weighing alike, if it can."""
    prefix, model = final_step(rival.estimator)
    if "class_weight" not in model.get_params():
        return None
    estimator = with_setting(rival.estimator, {f"{prefix}class_weight": "balanced"})
    return Rival(f"{rival.words} with balanced classes", estimator, rival.settings)


def flexible_models(preparation: Preparation, classes: int, rows: int) -> dict[str, Any]:
    """A model for smooth truths and one for jagged ones."""
    dense, classify = preparation.dense(), classes > 0
    models = {"Gaussian process": _gaussian(dense, classify)}
    if classes <= MOST_BOOSTED_CLASSES:
        models["boosting"] = _boosting(dense, classify, rows)
    return models


def _linear(preparation: Preparation, classify: bool) -> Rival:
    if preparation.is_sparse:
        words, steps, alphas = "a linear model", [], (10.0, 1.0, 0.1, 0.01)
    else:
        words, alphas = "a linear model on splines", (300.0, 30.0, 3.0, 0.3)
        steps = [DerivedFeatures(("splines", "contrasts"), classify), SoftScaler()]
    if not classify:
        return _rival(words, preparation.before(*steps, linear_model.Ridge()), "alpha", alphas)
    logistic = linear_model.LogisticRegression(max_iter=200)
    model, weaker = preparation.before(*steps, logistic), alphas[1:]
    if has_c(logistic):
        return _rival(words, model, "C", tuple(float(f"{1 / alpha:.1g}") for alpha in weaker))
    return _rival(words, model, "alpha", weaker)


def _on_strongest(preparation: Preparation, classify: bool) -> Rival:
    linear = linear_model.LogisticRegression(max_iter=200) if classify else linear_model.Ridge()
    model = preparation.before(SelectKBest(strength_for(classify)), SoftScaler(), linear)
    counts = tuple({"selectkbest__k": count} for count in (3, 6, 12, 24))
    return Rival("a linear model on the strongest columns", model, counts)


def _boosting(dense: Preparation, classify: bool, rows: int) -> Any:
    kind = (
        ensemble.HistGradientBoostingClassifier
        if classify
        else ensemble.HistGradientBoostingRegressor
    )
    leaves, leaf_rows = (10, 6) if rows < 3000 else (24, 10) if rows < 50_000 else (63, 20)
    return dense.before(
        kind(
            max_leaf_nodes=leaves,
            min_samples_leaf=leaf_rows,
            max_features=0.5,
            l2_regularization=4.0,
            early_stopping=False,
        )
    )


def _gaussian(dense: Preparation, classify: bool) -> Any:
    process = GaussianClassifier() if classify else GaussianRegressor()
    return dense.before(DerivedFeatures(classify=classify), process)
