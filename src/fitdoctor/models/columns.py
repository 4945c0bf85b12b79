"""Steps that let a model see only some columns of X."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from fitdoctor.arrays import as_pandas
from fitdoctor.models.scaling import Floats, TableStep, fit_input, later_input, table_input
from fitdoctor.models.strength import as_targets, forward_selection


class OnlyColumns(TransformerMixin, TableStep):  # type: ignore[misc]
    """Keeps the columns at these places. With `blank`, the others stay, but hold one value.

    Blanking is for models that look their columns up by name or by place.
    """

    def __init__(self, places: Sequence[int] = (0,), blank: bool = False) -> None:
        self.places = places
        self.blank = blank

    def fit(self, X: Any, y: Any = None) -> Self:
        self.first_row_ = as_pandas(table_input(self, X, reset=True)).iloc[:1]
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X, places = table_input(self, X, reset=False), list(self.places)
        if isinstance(X, np.ndarray) and not self.blank:
            return X[:, places]
        frame = as_pandas(X)
        if not self.blank:
            return frame.iloc[:, places]
        blanked = self.first_row_.take(np.zeros(len(frame), dtype=int)).set_axis(frame.index)
        blanked[frame.columns[places]] = frame.iloc[:, places]
        return blanked.to_numpy() if isinstance(X, np.ndarray) else blanked


class FewColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps up to `count` columns by forward selection, so that a linear model stays sparse."""

    def __init__(self, count: int = 6, classify: bool = False) -> None:
        self.count = count
        self.classify = classify

    def fit(self, X: Any, y: Any) -> Self:
        X = fit_input(self, X)
        self.places_ = forward_selection(X, as_targets(y, self.classify), self.count, X[:, :0])
        return self

    def transform(self, X: Any) -> Floats:
        return later_input(self, X)[:, self.places_]
