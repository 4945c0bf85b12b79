"""Forests and boosting over their size: each smaller model is a prefix of the largest."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any, Self

from fitdoctor.engine.grid import declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import Steps, Sweep, is_count, methods_of
from fitdoctor.engine.sweeps.plain import fit_or_decline
from fitdoctor.models.given.libraries.base import Prefixes, Setting
from fitdoctor.models.given.structure import with_setting
from fitdoctor.models.given.traits import prefixes_of
from fitdoctor.problem.data import Problem
from fitdoctor.problem.formulas import Array


class Ensembles(Sweep):
    name = "ensemble prefixes"

    def __init__(self, model: Any, parameter: str, sizes: list[Any], prefixes: Prefixes) -> None:
        self.model, self.parameter, self.sizes, self.prefixes = model, parameter, sizes, prefixes

    @classmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        name, model = steps[0]
        if len(settings) < 2 or len(steps) > 1 or (known := prefixes_of(model)) is None:
            return None
        sizes = [one.get(f"{name}__{known[0]}") if len(one) == 1 else None for one in settings]
        return cls(model, known[0], sizes, known[1]) if all(map(is_count, sizes)) else None

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        sizes = [self.sizes[setting] for setting in wanted]
        model = fit_or_decline(with_setting(self.model, {self.parameter: max(sizes)}), subset)

        @cache
        def respond(method: str, side: Side) -> Array:
            with declining():
                return self.prefixes(model, method, subset.X(side), sizes)  # type: ignore[no-any-return]

        classes = model.classes_ if subset.problem.classifies else None
        yield Answers(wanted, methods_of(model), respond, classes)
