"""Strong, cheap families for the ceiling. Each errs in its own way."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sklearn import ensemble, linear_model
from sklearn.preprocessing import StandardScaler

from fitdoctor.models.columns import FewColumns
from fitdoctor.models.derived import DerivedFeatures
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.given import traits
from fitdoctor.models.given.libraries.base import Boosting
from fitdoctor.models.given.libraries.sklearn import has_c
from fitdoctor.models.given.preparation import Preparation, chain
from fitdoctor.models.given.structure import with_setting
from fitdoctor.models.network import NetworkClassifier, NetworkRegressor
from fitdoctor.models.objective import SQUARED, Objective
from fitdoctor.models.scaling import SoftScaler

# The training rows up to which each family is worth its time.
MOST_FOR_GAUSSIAN, MOST_FOR_FOREST, MOST_FOR_SPLINES = 10_000, 20_000, 50_000
MANY_ROWS = 2000
WIDE = 60  # columns
MOST_BOOSTED_CLASSES = 8  # boosting grows a tree for each class in every round

# Learned by `python -m training.portfolio`.
PORTFOLIO = (
    Boosting(rate=0.12, leaves=6, leaf_rows=2, columns=0.8, rows=1.0, l2=0.1, random_cuts=True),
    Boosting(rate=0.12, leaves=16, leaf_rows=10, columns=1.0, rows=0.8, l2=1.0),
    Boosting(rate=0.08, leaves=40, leaf_rows=20, columns=1.0, rows=1.0, l2=1.0, random_cuts=True),
    Boosting(rate=0.12, leaves=40, leaf_rows=10, columns=0.6, rows=1.0, l2=10.0),
    Boosting(rate=0.12, leaves=6, leaf_rows=10, columns=1.0, rows=0.8, l2=0.1),
)
ROUNDS = (15, 30, 60, 120, 240, 480, 1000)


@dataclass(frozen=True, eq=False)
class Rival:
    """A model of the prepared columns, and the values of its one knob."""

    words: str
    model: Any
    knob: str = ""
    values: tuple[Any, ...] = (None,)
    objective: Objective = SQUARED
    takes_sparse: bool = False
    is_boosted: bool = False


def rivals(preparation: Preparation, classes: int, rows: int, objective: Objective) -> list[Rival]:
    """Those that suit fits on this many rows."""
    classify, sparse = classes > 0, preparation.is_sparse
    derived = DerivedFeatures(classify=classify)
    found = [_linear("a linear model", [] if sparse else [StandardScaler()], classes, sparse)]
    if not sparse and rows <= MOST_FOR_SPLINES and classes <= MOST_BOOSTED_CLASSES:
        splines = [DerivedFeatures(("splines", "contrasts"), classify), SoftScaler()]
        found.append(_linear("a linear model on splines", splines, classes, sparse))
    if not sparse and preparation.width > max(WIDE, rows / 4):
        found.append(_sparse_linear(classify))
    if classes <= MOST_BOOSTED_CLASSES:
        found += [_boosted(knobs, classify, objective) for knobs in PORTFOLIO[:2]]
    if rows <= MOST_FOR_GAUSSIAN:
        process = GaussianClassifier() if classify else GaussianRegressor()
        found.append(Rival("a Gaussian process", chain(derived, process)))
    if rows <= MOST_FOR_FOREST:
        kind = ensemble.ExtraTreesClassifier if classify else ensemble.ExtraTreesRegressor
        share = "sqrt" if sparse else 0.5 if preparation.width <= 30 else 0.2
        forest = kind(40, min_samples_leaf=2, max_features=share)
        model = forest if sparse else chain(derived, forest)
        found.append(Rival("extremely randomised trees", model, takes_sparse=sparse))
    if rows >= MANY_ROWS:
        network = NetworkClassifier if classify else NetworkRegressor
        epochs = (12, 40) if rows <= MOST_FOR_GAUSSIAN else (40,)  # few rows are soon memorised
        found.append(Rival("a small network", chain(derived, network()), "epochs", epochs))
    return found


def first_rounds(rows: int, classes: int) -> int:
    """How many of the `ROUNDS` are tried at once. The others follow while they gain."""
    return 3 + (classes <= 2) + (rows >= MANY_ROWS and classes <= 2)


@cache
def has_lightgbm() -> bool:
    """It needs the system's OpenMP, which a bare machine lacks."""
    try:
        import lightgbm  # noqa: F401
    except (ImportError, OSError):
        return False
    return True


def quickest_booster(classify: bool) -> tuple[Any, str]:
    """With its defaults; and its name for the rounds."""
    if has_lightgbm():
        from lightgbm import LGBMClassifier, LGBMRegressor

        # Only with no number of its own does it heed the limits on OpenMP's threads.
        return (LGBMClassifier if classify else LGBMRegressor)(n_jobs=0, verbose=-1), "n_estimators"
    kinds = ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    return kinds[classify](early_stopping=False), "max_iter"


def _boosted(knobs: Boosting, classify: bool, objective: Objective) -> Rival:
    model, rounds = quickest_booster(classify)
    loss = {} if classify or objective == SQUARED else traits.training_on(model, objective)
    model = with_setting(model, {**traits.boosting(model, knobs), **loss})
    trained_on = objective if loss else SQUARED
    return Rival("gradient boosting", model, rounds, ROUNDS, trained_on, is_boosted=True)


def _linear(words: str, steps: list[Any], classes: int, sparse: bool) -> Rival:
    alphas: tuple[float, ...]
    alphas = (10.0, 1.0, 0.1, 0.01) if sparse else (3000.0, 300.0, 30.0, 3.0, 0.3)
    if not classes:
        return Rival(words, chain(*steps, linear_model.Ridge()), "alpha", alphas, SQUARED, sparse)
    logistic = linear_model.LogisticRegression(max_iter=1000, tol=1e-3)
    alphas = alphas[1:] if sparse else (100.0, 10.0, 1.0)
    values = tuple(1 / alpha for alpha in alphas) if has_c(logistic) else alphas
    knob = "C" if has_c(logistic) else "alpha"
    return Rival(words, chain(*steps, logistic), knob, values, takes_sparse=sparse)


def _sparse_linear(classify: bool) -> Rival:
    linear = linear_model.LogisticRegression(max_iter=1000) if classify else linear_model.Ridge()
    model = chain(SoftScaler(), FewColumns(classify=classify), linear)
    return Rival("a linear model on the strongest columns", model, "count", (3, 6, 12, 24))
