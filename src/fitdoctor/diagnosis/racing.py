"""The remedy of another model: a race of strong families, and averages of the best."""

from itertools import combinations
from typing import Any

from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.rebalancing import balance_matters
from fitdoctor.diagnosis.search import Order, Patient, Proposal, Search, is_hopeless
from fitdoctor.models.average import AverageClassifier, AverageRegressor
from fitdoctor.models.derived import DerivedFeatures
from fitdoctor.models.preparation import cut_preparation
from fitdoctor.models.rivals import GAUSSIAN, balanced, rivals
from fitdoctor.models.settings import seeded
from fitdoctor.problem.estimate import Z90

MOST_FAMILIES = 3
FAR_BEHIND = 1.15  # times the leader's error; such a model spoils an average


class Race(Search):
    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        problem = self.bench.problem
        self.preparation = patient.preparation.compact(len(problem.classes))
        found = rivals(self.preparation, len(problem.classes), len(problem.rows))
        if balance_matters(self.bench):
            found += list(filter(None, map(balanced, found)))
        self.trials = []
        for rival in found:
            base = seeded(rival.estimator, patient.seed)
            self.trials += [
                Trial(rival.words, base, given.size, s, keep=True) for s in rival.settings
            ]

    def orders(self, round_: int) -> list[Order]:
        bench = self.bench
        if round_ == 0:
            return [(self.trials, bench.first_folds)]
        if round_ > 1 or not (leaders := self._leaders()):
            return []
        limit = FAR_BEHIND * bench.error(leaders[0]).value
        hopeful = [
            trial.label
            for trial in leaders[:MOST_FAMILIES]
            if bench.error(trial).value <= limit or not is_hopeless(bench, trial, leaders[0])
        ]
        return [([trial for trial in self.trials if trial.label in hopeful], bench.every_fold)]

    def _leaders(self) -> list[Trial]:
        """Each family's best setting, the best family first."""
        ranked = self.bench.ranked(self.trials)
        return [
            t for at, t in enumerate(ranked) if all(t.label != other.label for other in ranked[:at])
        ]

    def proposals(self) -> list[Proposal]:
        bench, leaders = self.bench, self._leaders()[:MOST_FAMILIES]
        if not leaders:
            return []
        averages = {}
        for count in range(2, len(leaders) + 1):
            for members in combinations(leaders, count):
                averages[self._average(members)] = members
        best = next(iter(bench.ranked(averages)), leaders[0])
        # An average usually holds up better on new rows, so one model must clearly beat it.
        lead = bench.error(best) - bench.error(leaders[0])
        if lead.value > 0.5 * lead.margins[0] / Z90:
            best = leaders[0]
        names = [member.label for member in averages.get(best, [best])]
        words = f"Switch to {best.label}"
        if _family(best.estimator) == _family(self.patient.model):
            words += ", with other settings"
        if len(names) > 1:
            words = f"Average {', '.join(names[:-1])} and {names[-1]}"
        if GAUSSIAN in names and self._has_contrasts():
            words += ", with derived columns"
        return [Proposal("other_model", best, words, [*leaders, *bench.ranked(averages)])]

    def _has_contrasts(self) -> bool:
        """The Gaussian process comes with them, and much of its gain may be theirs."""
        if self.patient.preparation.is_sparse:
            return False
        X, y, names = self.patient.sample
        return bool(DerivedFeatures().fit(X, y).describe(names))

    def _average(self, members: tuple[Trial, ...]) -> Trial:
        classify = self.bench.problem.task == "classification"
        kind = AverageClassifier if classify else AverageRegressor
        inner = [self.preparation.after(member.estimator) for member in members]
        model = self.preparation.before(kind(inner))
        average = Trial("an average", model, self.given.size, keep=True)
        self.bench.run_average(average, members)
        return average


def _family(estimator: Any) -> list[type]:
    return [type(step) for step in cut_preparation(estimator)[1]]
