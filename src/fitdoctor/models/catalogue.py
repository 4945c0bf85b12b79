"""The models that can be asked for by name."""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from sklearn import ensemble, linear_model, neighbors, neural_network, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fitdoctor.errors import InputError, suggest
from fitdoctor.models.given.preparation import Preparation
from fitdoctor.models.polynomial import PolynomialRegressor
from fitdoctor.models.rivals import MOST_BOOSTED_CLASSES, quickest_booster
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.strength import strength_for

AUTO = "auto"
NAMES = ("linear", "polynomial", "knn", "tree", "forest", "boosting", "svm", "mlp")
OWN_MODEL = "Pass the estimator itself; with --model, write module:object, with a colon."
MOST_POLYNOMIAL_INPUTS = 12
MOST_ROWS_FOR_FOREST = 50_000  # beyond, it is too slow to be anyone's default


@dataclass(frozen=True)
class Request:
    """A model whose columns fitdoctor prepares: a catalogue name, or a bare estimator."""

    model: Any = AUTO
    settings: Mapping[str, Any] = field(default_factory=dict)
    task: Literal["regression", "classification"] | None = None
    keep: Collection[Hashable] = ()  # columns to use although they look like identifiers

    def __post_init__(self) -> None:
        if isinstance(self.model, str) and self.model not in (*NAMES, AUTO):
            hint = OWN_MODEL if "." in self.model else suggest(self.model, (*NAMES, AUTO))
            raise InputError(f"Unknown model {self.model!r}. {hint}")
        if self.task not in (None, "regression", "classification"):
            raise InputError(f"task must be 'regression' or 'classification'; got {self.task!r}.")
        if self.settings and self.model == AUTO:
            raise InputError("Parameters belong to one family, so name the model too.")

    @classmethod
    def of(cls, estimator: Any) -> "Request | None":
        if isinstance(estimator, str):
            return cls(estimator.lower())
        return estimator if isinstance(estimator, cls) else None


def build(name: str, preparation: Preparation, classes: int) -> Any:
    """A family's model with ordinary settings, behind the steps that its input needs."""
    classify = classes > 0
    if name in ("polynomial", "boosting"):
        preparation = preparation.dense()
    scaled = (
        [] if preparation.is_sparse else [StandardScaler() if name == "linear" else SoftScaler()]
    )
    model = (_classifier if classify else _regressor)(name)
    if name in ("tree", "forest", "boosting"):
        return preparation.compact(classes).before(model)
    if name != "polynomial":
        return preparation.before(*scaled, model)
    steps = [SoftScaler(), PolynomialFeatures(include_bias=False), model] if classify else [model]
    if preparation.width > MOST_POLYNOMIAL_INPUTS:
        steps.insert(0, SelectKBest(strength_for(classify), k=MOST_POLYNOMIAL_INPUTS))
    return preparation.before(*steps)


def for_auto(preparation: Preparation, classes: int, rows: int) -> list[Any]:
    names = ["linear"]
    names += ["forest"] if rows < MOST_ROWS_FOR_FOREST else []
    names += ["polynomial"] if not classes and preparation.width <= 3 else []
    models = [build(name, preparation, classes) for name in names]
    if classes <= MOST_BOOSTED_CLASSES or rows >= MOST_ROWS_FOR_FOREST:
        booster = quickest_booster(classes > 0)[0]
        models.insert(1, preparation.dense().compact(classes).before(booster))
    return models


def _regressor(name: str) -> Any:
    models = {
        "linear": linear_model.Ridge(),
        "polynomial": PolynomialRegressor(),
        "knn": neighbors.KNeighborsRegressor(),
        "tree": tree.DecisionTreeRegressor(),
        "forest": ensemble.RandomForestRegressor(max_features=0.33),
        # Early stopping would switch itself on at 10,000 rows and bend the learning curve.
        "boosting": ensemble.HistGradientBoostingRegressor(early_stopping=False),
        "svm": svm.SVR(),
        "mlp": neural_network.MLPRegressor(max_iter=300),
    }
    if name in ("svm", "mlp"):  # their settings assume a target near unit scale
        return TransformedTargetRegressor(models[name], transformer=StandardScaler())
    return models[name]


def _classifier(name: str) -> Any:
    return {
        "linear": linear_model.LogisticRegression(max_iter=1000),
        "polynomial": linear_model.LogisticRegression(max_iter=1000),
        "knn": neighbors.KNeighborsClassifier(),
        "tree": tree.DecisionTreeClassifier(),
        "forest": ensemble.RandomForestClassifier(),
        "boosting": ensemble.HistGradientBoostingClassifier(early_stopping=False),
        "svm": svm.SVC(),
        "mlp": neural_network.MLPClassifier(max_iter=300),
    }[name]
