"""What every search for a remedy has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.result import Kind
from fitdoctor.models.code import NotWritable, code_for, code_for_setting
from fitdoctor.models.preparation import Preparation
from fitdoctor.models.settings import weight_parameter
from fitdoctor.phrases import one_line
from fitdoctor.problem.arrays import take, thin
from fitdoctor.problem.estimate import Z90

Order = tuple[Sequence[Trial], Sequence[int]]  # trials, and the folds to run them on

HOPELESS = 0.02  # of the error, behind the leader for certain
SAMPLE_ROWS = 5000


@dataclass(frozen=True)
class Patient:
    """The given model, and what a search may need to know about it."""

    bench: Bench
    model: Any
    preparation: Preparation
    seed: int
    is_ours: bool  # from the catalogue, so the user has no `model` for code to cite

    @cached_property
    def sample(self) -> tuple[Any, Any, list[str]]:
        """Some prepared rows, their targets and their columns' names."""
        problem = self.bench.problem
        rows = thin(problem.rows, SAMPLE_ROWS)
        y = take(problem.y, rows)
        X, names = self.preparation.sample(take(problem.X, rows), y)
        return X, y, names

    def code_of(self, trial: Trial) -> str:
        code, weighted = self._definition(trial), self.bench.problem.weights is not None
        if weighted and (name := weight_parameter(trial.estimator)):
            code += f"\n# Its gain needs the weights: improved.fit(X, y, {one_line(name)}=weights)"
        return code

    def _definition(self, trial: Trial) -> str:
        try:
            if not self.is_ours and trial.base is self.model:
                return code_for_setting(dict(trial.setting))
            return code_for(trial.estimator, None if self.is_ours else self.model)
        except NotWritable:
            return "improved = remedy.estimator  # it holds objects that code cannot rebuild"


@dataclass(frozen=True)
class Proposal:
    """The best change of its kind that a search found."""

    kind: Kind
    trial: Trial
    words: str
    among: Sequence[Trial] = ()  # it was picked from these, which flatters it
    takes_same_X: bool = True
    brief: str = ""  # a name for it, where its kind would mislead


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
