"""Seeded learning problems: a model and some data, real or generated."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.polynomial.chebyshev import chebvander
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn import datasets, ensemble, linear_model, neighbors, svm, tree
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from training.examples import GENERATED

Data = tuple[NDArray[Any], NDArray[Any]]

GENERATED_ROWS = 40_000
# How often each family is drawn: the slow ones less often.
FAMILIES = {
    "linear": 0.25,
    "tree": 0.27,
    "knn": 0.22,
    "forest": 0.09,
    "boosting": 0.11,
    "svm": 0.06,
}
# Later seeds draw only quick models, which buy the most curves per minute.
MIXED_SEEDS = 900
QUICK_FAMILIES = {"linear": 0.5, "tree": 0.5}
SLOW_FAMILIES = ("forest", "boosting", "svm")


@dataclass(frozen=True)
class Problem:
    """Shuffled data, a model, and how many of the rows its imagined owner has."""

    table: str
    family: str
    model: Any
    X: NDArray[Any]
    y: NDArray[Any]
    rows: int

    @property
    def classify(self) -> bool:
        return self.y.dtype.kind == "i"


def draw_problem(tables: Path, seed: int, *, mixed: bool = False) -> Problem:
    rng = np.random.default_rng(seed)
    kind = rng.random()
    mixed = mixed or seed < MIXED_SEEDS
    textbook = 0.08 if mixed else 0.17
    if kind < textbook:
        return _polynomial(rng)
    if kind < 2 * textbook:
        return _least_squares(rng)
    families = FAMILIES if mixed else QUICK_FAMILIES
    family = str(rng.choice(list(families), p=list(families.values())))
    table, (X, y) = (
        (GENERATED, _generated(rng)) if kind < 2 * textbook + 0.16 else _real(tables, rng)
    )
    classify = y.dtype.kind == "i"
    if classify and family == "boosting":
        y = y % 3  # it grows a tree per class
    most = 1500 if family in SLOW_FAMILIES else 5000
    rows = _log_uniform(rng, *((250, 1400) if rng.random() < 0.5 else (100, most)))
    return Problem(table, family, _model(family, classify, rng), X, y, int(rows))


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _pick(rng: Generator, *options: Any) -> Any:
    return options[rng.integers(len(options))]


def _model(family: str, classify: bool, rng: Generator) -> Any:
    model: Any
    match family:
        case "linear":
            penalty = _pick(rng, 0.01, 1.0, 1.0, 30.0, 1e3, 1e3, 1e4)
            logistic = linear_model.LogisticRegression(C=1 / penalty, max_iter=200)
            model = logistic if classify else linear_model.Ridge(penalty)
        case "knn":
            kind = neighbors.KNeighborsClassifier if classify else neighbors.KNeighborsRegressor
            model = kind(_pick(rng, 1, 1, 3, 5, 10, 20, 50, 50))
        case "svm":
            strength = _pick(rng, 0.1, 1.0, 1.0, 10.0)
            scaled = TransformedTargetRegressor(svm.SVR(C=strength), transformer=StandardScaler())
            model = svm.SVC(C=strength) if classify else scaled
        case "tree":
            kind = tree.DecisionTreeClassifier if classify else tree.DecisionTreeRegressor
            return kind(max_depth=_pick(rng, 1, 2, 2, 3, 5, 8, None, None), random_state=0)
        case "forest":
            kind = ensemble.RandomForestClassifier if classify else ensemble.RandomForestRegressor
            return kind(25, max_depth=_pick(rng, 3, 6, None, None, None), random_state=0)
        case _:
            kind = ensemble.HistGradientBoostingRegressor
            kind = ensemble.HistGradientBoostingClassifier if classify else kind
            return kind(max_iter=_pick(rng, 10, 30, 100, 100), early_stopping=False)
    return make_pipeline(StandardScaler(), model)


@functools.cache
def _encoded(path: Path, classify: bool) -> Data:
    frame = pd.read_parquet(path)
    target = frame.pop("target")
    numbers = frame.select_dtypes(["number", "bool"]).astype(float)
    blocks = [numbers.fillna(numbers.median()).to_numpy()]
    if not (words := frame.drop(columns=numbers.columns)).empty:
        encoder = OneHotEncoder(max_categories=10, sparse_output=False)
        blocks.append(encoder.fit_transform(words.astype(object).fillna("").astype(str)))
    return np.hstack(blocks), pd.factorize(target)[0] if classify else target.to_numpy(float)


def _real(tables: Path, rng: Generator) -> tuple[str, Data]:
    """A table, often with another target or fewer columns, so that a dozen go a long way."""
    listing = pd.read_csv(tables / "tables.csv")
    entry = listing.iloc[rng.integers(len(listing))]
    X, y = _encoded(tables / f"{entry['name']}.parquet", entry["task"] == "classification")
    order = rng.permutation(len(y))
    X, y = X[order], y[order]
    if rng.random() < 0.25:
        varied = [column for column in range(X.shape[1]) if len(set(X[:500, column])) > 8]
        column = rng.choice(varied)
        X, y = np.delete(X, column, axis=1), X[:, column]
        if rng.random() < 0.5:
            y = (y > np.quantile(y, rng.uniform(0.3, 0.8))).astype(int)
    if rng.random() < 0.35:
        X = X[:, rng.permutation(X.shape[1])[: rng.integers(2, X.shape[1] + 1)]]
    return entry["name"], (X, y)


def _generated(rng: Generator) -> Data:
    """A linear, curved, clustered or absent signal, with noise and idle columns."""
    columns, seed = int(_log_uniform(rng, 5, 30)), int(rng.integers(2**31))
    kind = _pick(rng, "linear", "curved", "one column", "clusters", "noise")
    if kind == "clusters":
        X, y = datasets.make_classification(
            GENERATED_ROWS, columns, n_informative=rng.integers(3, columns - 1),
            n_classes=_pick(rng, 2, 2, 4), flip_y=_pick(rng, 0, 0.02, 0.2),
            class_sep=rng.uniform(0.5, 3), random_state=seed,
        )  # fmt: skip
        return X, y
    X, signal = datasets.make_friedman1(GENERATED_ROWS, columns, random_state=seed)
    if kind == "linear":
        signal = X @ rng.normal(size=columns)
    elif kind == "one column":
        X, signal = X[:, :1], _curve(rng)(X[:, 0])
    y = signal * (kind != "noise") / signal.std()
    y = y + rng.normal(0, _log_uniform(rng, 0.05, 2), GENERATED_ROWS)
    return X, (y > np.quantile(y, rng.uniform(0.5, 0.85))).astype(int) if rng.random() < 0.4 else y


def _curve(rng: Generator) -> Callable[[NDArray[Any]], NDArray[Any]]:
    bend, waves = rng.uniform(0.05, 0.3), rng.uniform(2, 12)
    return _pick(rng, lambda x: -1 / (x + bend), lambda x: np.sin(waves * x), lambda x: x**2)  # type: ignore[no-any-return]


def _polynomial(rng: Generator) -> Problem:
    """From a line on curved data, which is flat, to degree 20 on few rows, which explodes."""
    x = rng.random(GENERATED_ROWS)
    signal = _curve(rng)(x)
    y = signal + rng.normal(0, signal.std() * _log_uniform(rng, 0.1, 2), GENERATED_ROWS)
    degree = _pick(rng, 1, 1, 2, 3, 6, 9, 12, 15, 20, 20)
    powers = FunctionTransformer(lambda X: chebvander(2 * X[:, 0] - 1, degree))
    model = make_pipeline(powers, linear_model.Ridge(1e-14, solver="svd"))
    rows = _log_uniform(rng, 50, 400 if degree > 10 else 5000)
    return Problem(GENERATED, "polynomial", model, x[:, None], y, int(rows))


def _least_squares(rng: Generator) -> Problem:
    """Its error peaks where the rows equal the columns, and ends at the noise floor."""
    columns = int(_log_uniform(rng, 4, 120))
    X = rng.normal(size=(GENERATED_ROWS, columns))
    signal = X @ (rng.normal(size=columns) * rng.random(columns) ** _pick(rng, 0, 5))
    y = signal / signal.std() + rng.normal(0, _log_uniform(rng, 0.1, 5), GENERATED_ROWS)
    rows = max(60, columns * _log_uniform(rng, 1.5, 8 if columns > 30 else 600))
    return Problem(GENERATED, "least squares", linear_model.LinearRegression(), X, y, int(rows))
