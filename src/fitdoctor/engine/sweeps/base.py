"""What a sweep is."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from math import inf
from numbers import Integral, Real
from typing import Any, ClassVar, Literal, Self

from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Subset
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import default_parameters
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import DECISION, PREDICT, PROBA

Scope = Literal["cell", "subset", "fold", "grid"]
Steps = list[tuple[str, Any]]


class Sweep(ABC):
    """Computes several cells at once, and answers only with a refit's numbers.

    Cells that it does not answer, and all that remain if it raises `Declined`, are refitted.
    """

    name: ClassVar[str]
    # The most that one task holds: a cell, a subset, a fold's subsets, or the whole grid.
    scope: ClassVar[Scope] = "subset"
    is_shared: ClassVar[bool] = True
    is_nearly_free: ClassVar[bool] = False  # a further setting costs no further fit
    model: Any  # the estimator whose settings vary

    @classmethod
    @abstractmethod
    def claim(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> Self | None:
        """A sweep for these settings of these steps, if it knows them.

        Settings name their parameters "step__parameter", also where there is only one step.
        """

    def prepare(self, subsets: list[Subset]) -> None:  # noqa: B027
        """Do the work that the subsets of one task share."""

    @abstractmethod
    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        """Answers for those of the wanted settings that it can vouch for."""


def methods_of(model: Any) -> tuple[str, ...]:
    return tuple(method for method in (PREDICT, PROBA, DECISION) if hasattr(model, method))


def varies_only(settings: Sequence[Setting], *names: str) -> bool:
    return all(name in names for setting in settings for name in setting)


def values_of(settings: Sequence[Setting], step: tuple[str, Any], name: str) -> list[Any]:
    """A parameter's value in each setting."""
    return [setting.get(f"{step[0]}__{name}", getattr(step[1], name)) for setting in settings]


def is_ordinary(model: Any, apart_from: Collection[str] = ()) -> bool:
    """Whether every other parameter has its default."""
    return all(
        name in apart_from
        or (type(value := getattr(model, name)) is type(default) and value == default)
        for name, default in default_parameters(type(model))
    )


def is_count(value: Any, least: int = 1) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= least


def is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < inf
