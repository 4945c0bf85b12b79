"""A step that lets a model see only some columns of X."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from fitdoctor.models.frames import as_pandas


class OnlyColumns(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Keeps the columns at these places. With `blank`, the others stay, but hold one value.

    Blanking is for models that look their columns up by name or by place.
    """

    def __init__(self, places: Sequence[int] = (), blank: bool = False) -> None:
        self.places = places
        self.blank = blank

    def fit(self, X: Any, y: Any = None) -> Self:
        self.first_row_ = as_pandas(X).iloc[:1]
        return self

    def transform(self, X: Any) -> Any:
        places = list(self.places)
        if isinstance(X, np.ndarray) and not self.blank:
            return X[:, places]
        frame = as_pandas(X)
        if not self.blank:
            return frame.iloc[:, places]
        blanked = self.first_row_.take(np.zeros(len(frame), dtype=int)).set_axis(frame.index)
        blanked[frame.columns[places]] = frame.iloc[:, places]
        return blanked.to_numpy() if isinstance(X, np.ndarray) else blanked
