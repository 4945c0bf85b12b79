"""A diagnosis's training and test rows, on which a script can fit and score any model."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitdoctor.arrays import Index
from fitdoctor.diagnosis.final_test import first_rows, sound_rows
from fitdoctor.engine.subset import Subset
from fitdoctor.models.catalogue import AUTO, Request
from fitdoctor.models.given.structure import copy_of, seeded
from fitdoctor.models.given.traits import takes_kernel
from fitdoctor.problem.data import class_codes
from fitdoctor.problem.holdout import LEAST_ROWS, Holdout, append_test_table
from fitdoctor.problem.metric import PREDICT, PROBA
from fitdoctor.problem.splits import Split
from fitdoctor.study import Study, open_study


@dataclass(frozen=True, eq=False)
class HeldOut:
    train: Index  # places in X
    test: Index
    study: Study = field(repr=False)

    def fit(self, estimator: Any) -> Any:
        """A copy of the estimator, fitted on the training rows with their weights and groups."""
        model, rows = seeded(copy_of(estimator), self.study.model_seed), self._subset(estimator)
        return rows.fit().run(model, rows.X("fit"), rows.y("fit"))

    def score(self, fitted: Any) -> float:
        """The metric on the test rows, as people quote it: RMSE, or AUC and not 1 - AUC."""
        metric, rows = self.study.metrics[0], self._subset(fitted)
        problem, X, weights = rows.problem, rows.X("validation"), rows.weights("validation")
        if metric.formula is None:
            params = rows.params(problem.score_params, "validation")
            if weights is not None and metric.takes_weights:
                params["sample_weight"] = weights
            score = metric.scorer(fitted, X, rows.y("validation"), **params)
        else:
            method = next(way for way in metric.responses if hasattr(fitted, way))
            said = np.asarray(getattr(fitted, method)(X))
            if method == PROBA:  # the test rows may have a further class
                said = said @ (np.asarray(fitted.classes_)[:, None] == problem.classes)
            elif method == PREDICT:
                said = class_codes(problem.classes, said) if problem.classifies else said
            said = said if method == PROBA else said.ravel()
            score = metric.apply(problem.truth[self.test], method, said, weights)
        return float(metric.scale_for(np.array([score])).quoted(score))

    def _subset(self, estimator: Any) -> Subset:
        problem = self.study.problem.only(np.r_[self.study.problem.rows, self.test])
        return Subset(problem, Split(self.train, self.test), pairwise=takes_kernel(estimator))


def hold_out(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    scoring: Any = None,
    cv: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    params: dict[str, Any] | None = None,
    keep: Collection[Hashable] = (),
    test_size: float = 0.2,
    test: Any = None,
    train_size: int | None = None,
    random_state: Any = 0,
) -> HeldOut:
    """The rows on which `diagnose`, given the same arguments, trains and tests its last model.

    `train_size` limits the training rows, as a diagnosis does when time or memory is short.

    >>> from fitdoctor import datasets
    >>> split = hold_out("linear", *datasets.HOUSES.sample(100))
    >>> len(split.train), len(split.test)
    (80, 20)
    """
    if (request := Request.of(estimator)) and request.model == AUTO:
        estimator = replace(request, model="linear")  # the rows do not depend on the winner
    per_row = {"groups": groups, "time": time, "sample_weight": sample_weight}
    if is_table(test):
        X, y, test, per_row = append_test_table(X, y, test, **per_row)
    with open_study(
        estimator, X, y, care="clean", least_rows=LEAST_ROWS, test=Holdout(test_size, test),
        scoring=scoring, cv=cv, params=params, keep=keep, random_state=random_state, n_jobs=1,
        **per_row,
    ) as study:  # fmt: skip
        return HeldOut(first_rows(study, train_size), sound_rows(study)[0], study)


def is_table(test: Any) -> bool:
    """Whether `test` is rows of its own, and not places in X."""
    return isinstance(test, tuple) and len(test) in (2, 3) and not np.isscalar(test[0])
