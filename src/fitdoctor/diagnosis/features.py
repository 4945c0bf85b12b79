"""Remedies that change the columns that the model sees: derived ones, scaled ones, or fewer."""

import numpy as np
from sklearn.feature_selection import SelectKBest
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fitdoctor.curves.parameter import Parameter
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.search import Order, Patient, Proposal, Search, is_within_noise
from fitdoctor.diagnosis.tuning import curve_over
from fitdoctor.models.derived import Derivation, DerivedFeatures
from fitdoctor.models.knobs import is_linear_fit
from fitdoctor.models.polynomial import PolynomialRegressor
from fitdoctor.models.preparation import cut_preparation, needs_one_scale
from fitdoctor.models.scaling import as_matrix, is_measured
from fitdoctor.models.settings import is_slow
from fitdoctor.models.strength import strength_for
from fitdoctor.phrases import listing

MOST_NAMED = 3
FEW_COLUMNS = (4, 12, 40)  # in a wide table, even a tenth is many
SCALED = "scaled columns"
UNEQUAL = 10  # the widest column's spread over the narrowest's


class _Columns(Search):
    """The given model with a step put in between its preparation and its modelling."""

    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        self.classify = self.bench.problem.task == "classification"
        self.modelling = cut_preparation(patient.model)[1]
        self.is_possible = bool(self.modelling) and not patient.preparation.is_sparse
        self.trials: list[Trial] = []
        if self.is_possible:
            self.X, self.y, self.names = patient.sample

    def orders(self, round_: int) -> list[Order]:
        return self.screened(self.trials, round_)


class Deriving(_Columns):
    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        self.added: dict[Trial, list[str]] = {}
        for kinds in self._worth_trying() if self.is_possible else ():
            derived = DerivedFeatures(kinds, self.classify)
            added = derived.fit(self.X, self.y).describe(self.names)
            if added and added not in self.added.values():
                model = patient.preparation.before(derived, *self.modelling)
                self.added[Trial(f"adding {' and '.join(kinds)}", model, given.size)] = added
        self.trials = list(self.added)

    def _worth_trying(self) -> list[tuple[Derivation, ...]]:
        powers = [
            s for s in self.modelling if isinstance(s, PolynomialFeatures | PolynomialRegressor)
        ]
        if any(step.degree != 1 for step in powers):
            return []  # it has the products already, and more columns would multiply them
        if is_linear_fit(self.patient.model):
            each: list[Derivation] = ["contrasts", "splines", "interactions"]
            # A linear fit must leave something over, for the curvature to be read from it.
            one: list[Derivation] = ["spline"] if 2 * self.X.shape[1] < self.given.size else []
            return [*((kind,) for kind in each + one), tuple(each)]
        return [("contrasts",), ("interactions",)]

    def proposals(self) -> list[Proposal]:
        ranked = self.bench.ranked(self.trials)
        return [
            Proposal(
                "more_features",
                trial,
                f"Add derived columns: {listing(self.added[trial], MOST_NAMED)}",
                ranked,
            )
            for trial in ranked[:1]
        ]


class Scaling(_Columns):
    """Distances, penalties and gradient steps all take the columns to be on one scale."""

    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        if not self.is_possible or not needs_one_scale(self.modelling):
            return
        spreads = (X := as_matrix(self.X)).std(axis=0)[is_measured(X)]
        if spreads.size and spreads.max() > UNEQUAL * spreads.min():
            model = patient.preparation.before(StandardScaler(), *self.modelling)
            self.trials = [Trial(SCALED, model, given.size)]

    def proposals(self) -> list[Proposal]:
        words = "Standardise the columns, whose scales differ widely"
        ranked = self.bench.ranked(self.trials)
        return [Proposal("other_model", trial, words, brief=SCALED) for trial in ranked]


class Selecting(_Columns):
    """The columns are ranked inside each fold, and each removal is tried as a whole."""

    def __init__(self, patient: Patient, given: Trial) -> None:
        super().__init__(patient, given)
        if not self.is_possible or (width := self.X.shape[1]) < 2:
            return
        self.strength = strength_for(self.classify)
        shares = {max(round(width * share), 1) for share in (0.1, 0.25, 0.5, 0.75)}
        few = {count for count in FEW_COLUMNS if 2 * count < min(shares)}
        self.counts = sorted((few | shares) - {width})
        for count in self.counts:
            model = patient.preparation.before(SelectKBest(self.strength, k=count), *self.modelling)
            self.trials.append(
                Trial(f"keeping {count} columns", model, given.size, train_scores=True)
            )

    def orders(self, round_: int) -> list[Order]:
        if is_slow(self.patient.model):
            return super().orders(round_)
        return [(self.trials, self.folds)]

    def proposals(self) -> list[Proposal]:
        if not (ranked := self.bench.ranked(self.trials)):
            return []
        close = [t for t in ranked if t is ranked[0] or is_within_noise(self.bench, t, ranked[0])]
        trial = min(close, key=self.trials.index)
        count = self.counts[self.trials.index(trial)]
        strongest = np.argsort(-self.strength(self.X, self.y), kind="stable")[:count]
        listed = listing(dict.fromkeys(self.names[at] for at in strongest), MOST_NAMED)
        words = f"Keep the strongest {count:,} of {len(self.names):,} columns: {listed}"
        return [Proposal("fewer_features", trial, words, ranked)]

    def curve(self, floor: float | None) -> ValidationCurve | None:
        """On the folds that every count has run on."""
        if not self.trials:
            return None
        counts = (*self.counts, len(self.names))
        parameter, trials = Parameter("columns", counts, counts), [*self.trials, self.given]
        folds = self.bench.first_folds if is_slow(self.patient.model) else self.folds
        return curve_over(self.bench, parameter, trials, self.given, floor, folds)
