"""Grow one model through a fold's subsets with partial_fit. It is not a refit's model."""

from collections.abc import Iterator
from typing import Any

from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Subset
from fitdoctor.engine.sweeps.plain import Plain, answers_of
from fitdoctor.models.given.structure import copy_of
from fitdoctor.problem.splits import Split


class Incremental(Plain):
    name = "incremental"
    scope = "fold"

    def prepare(self, subsets: list[Subset]) -> None:
        self.grown: Any = copy_of(self.model)
        self.seen: set[int] = set()

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        problem, train = subset.problem, subset.split.train
        fresh = train[[row not in self.seen for row in train.tolist()]]
        self.seen.update(fresh.tolist())
        step = Subset(problem, Split(fresh, subset.split.validation))
        params = step.params(problem.fit_params, "fit")
        if problem.task == "classification":
            params["classes"] = problem.classes
        if problem.weights is not None:
            params["sample_weight"] = step.weights("fit")
        y = [] if problem.y is None else [step.y("fit")]
        self.grown.partial_fit(step.X("fit"), *y, **params)
        yield answers_of(self.grown, subset, wanted[0])
