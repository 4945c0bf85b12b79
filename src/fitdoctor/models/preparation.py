"""The steps that turn the user's X into numbers, apart from the model that follows them."""

import warnings
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import decomposition, feature_selection, kernel_approximation, preprocessing
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import Pipeline, make_pipeline

from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.frames import as_pandas, column_names
from fitdoctor.models.naming import output_names
from fitdoctor.models.roles import find_roles, is_mixed
from fitdoctor.models.scaling import SoftScaler
from fitdoctor.models.settings import wrapped_model
from fitdoctor.models.words import MOST_DENSE_COLUMNS, Densify

MANY_CATEGORIES = 12

SCALERS = (
    SoftScaler,
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.QuantileTransformer,
    preprocessing.PowerTransformer,
)
# These shape a model. Any other step may be there to choose or clean columns, so it is kept.
MODELLING_STEPS = (
    *SCALERS,
    preprocessing.PolynomialFeatures,
    preprocessing.SplineTransformer,
    decomposition.PCA,
    feature_selection.SelectKBest,
    kernel_approximation.Nystroem,
    kernel_approximation.RBFSampler,
)


@dataclass(frozen=True)
class Preparation:
    """Steps whose output is a numeric matrix without gaps."""

    steps: tuple[Any, ...]
    width: int  # roughly, of the output
    is_sparse: bool = False
    categories: int = 0  # among the input's columns

    def before(self, *steps: Any) -> Any:
        """These steps, then the given ones, as one estimator."""
        chain = [clone(step) for step in (*self.steps, *steps)]
        return make_pipeline(*chain) if len(chain) > 1 else chain[0]

    def after(self, estimator: Any) -> Any:
        """What is left of an estimator from `before` without these steps."""
        return Preparation((), 0).before(*flat_steps(estimator)[len(self.steps) :])

    def sample(self, X: Any, y: Any) -> tuple[Any, list[str]]:
        """The output for these rows, and the names of its columns."""
        names = column_names(X)
        for step in map(clone, self.steps):
            with warnings.catch_warnings(action="ignore"):
                X = step.fit_transform(X, y)
            names = output_names(step, names, len(column_names(X)))
        return X, names

    def compact(self, classes: int) -> "Preparation":
        """Without indicators where there would be very many: they slow trees and kernels down."""
        last = self.steps[-1] if self.steps else None
        if not isinstance(last, TableEncoder) or self.categories < MANY_CATEGORIES or classes > 2:
            return self
        return replace(self, steps=(*self.steps[:-1], clone(last).set_params(compact=True)))

    def dense(self) -> "Preparation":
        if not self.is_sparse:
            return self
        wide = self.width > MOST_DENSE_COLUMNS
        return Preparation((*self.steps, Densify(reduce=wide)), 100 if wide else self.width)


def prepare(
    X: Any, *, classify: bool, drop: Collection[Hashable] = (), gaps: bool = False
) -> Preparation:
    """What X needs before any model can take it."""
    if sparse.issparse(X):
        return Preparation((), X.shape[1], is_sparse=True)
    if len(getattr(X, "shape", ())) < 2 and isinstance(next(iter(X)), str):
        words = TfidfVectorizer(sublinear_tf=True)
        return Preparation((words,), MOST_DENSE_COLUMNS + 1, is_sparse=True)
    frame = as_pandas(X)
    if not drop and not gaps and _is_clean(frame):
        return Preparation((), frame.shape[1])
    roles = find_roles(frame.drop(columns=list(drop)))
    encoder = TableEncoder(
        drop=tuple(drop),
        many=tuple(name for name, role in roles.items() if role == "many-valued"),
        texts=tuple(name for name, role in roles.items() if role == "text"),
        classify=classify,
        mixed=tuple(name for name in roles if is_mixed(frame[name])),
    )
    widths = {"number": 1, "category": 5, "date": 6, "many-valued": 31, "text": 32}
    categories = sum(role in ("category", "many-valued") for role in roles.values())
    return Preparation((encoder,), sum(widths[role] for role in roles.values()), False, categories)


def has_gaps(X: Any) -> bool:
    return not sparse.issparse(X) and bool(as_pandas(X).isna().any(axis=None))


def _is_clean(frame: pd.DataFrame) -> bool:
    numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    starts = range(0, len(frame), 10_000)
    return numeric and all(
        np.isfinite(frame.iloc[at : at + 10_000].to_numpy(float)).all() for at in starts
    )


def flat_steps(estimator: Any) -> list[Any]:
    """An estimator as a list of steps, with nested pipelines opened."""
    if not isinstance(estimator, Pipeline):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [inner for _, step in estimator.steps for inner in flat_steps(step)]


def cut_preparation(estimator: Any) -> tuple[list[Any], list[Any]]:
    """An estimator's steps: those that choose and clean the columns, and those that model."""
    steps = flat_steps(estimator)
    inner = wrapped_model(steps[-1])
    if isinstance(inner, Pipeline) and (inner_steps := cut_preparation(inner)[0]):
        return [*steps[:-1], *inner_steps], []  # nothing can be put in between from outside
    cut = len(steps) - 1
    while cut and isinstance(steps[cut - 1], MODELLING_STEPS):
        cut -= 1
    return steps[:cut], steps[cut:]


def needs_one_scale(steps: list[Any]) -> bool:
    """Whether the model minds its columns' scales, and no step evens them out."""
    minding = ("svm", "neighbors", "neural_network", "linear_model", "kernel_ridge")
    minds = type(steps[-1]).__module__.startswith(tuple(f"sklearn.{name}" for name in minding))
    is_exact = type(steps[-1]) is LinearRegression
    return minds and not is_exact and not any(isinstance(step, SCALERS) for step in steps)


def input_width(estimator: Any, X: Any) -> int:
    """Roughly how many columns reach the estimator's model."""
    steps = flat_steps(estimator)
    selectors = [step for step in steps if isinstance(step, feature_selection.SelectKBest)]
    shape: tuple[int, ...] = getattr(X, "shape", ())
    width = shape[1] if len(shape) > 1 else MOST_DENSE_COLUMNS
    if isinstance(steps[0], TableEncoder):
        sample = as_pandas(X).iloc[:: len(X) // 2000 + 1]
        width = prepare(sample, classify=False, drop=steps[0].drop).width
    return int(min([width, *(step.k for step in selectors if step.k != "all")]))
