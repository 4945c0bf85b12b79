"""A model that is trained without some of its rows."""

from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold
from sklearn.utils import column_or_1d, get_tags, indexable
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fitdoctor.arrays import as_pandas, take
from fitdoctor.models.given.fitting import fit_model
from fitdoctor.models.given.structure import copy_of
from fitdoctor.models.given.traits import declared_task
from fitdoctor.models.roles import as_dates
from fitdoctor.stats.mislabels import doubt_classes, doubt_numbers

# By column: a list of its values as text, with None for a gap; or a tuple (above, up to), of
# numbers or ISO dates, with None for an open end.
Rule = Mapping[Hashable, list[str | None] | tuple[Any, Any]]

FOLDS = 3
LEAST_ROWS = 30


def matches(X: Any, rule: Rule) -> NDArray[np.bool_]:
    """Whether each row meets all the rule's conditions."""
    frame = as_pandas(X)
    found = np.ones(len(frame), dtype=bool)
    for name, condition in rule.items():
        column: Any = frame[name]
        if isinstance(condition, list):
            found &= np.where(column.isna(), None in condition, column.astype(str).isin(condition))
            continue
        if any(isinstance(end, str) for end in condition):
            column = as_times(column)
        for end, holds in zip(condition, (column.gt, column.le), strict=True):
            found &= True if end is None else holds(end).to_numpy(bool, na_value=False)
    return found


def as_times(column: "pd.Series[Any]") -> "pd.Series[Any]":
    dates = column.dt.to_timestamp() if column.dtype.name.startswith("period") else as_dates(column)
    dates = pd.to_datetime(column if dates is None else dates, utc=True, errors="coerce")
    return dates.dt.tz_localize(None)


def _passes_on(method: str) -> Any:
    def call(self: "Cleaned", X: Any) -> Any:
        check_is_fitted(self)
        return getattr(self.estimator_, method)(X)

    def has_it(self: "Cleaned") -> bool:
        return hasattr(vars(self).get("estimator_", self._model()), method)

    call.__name__ = method
    return available_if(has_it)(call)


class Cleaned(BaseEstimator):  # type: ignore[misc]
    """Trains `estimator` without the rows that the rule `without` names.

    With no rule, it leaves out those whose target is likelier wrong than right, as judged by the
    estimator's own out-of-fold predictions.
    """

    def __init__(self, estimator: Any = None, without: Rule | None = None) -> None:
        self.estimator = estimator
        self.without = without

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        column_or_1d(y, warn=True)
        X, y, weights = indexable(X, y, sample_weight)
        self.dropped_ = matches(X, self.without) if self.without else self._doubted(X, y, weights)
        self.estimator_ = self._fitted(np.flatnonzero(~self.dropped_), X, y, weights)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        return self

    predict, predict_proba, decision_function = map(
        _passes_on, ("predict", "predict_proba", "decision_function")
    )

    def score(self, X: Any, y: Any, **params: Any) -> Any:
        check_is_fitted(self)
        return self.estimator_.score(X, y, **params)

    def _model(self) -> Any:
        return Ridge() if self.estimator is None else self.estimator

    def _classifies(self) -> bool:
        return declared_task(self._model()) == "classification"

    def _fitted(self, rows: Any, *given: Any) -> Any:
        if self._classifies():  # a class that would vanish keeps its rows
            labels = np.ravel(given[1])
            rows = np.union1d(rows, np.flatnonzero(~np.isin(labels, labels[rows])))
        return fit_model(copy_of(self._model()), *(take(values, rows) for values in given))

    def _doubted(self, X: Any, y: Any, weights: Any) -> NDArray[np.bool_]:
        if len(truth := np.ravel(y)) < LEAST_ROWS:
            return np.zeros(len(truth), dtype=bool)
        folds = list(KFold(FOLDS, shuffle=True, random_state=0).split(truth))
        method = "predict_proba" if self._classifies() else "predict"
        said = [
            getattr(self._fitted(train, X, y, weights), method)(take(X, held))
            for train, held in folds
        ]
        predicted = np.concatenate(said)[np.concatenate([held for _, held in folds]).argsort()]
        if self._classifies():
            return doubt_classes(predicted, np.unique(truth, return_inverse=True)[1]) > 0.5
        return doubt_numbers(predicted.ravel(), truth.astype(float)) > 0.5

    def __sklearn_tags__(self) -> Any:
        tags = get_tags(self._model())
        return replace(tags, target_tags=replace(tags.target_tags, multi_output=False))
