"""Forecast a series by its change from an earlier value, which a tree can carry past its range."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import check_array, check_consistent_length, column_or_1d
from sklearn.utils.validation import check_is_fitted

from fitdoctor.arrays import as_pandas
from fitdoctor.models.given.fitting import fit_model
from fitdoctor.models.given.structure import copy_of
from fitdoctor.models.scaling import Floats, TableStep, counted_rows, table_input


class ChangeFrom(RegressorMixin, TableStep):  # type: ignore[misc]
    """The column at the place `start`, plus the change from it that `estimator` predicts.

    The estimator sees the columns at the places `relative` as differences from that one too.
    Without an estimator, this is the naive forecast.
    """

    def __init__(self, estimator: Any = None, start: int = 0, relative: Sequence[int] = ()) -> None:
        self.estimator = estimator
        self.start = start
        self.relative = relative

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        X, values = table_input(self, X, reset=True), column_or_1d(y, dtype=np.float64, warn=True)
        check_consistent_length(X, check_array(values, ensure_2d=False, input_name="y"))
        counted, _, weights = counted_rows(values, values, sample_weight)
        self.usual_ = float(np.average(counted, weights=weights))
        if self.estimator is not None:
            start = self._start(X)
            change = (values - start).reshape(np.shape(y))
            model, X = copy_of(self.estimator), self._from(start, X)
            self.estimator_ = fit_model(model, X, change, sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        check_is_fitted(self)
        start = self._start(X := table_input(self, X, reset=False))
        if self.estimator is None:
            return start
        return np.asarray(start + np.ravel(self.estimator_.predict(self._from(start, X))))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.regressor_tags.poor_score = True  # on anything but a series
        return tags

    def _start(self, X: Any) -> Floats:
        start = as_pandas(X).iloc[:, self.start].to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(start), start, self.usual_)

    def _from(self, start: Floats, X: Any) -> Any:
        frame: pd.DataFrame = as_pandas(X).copy()
        for place in self.relative:
            frame[frame.columns[place]] = frame.iloc[:, place] - start
        return frame.to_numpy() if isinstance(X, np.ndarray) else frame
