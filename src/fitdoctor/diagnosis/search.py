"""What every search for a remedy has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.result import Kind
from fitdoctor.models.code import NotWritable, code_for
from fitdoctor.models.preparation import Preparation
from fitdoctor.problem.estimate import Z90

Order = tuple[Sequence[Trial], Sequence[int]]  # trials, and the folds to run them on

HOPELESS = 0.02  # of the error, behind the leader for certain


@dataclass(frozen=True)
class Patient:
    """The given model, and what a search may need to know about it."""

    bench: Bench
    model: Any
    preparation: Preparation
    seed: int
    is_ours: bool  # from the catalogue, so the user has no `model` for code to cite

    def code(self, estimator: Any) -> str:
        try:
            return code_for(estimator, None if self.is_ours else self.model)
        except NotWritable:
            return "improved = remedy.estimator  # it holds objects that code cannot rebuild"


@dataclass(frozen=True)
class Proposal:
    """The best change of its kind that a search found."""

    kind: Kind
    trial: Trial
    words: str
    code: str
    among: Sequence[Trial] = ()  # it was picked from these, which flatters it
    takes_same_X: bool = True


class Search(ABC):
    """Asks for trials round by round, so that all searches share the workers."""

    def __init__(self, patient: Patient, given: Trial) -> None:
        self.patient, self.bench, self.given = patient, patient.bench, given
        self.folds = self.bench.curve_folds(patient.model)

    @abstractmethod
    def orders(self, round_: int) -> list[Order]:
        """What to run next, in view of what has run."""

    @abstractmethod
    def proposals(self) -> list[Proposal]: ...

    def screened(self, trials: Sequence[Trial], round_: int, most: int = 2) -> list[Order]:
        """All on two folds, then only the few that could still be the best."""
        if round_ == 0:
            return [(trials, self.bench.first_folds)]
        if round_ > 1:
            return []
        ranked = self.bench.ranked(trials)
        hopeful = [
            trial for trial in ranked[:most] if not is_hopeless(self.bench, trial, self.given)
        ]
        return [(hopeful, self.folds)]


def is_hopeless(bench: Bench, trial: Trial, leader: Trial) -> bool:
    lead = bench.error(trial) - bench.error(leader)
    return bool(lead.estimate().low > HOPELESS * abs(bench.error(leader).value))


def is_within_noise(bench: Bench, trial: Trial, best: Trial) -> bool:
    """Within one standard error, and too near for the difference to matter."""
    behind = bench.error(trial) - bench.error(best)
    return bool(
        behind.value <= min(behind.margins[0] / Z90, HOPELESS * abs(bench.error(best).value))
    )
