"""Forecast a series by its change from an earlier value, which a tree can carry past its range."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from fitdoctor.arrays import as_pandas
from fitdoctor.models.given.fitting import fit_model
from fitdoctor.models.given.structure import copy_of
from fitdoctor.models.scaling import Floats


class ChangeFrom(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """The column at the place `start`, plus the change from it that `estimator` predicts.

    The estimator sees the columns at the places `relative` as differences from that one too.
    Without an estimator, this is the naive forecast.
    """

    def __init__(self, estimator: Any = None, start: int = 0, relative: Sequence[int] = ()) -> None:
        self.estimator = estimator
        self.start = start
        self.relative = relative

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.usual_ = float(np.mean(np.asarray(y, dtype=np.float64)))
        if self.estimator is not None:
            start = self._start(X)
            change = np.asarray(y) - start.reshape(np.shape(y))
            model, X = copy_of(self.estimator), self._from(start, X)
            self.estimator_ = fit_model(model, X, change, sample_weight)
        return self

    def predict(self, X: Any) -> Floats:
        start = self._start(X)
        if self.estimator is None:
            return start
        return np.asarray(start + np.ravel(self.estimator_.predict(self._from(start, X))))

    def _start(self, X: Any) -> Floats:
        start = as_pandas(X).iloc[:, self.start].to_numpy(np.float64, na_value=np.nan)
        return np.where(np.isfinite(start), start, self.usual_)

    def _from(self, start: Floats, X: Any) -> Any:
        frame: pd.DataFrame = as_pandas(X).copy()
        for place in self.relative:
            frame[frame.columns[place]] = frame.iloc[:, place] - start
        return frame.to_numpy() if isinstance(X, np.ndarray) else frame
