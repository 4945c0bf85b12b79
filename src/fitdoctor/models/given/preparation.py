"""The steps that turn the user's X into numbers, apart from the model that follows them."""

import warnings
from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import decomposition, feature_selection, kernel_approximation, preprocessing
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from fitdoctor.arrays import as_pandas
from fitdoctor.models.columns import OnlyColumns
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.formula import Formula
from fitdoctor.models.given.structure import copy_of, inner_models, parts, steps_of
from fitdoctor.models.given.traits import SCALERS, is_known, names_columns
from fitdoctor.models.roles import date_format, find_roles, is_mixed
from fitdoctor.models.words import MOST_DENSE_COLUMNS, Densify

MANY_CATEGORIES = 12
FLATTEN = Formula("lambda X: np.reshape(X, (len(X), -1))")

# These shape a model. Any other step may be there to choose or clean columns, so it is kept.
MODELLING_STEPS = (
    *SCALERS,
    preprocessing.PolynomialFeatures,
    preprocessing.SplineTransformer,
    decomposition.PCA,
    feature_selection.SelectKBest,
    feature_selection.RFE,
    feature_selection.SelectFromModel,
    feature_selection.SequentialFeatureSelector,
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
        return chain(*self.steps, *steps)

    def compact(self, classes: int) -> "Preparation":
        """Without indicators where there would be very many: they slow trees and kernels down."""
        last = self.steps[-1] if self.steps else None
        if not isinstance(last, TableEncoder) or self.categories < MANY_CATEGORIES or classes > 2:
            return self
        return replace(self, steps=(*self.steps[:-1], copy_of(last).set_params(compact=True)))

    def dense(self) -> "Preparation":
        if not self.is_sparse:
            return self
        wide = self.width > MOST_DENSE_COLUMNS
        return Preparation((*self.steps, Densify(reduce=wide)), 100 if wide else self.width)


def chain(*estimators: Any) -> Any:
    """Copies of these, one after the other, in the kind of pipeline that they need."""
    steps = [copy_of(step) for estimator in estimators for step in steps_of(estimator)]
    if any(hasattr(step, "fit_resample") for step in steps):
        from imblearn.pipeline import make_pipeline as with_samplers

        return with_samplers(*steps)
    return make_pipeline(*steps) if len(steps) > 1 else steps[0]


def output_of(steps: Collection[Any], X: Any, y: Any) -> Any:
    with warnings.catch_warnings(action="ignore"):
        for step in steps:
            X = copy_of(step).fit_transform(X, y)
    return X


def prepare(
    X: Any, *, classify: bool, drop: Collection[Hashable] = (), gaps: bool = False
) -> Preparation:
    """What X needs before any model can take it."""
    if sparse.issparse(X):
        return Preparation((), X.shape[1], is_sparse=True)
    if len(shape := getattr(X, "shape", ())) < 2 and isinstance(next(iter(X)), str):
        words = TfidfVectorizer(sublinear_tf=True)
        return Preparation((words,), MOST_DENSE_COLUMNS + 1, is_sparse=True)
    if len(shape) > 2:
        flat = prepare(FLATTEN(X), classify=classify)
        return replace(flat, steps=(preprocessing.FunctionTransformer(FLATTEN), *flat.steps))
    frame = as_pandas(X)
    if not drop and not gaps and _is_clean(frame):
        return Preparation((), frame.shape[1])
    roles = find_roles(frame.drop(columns=list(drop)))
    formats = {name: date_format(frame[name]) for name, role in roles.items() if role == "date"}
    encoder = TableEncoder(
        drop=tuple(drop),
        many=tuple(name for name, role in roles.items() if role == "many-valued"),
        texts=tuple(name for name, role in roles.items() if role == "text"),
        classify=classify,
        mixed=tuple(name for name in roles if is_mixed(frame[name])),
        dates={name: written for name, written in formats.items() if written} or None,
    )
    widths = {"number": 1, "category": 5, "date": 6, "many-valued": 31, "text": 32}
    categories = sum(role in ("category", "many-valued") for role in roles.values())
    return Preparation((encoder,), sum(widths[role] for role in roles.values()), False, categories)


def preparation_of(
    estimator: Any, X: Any, sample: tuple[Any, Any], *, classify: bool, drop: Collection[Hashable]
) -> Preparation:
    """The estimator's own choice of columns, then whatever else another model would need."""
    if not (own := column_steps(estimator)):
        return prepare(X, classify=classify, drop=drop)
    # A gap in a row that the sample missed must not fail every model.
    gaps = not isinstance(own[-1], TableEncoder) and _has_gaps(X)
    more = prepare(output_of(own, *sample), classify=classify, gaps=gaps)
    if isinstance(own[0], TableEncoder):
        more = replace(more, categories=prepare(sample[0], classify=classify).categories)
    return replace(more, steps=(*own, *more.steps))


def column_steps(estimator: Any) -> list[Any]:
    """The steps with which an estimator chooses and cleans its columns, also inside a wrapper."""
    before, rest = cut_preparation(estimator)
    inner = list(inner_models(rest[-1]).values())
    return before + (column_steps(inner[0]) if inner and len(rest) == 1 else [])


def cut_preparation(estimator: Any) -> tuple[list[Any], list[Any]]:
    """An estimator's own steps: those that choose and clean the columns, and those that model."""
    steps = steps_of(estimator)
    samplers = [at for at, step in enumerate(steps) if hasattr(step, "fit_resample")]
    cut = min(samplers, default=len(steps) - 1)
    while cut and isinstance(steps[cut - 1], MODELLING_STEPS):
        cut -= 1
    return steps[:cut], steps[cut:]


def unused_columns(estimator: Any, X: Any) -> list[Hashable]:
    """The columns of X that the estimator's first step leaves out."""
    first = next(iter(column_steps(estimator)), None)
    if isinstance(first, TableEncoder):
        return list(first.drop)
    if not isinstance(first, ColumnTransformer) or first.remainder != "drop":
        return []
    frame = as_pandas(X).head(2)
    places = pd.DataFrame([range(frame.shape[1])], columns=frame.columns)
    used: set[int] = set()
    for _, step, columns in first.transformers:
        columns = columns(frame) if callable(columns) else columns
        columns = columns if isinstance(columns, slice) or np.ndim(columns) else [columns]
        taking = ColumnTransformer([("taken", "passthrough", columns)])
        used |= set() if step == "drop" else {*np.ravel(taking.fit_transform(places))}
    return [name for at, name in enumerate(frame.columns) if at not in used]


def without_columns(estimator: Any, X: Any, unwanted: Collection[Hashable]) -> Any:
    """The estimator behind a step that takes these columns away.

    For an estimator that may look its columns up, they stay, but hold one value.
    """
    first, *rest = steps_of(estimator)
    if isinstance(first, TableEncoder):
        return chain(copy_of(first).set_params(drop=(*first.drop, *unwanted)), *rest)
    encodes = any(isinstance(part, TableEncoder) for _, part in parts(estimator))
    blank = encodes or names_columns(estimator) or not is_known(estimator)
    places = [at for at, name in enumerate(as_pandas(X).columns) if name not in unwanted]
    return chain(OnlyColumns(places, blank), estimator)


def has_mixed_names(X: Any) -> bool:
    """scikit-learn's steps refuse a frame whose columns are named by numbers and by words."""
    return isinstance(X, pd.DataFrame) and len({isinstance(name, str) for name in X.columns}) > 1


def _has_gaps(X: Any) -> bool:
    return not sparse.issparse(X) and bool(as_pandas(X).isna().any(axis=None))


def _is_clean(frame: pd.DataFrame) -> bool:
    numeric = all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in frame.dtypes)
    starts = range(0, len(frame), 10_000)
    return (numeric and not has_mixed_names(frame)) and all(
        np.isfinite(frame.iloc[at : at + 10_000].to_numpy(float)).all() for at in starts
    )
