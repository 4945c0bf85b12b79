"""A weighted mean of several models."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.utils import column_or_1d, get_tags
from sklearn.utils.validation import check_is_fitted

from fitdoctor.models.given.fitting import fit_model
from fitdoctor.models.given.structure import copy_of
from fitdoctor.models.given.traits import can_be_wrapped, takes_kernel


class _Average(BaseEstimator):  # type: ignore[misc]
    members: Sequence[Any]

    def _members(self) -> Sequence[Any]:
        return self.members or [
            LogisticRegression() if isinstance(self, ClassifierMixin) else Ridge()
        ]

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        if column_or_1d(y, warn=True).dtype == object and isinstance(self, RegressorMixin):
            y = np.asarray(y, dtype=np.float64)  # not every member takes Decimals
        self.members_ = [fit_model(copy_of(one), X, y, sample_weight) for one in self._members()]
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(self.members_[0], name):
                setattr(self, name, getattr(self.members_[0], name))
        return self

    def _answers(self, method: str, X: Any) -> list[Any]:
        check_is_fitted(self)
        return [getattr(one, method)(X) for one in self.members_]

    def __sklearn_tags__(self) -> Any:
        tags, members = super().__sklearn_tags__(), self._members()
        tags.input_tags.sparse = all(
            can_be_wrapped(one) and get_tags(one).input_tags.sparse for one in members
        )
        tags.input_tags.pairwise = takes_kernel(members[0])
        return tags


class AverageRegressor(RegressorMixin, _Average):  # type: ignore[misc]
    """`shift` plus the sum of its members' predictions times `weights`; at least `lowest`."""

    def __init__(
        self,
        members: Sequence[Any] = (),
        weights: Sequence[float] | None = None,
        shift: float = 0.0,
        lowest: float | None = None,
    ) -> None:
        self.members = members
        self.weights = weights
        self.shift = shift
        self.lowest = lowest

    def combine(self, answers: Any) -> NDArray[Any]:
        total = _weighted([np.ravel(one) for one in answers], self.weights) + self.shift
        return np.asarray(total).clip(min=self.lowest or -np.inf)

    def predict(self, X: Any) -> NDArray[Any]:
        return self.combine(self._answers("predict", X))


class AverageClassifier(ClassifierMixin, _Average):  # type: ignore[misc]
    """The mean of its members' probabilities, to the power `sharpness`.

    It predicts the class whose probability, times its `favour`, is the largest.
    """

    def __init__(
        self,
        members: Sequence[Any] = (),
        weights: Sequence[float] | None = None,
        sharpness: float = 1.0,
        favour: dict[Any, float] | None = None,
    ) -> None:
        self.members = members
        self.weights = weights
        self.sharpness = sharpness
        self.favour = favour

    def combine(self, answers: Any) -> NDArray[Any]:
        chances = _weighted(answers, self.weights) ** self.sharpness
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    def call(self, chances: Any, classes: Any) -> NDArray[Any]:
        favour = [(self.favour or {}).get(label, 1.0) for label in classes.tolist()]
        return np.asarray(classes[(chances * favour).argmax(axis=1)])

    def predict_proba(self, X: Any) -> NDArray[Any]:
        return self.combine(self._answers("predict_proba", X))

    def predict(self, X: Any) -> NDArray[Any]:
        return self.call(self.predict_proba(X), self.classes_)


def _weighted(answers: Any, weights: Sequence[float] | None) -> NDArray[Any]:
    weights = weights or [1 / len(answers)] * len(answers)
    return np.asarray(np.tensordot(weights, np.array(answers, dtype=np.float64), axes=1))
