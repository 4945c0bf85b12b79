"""The mean of several models. Unlike scikit-learn's voters, it takes weights into pipelines."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from fitdoctor.models.settings import fit_weighted


class _Average(BaseEstimator):  # type: ignore[misc]
    def __init__(self, members: Sequence[Any] = ()) -> None:
        self.members = members

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.members_ = [fit_weighted(clone(one), X, y, sample_weight) for one in self.members]
        return self

    def _mean(self, method: str, X: Any) -> NDArray[Any]:
        check_is_fitted(self)
        return np.asarray(np.mean([getattr(one, method)(X) for one in self.members_], axis=0))


class AverageRegressor(RegressorMixin, _Average):  # type: ignore[misc]
    """The mean of its members' predictions."""

    def predict(self, X: Any) -> NDArray[Any]:
        return self._mean("predict", X)


class AverageClassifier(ClassifierMixin, _Average):  # type: ignore[misc]
    """The mean of its members' probabilities."""

    @property
    def classes_(self) -> Any:
        return self.members_[0].classes_

    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self._mean("predict_proba", X)

    def predict(self, X: Any) -> NDArray[Any]:
        chances = self.predict_proba(X)
        return np.asarray(self.classes_[chances.argmax(axis=1)])
