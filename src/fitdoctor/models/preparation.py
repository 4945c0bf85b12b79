"""The steps that turn the user's X into numbers, apart from the model that follows them."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import decomposition, feature_selection, kernel_approximation, preprocessing
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import Pipeline, make_pipeline

from fitdoctor.models.encoding import TableEncoder, find_roles
from fitdoctor.models.features import SoftScaler
from fitdoctor.models.frames import as_pandas
from fitdoctor.models.settings import is_tuner
from fitdoctor.models.words import MOST_DENSE_COLUMNS, Densify

# These shape a model. Any other step may be there to choose or clean columns, so it is kept.
MODELLING_STEPS = (
    SoftScaler,
    preprocessing.StandardScaler,
    preprocessing.MinMaxScaler,
    preprocessing.MaxAbsScaler,
    preprocessing.RobustScaler,
    preprocessing.QuantileTransformer,
    preprocessing.PowerTransformer,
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

    def before(self, *steps: Any) -> Any:
        """These steps, then the given ones, as one estimator."""
        chain = [clone(step) for step in (*self.steps, *steps)]
        return make_pipeline(*chain) if len(chain) > 1 else chain[0]

    def dense(self) -> "Preparation":
        if not self.is_sparse:
            return self
        wide = self.width > MOST_DENSE_COLUMNS
        return Preparation((*self.steps, Densify(reduce=wide)), 100 if wide else self.width)


def prepare(X: Any, *, classify: bool, drop: Collection[Hashable] = ()) -> Preparation:
    """What X needs before any model can take it."""
    if sparse.issparse(X):
        return Preparation((), X.shape[1], is_sparse=True)
    if len(getattr(X, "shape", ())) < 2 and isinstance(next(iter(X)), str):
        words = TfidfVectorizer(sublinear_tf=True)
        return Preparation((words,), MOST_DENSE_COLUMNS + 1, is_sparse=True)
    frame = as_pandas(X)
    if not drop and _is_clean(frame):
        return Preparation((), frame.shape[1])
    roles = find_roles(frame.drop(columns=list(drop)))
    encoder = TableEncoder(
        drop=tuple(drop),
        many=tuple(name for name, role in roles.items() if role == "many-valued"),
        texts=tuple(name for name, role in roles.items() if role == "text"),
        classify=classify,
    )
    widths = {"number": 1, "category": 5, "date": 6, "many-valued": 31, "text": 300}
    return Preparation((encoder,), sum(widths[role] for role in roles.values()))


def _is_clean(frame: pd.DataFrame) -> bool:
    return all(
        isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf" and np.isfinite(column).all()
        for _, column in frame.items()
    )


def flat_steps(estimator: Any) -> list[Any]:
    """An estimator as a list of steps, with nested pipelines opened."""
    if not isinstance(estimator, Pipeline):
        return [] if estimator is None or isinstance(estimator, str) else [estimator]
    return [inner for _, step in estimator.steps for inner in flat_steps(step)]


def cut_preparation(estimator: Any) -> tuple[list[Any], list[Any]]:
    """An estimator's steps: those that choose and clean the columns, and those that model."""
    if is_tuner(estimator):
        return cut_preparation(estimator.estimator)[0], []
    steps = flat_steps(estimator)
    cut = len(steps) - 1
    while cut and isinstance(steps[cut - 1], MODELLING_STEPS):
        cut -= 1
    return steps[:cut], steps[cut:]


def input_width(estimator: Any, X: Any) -> int:
    """Roughly how many columns reach the estimator's model."""
    selectors = [step for step in flat_steps(estimator) if isinstance(step, feature_selection.SelectKBest)]
    shape = getattr(X, "shape", ())
    width = shape[1] if len(shape) > 1 else MOST_DENSE_COLUMNS
    return int(min([width, *(step.k for step in selectors if step.k != "all")]))
