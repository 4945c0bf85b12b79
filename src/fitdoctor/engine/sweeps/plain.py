"""Refit each cell: the sweep for any estimator."""

from collections.abc import Iterator, Sequence
from typing import Any, ClassVar

import numpy as np
from sklearn.pipeline import Pipeline

from fitdoctor.engine.grid import declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import Scope, Steps, Sweep, methods_of
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import with_setting
from fitdoctor.problem.data import Problem


class Plain(Sweep):
    name = "plain"
    scope: ClassVar[Scope] = "cell"
    is_shared = False

    def __init__(self, model: Any, settings: Sequence[Setting], step_name: str = "model") -> None:
        self.model, self.settings, self.step_name = model, settings, step_name

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> "Plain":
        name, model = steps[-1]
        if len(steps) > 1 or any(name in setting for setting in settings):
            return cls(Pipeline(steps), settings, "")
        own = [{key.partition("__")[2]: value for key, value in s.items()} for s in settings]
        return cls(model, own, name)

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        for setting in wanted:
            own = subset if subset.prefix is None else subset.borrowed()
            model, fit = with_setting(self.model, self.settings[setting]), own.fit()
            fit.run(model, own.X("fit"), own.y("fit"))
            if own.rows("train") is not own.rows("fit"):  # only a sample of it will be scored
                own.release()
            answers = answers_of(model, own, setting)
            start = f"{self.step_name}__" if subset.prefix and self.step_name else ""
            answers.learned = {start + name: value for name, value in fit.learned.items()}
            if subset.prefix is not None:
                rest = [(self.step_name, model)] if self.step_name else model.steps
                answers.model = Pipeline([*subset.prefix.steps, *rest])
            yield answers


def fit_or_decline(model: Any, subset: Subset, X: Any = None) -> Any:
    with declining():
        return subset.fit().run(model, subset.X("fit") if X is None else X, subset.y("fit"))


def answers_of(model: Any, subset: Subset, setting: int) -> Answers:
    def respond(method: str, side: Side) -> Any:
        return np.asarray(getattr(model, method)(subset.X(side)))[None]

    classes = None
    if subset.problem.task == "classification":
        classes = model.classes_ if hasattr(model, "classes_") else subset.classes
    return Answers([setting], methods_of(model), respond, classes, model=model)
