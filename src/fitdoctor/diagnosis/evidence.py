"""All that a diagnosis measured. Inference reads nothing else, and fits nothing."""

from dataclasses import dataclass
from typing import Any, Literal

from fitdoctor.arrays import Floats
from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.decomposition.parts import Decomposition
from fitdoctor.remedies.change import Kind
from fitdoctor.stats.folds import Measured


@dataclass(frozen=True)
class Among:
    """The errors from which one was picked, and how much of the final model hangs on that pick."""

    errors: tuple[Measured, ...]
    share: float = 1.0


@dataclass(frozen=True, eq=False)
class Attempt:
    """A changed model that was tried. In a chain, its error is that with all steps so far."""

    kind: Kind
    words: str
    error: Measured
    size: int  # its training rows
    before: "Attempt | None" = None  # the step that it builds on
    picks: tuple[Among, ...] = ()  # made in this step
    is_complete: bool = True  # it ran on every fold and on the most rows
    is_own: bool = True  # it keeps the user's model, in code that needs nothing of fitdoctor's
    models: int = 1  # that it fits
    seconds: tuple[float, float] = (0.0, 0.0)  # to fit on `size` rows; to predict one row
    brief: str = ""
    code: str = ""
    estimator: Any = None  # None if it needs other columns than X's

    @property
    def steps(self) -> list["Attempt"]:
        return [*(self.before.steps if self.before else ()), self]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    rows: int  # that the user would train on
    curve: LearningCurve  # of the given model
    by_size: dict[int, Measured]  # the same, for paired comparisons
    baseline: Measured | None = None  # of the best naive guess
    singles: tuple[Attempt, ...] = ()  # the best change of each kind, each alone
    chains: tuple[Attempt, ...] = ()  # further ones that could be the treatment
    leads: tuple[Floats, ...] = ()  # of models over a constant, as jackknives of shares
    ceiling: Measured | None = None  # of the best blend, if strong models ran soundly
    ceiling_halved: Measured | None = None  # with half the training rows, or fewer:
    halved_size: int = 0
    parts: Decomposition | None = None
    knob_curve: ValidationCurve | None = None
    knob_unit: str = ""
    family: str = "other"
    power: float | None = None  # the error is a multiple of a mean squared error to this power
    unit: Literal["rows", "groups", "history"] = "rows"  # what more data means
    units: int = 0  # how many of them were worked on
    fit_seconds: float = 0.0  # of the given model, at its largest size
    cut_short: bool = False
    is_flat: bool = False  # the curve was left off since it had stopped falling

    @property
    def size(self) -> int:
        return max(self.by_size)

    @property
    def given(self) -> Measured:
        return self.by_size[self.size]
