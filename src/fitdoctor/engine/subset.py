"""One split's rows, as a model sees them."""

import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from fitdoctor.arrays import Floats, Index, count_rows, take, take_per_row
from fitdoctor.models.given.fitting import Fit
from fitdoctor.models.given.rows import Rows
from fitdoctor.models.given.structure import steps_of
from fitdoctor.problem.data import Problem
from fitdoctor.problem.splits import Split

Side = Literal["fit", "train", "validation"]


@dataclass(eq=False)
class Subset:
    """A model learns from the side "fit"; its training score is measured on "train".

    The two differ after a step such as TargetEncoder, whose fit_transform is not its transform.
    """

    problem: Problem
    split: Split
    most_train_rows: int | None = None
    pairwise: bool = False
    prefix: Any = None  # the fitted steps that the features have passed through
    _features: dict[Side, Any] = field(default_factory=dict)
    _lender: "Subset | None" = None

    def rows(self, side: Side) -> Index:
        if side == "validation":
            return self.split.validation
        train = self.split.train
        if side == "fit" or self.most_train_rows is None or len(train) <= self.most_train_rows:
            return train
        return train[np.linspace(0, len(train) - 1, self.most_train_rows).astype(np.intp)]

    def raw(self, side: Side) -> Any:
        """A fresh copy of the user's own X for these rows."""
        X = take(self.problem.X, self.rows(side))
        if self.pairwise:
            return X.iloc[:, self.split.train] if hasattr(X, "iloc") else X[:, self.split.train]
        return X

    def X(self, side: Side) -> Any:
        if side not in self._features:
            self._features[side] = self._computed(side)
        return self._features[side]

    def y(self, side: Side) -> Any:
        problem = self.problem
        return take(problem.y if problem.column_y is None else problem.column_y, self.rows(side))

    def fit(self) -> Fit:
        """A fit on the training rows, with all that is known about them."""
        problem, rows = self.problem, self.split.train
        known = (take(values, rows) for values in (problem.weights, problem.groups, problem.time))
        return Fit(Rows(*known, params=self.params(problem.fit_params, "fit")))  # type: ignore[misc]

    def weights(self, side: Side) -> Floats | None:
        weights = self.problem.weights
        return None if weights is None else weights[self.rows(side)]

    def params(self, params: dict[str, Any], side: Side) -> dict[str, Any]:
        return take_per_row(params, self.rows(side), count_rows(self.problem.X))

    @cached_property
    def classes(self) -> Any:
        """The labels among the training rows, which may be fewer than the problem's."""
        return self.problem.classes[np.unique(self.problem.truth[self.split.train])]

    def through(self, prefix: Any) -> "Subset":
        """The same rows after this pipeline has been fitted on the training rows."""
        fitted = self.fit().through(prefix, self.raw("fit"), self.y("fit"), prefix.steps)[1]
        return replace(self, pairwise=False, prefix=prefix, _features={"fit": fitted})

    def release(self) -> None:
        """Free the rows' copies; they are taken again if they are needed."""
        self._features.clear()

    def borrowed(self) -> "Subset":
        """A copy for a model that might overwrite its input."""
        return replace(self, _features={}, _lender=self)

    def _computed(self, side: Side) -> Any:
        if self._lender is not None:
            return copy.deepcopy(self._lender.X(side))
        if self.prefix is None:
            whole = side == "train" and self.rows("train") is self.split.train
            return self.X("fit") if whole else self.raw(side)
        X = self.raw(side)
        # Step by step, because a pipeline that ends in a stateless step looks unfitted.
        for step in steps_of(self.prefix):
            X = step.transform(X)
        return X
