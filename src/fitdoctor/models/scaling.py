"""The columns of a numeric matrix on one scale."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fitdoctor.errors import InputError

Floats = NDArray[np.float64]


def as_matrix(X: Any) -> Floats:
    return np.asarray(X, dtype=np.float64)


def is_measured(X: Floats) -> NDArray[np.bool_]:
    """Whether each column has more than two values."""
    return np.asarray(((X.min(axis=0) != X) & (X.max(axis=0) != X)).any(axis=0))


def standardised(X: Floats) -> Floats:
    spread = X.std(axis=0)
    return np.asarray((X - X.mean(axis=0)) / np.where(np.ptp(X, axis=0) > 0, spread, np.inf))


def counted_rows(X: Floats, y: Any, sample_weight: Any) -> tuple[Floats, Any, Floats]:
    """The rows that count, with their weights: one with none must not widen a range."""
    weights = np.ones(len(X)) if sample_weight is None else as_matrix(sample_weight)
    if weights.shape != (len(X),) or (weights < 0).any():
        raise InputError("sample_weight needs one number per row, none negative.")
    if not weights.any():
        raise InputError("Every sample weight is zero. Give some rows a positive weight.")
    counted = slice(None) if weights.all() else weights > 0  # a slice copies nothing
    return X[counted], y[counted], weights[counted]


def merged_rows(
    X: Floats, targets: Floats, weights: Floats, *, by_target: bool = True
) -> tuple[Floats, Floats, Floats]:
    """Equal rows as one, in an order of their own. Targets that may differ are averaged.

    So a weight of two is the same as a row given twice.
    """
    compared = pd.DataFrame(np.c_[X, targets] if by_target else X, copy=False)
    hashes = pd.util.hash_pandas_object(compared, index=False)
    _, first, codes = np.unique(hashes, return_index=True, return_inverse=True)
    totals = as_matrix(np.bincount(codes, weights))
    sums = np.column_stack([np.bincount(codes, weights * column) for column in targets.T])
    return X[first], sums / totals[:, None], totals


def table_input(estimator: Any, X: Any, *, reset: bool) -> Any:
    """A frame as it is, and anything else as a checked matrix of whatever it holds."""
    if not hasattr(X, "columns"):
        X = pd.DataFrame(X).to_numpy() if isinstance(X, list) else X  # numbers stay numbers
        return validate_data(estimator, X, reset=reset, dtype=None, ensure_all_finite=False)
    if reset:
        estimator.n_features_in_ = len(X.columns)
    return X


def fit_input(estimator: Any, X: Any) -> Floats:
    return np.asarray(validate_data(estimator, X, dtype=np.float64))


def later_input(estimator: Any, X: Any) -> Floats:
    check_is_fitted(estimator)
    return np.asarray(validate_data(estimator, X, dtype=np.float64, reset=False))


class TableStep(BaseEstimator):  # type: ignore[misc]
    """An estimator that takes words and gaps."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class SoftScaler(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Standardises, and pulls outliers in smoothly. Two-valued columns are one unit apart."""

    def fit(self, X: Any, y: Any = None) -> Self:
        X = fit_input(self, X)
        low, self.centre_, high = np.percentile(X, [10, 50, 90], axis=0)
        spread = np.where(high > low, (high - low) / 2.56, X.std(axis=0))
        spread = np.where(is_measured(X), spread, np.ptp(X, axis=0))
        self.spread_ = np.where(spread > 0, spread, np.inf)
        return self

    def transform(self, X: Any) -> Floats:
        scaled = (later_input(self, X) - self.centre_) / self.spread_
        return np.asarray(scaled / np.sqrt(1 + (scaled / 4) ** 2))
