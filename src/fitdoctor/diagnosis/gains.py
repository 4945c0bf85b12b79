"""From paired errors on the folds to the gain that a change would bring on all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import log

import numpy as np
from sklearn.dummy import DummyClassifier, DummyRegressor

from fitdoctor.curves.curve import WILD
from fitdoctor.curves.measured import Measured, selection_bias
from fitdoctor.diagnosis.bench import Bench, Trial
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.problem.estimate import Z90, Estimate

# The parts of a gain's margin that the choice of validation rows does not explain.
TRAINING_SETS = 0.9  # times the folds' disagreement
CATCHING_UP = 0.5  # times what the given model gains between fold size and full size
DRIFT = 0.3  # times the gain, for each factor of e between those sizes

CONTENDER = 0.15  # of the error, behind the pick
QUICK_PACE = 0.3  # a sound model's error seldom falls faster than rows to the minus this


def constant_trials(bench: Bench, size: int, seed: int) -> list[Trial]:
    """Models that ignore X. Which is the hardest to beat depends on the metric."""
    problem = bench.problem
    if problem.task == "regression":
        models = [DummyRegressor(strategy=strategy) for strategy in ("mean", "median")]
    else:
        models = [DummyClassifier()]
        if bench.scale.name.endswith(("macro", "weighted")):  # elsewhere it wins only by luck
            models.append(DummyClassifier(strategy="stratified", random_state=seed))
        labels = problem.classes if len(problem.classes) == 2 else ()
        models += [DummyClassifier(strategy="constant", constant=np.array([c])) for c in labels]
    return [Trial("a constant", model, size, essential=True) for model in models]


@dataclass
class Gains:
    """Everything is measured against the given model at the same training size."""

    growth: Growth
    constant: Trial | None
    rows: int  # that the user would train on
    least_error: float  # of any model that was tried

    @property
    def bench(self) -> Bench:
        return self.growth.bench

    def given(self, size: int, against: Measured | None = None) -> Measured:
        """With exploded folds capped: they would drown every gain, and capping only understates.

        No fold is capped below the error `against`, which would turn a tie into a loss.
        """
        error = self.bench.error(self.growth.at_most(size) or self.growth.trials[0])
        if self.constant is None or not error.known.any() or not np.nanmin(error.folds) > 0:
            return error
        caps = np.fmax(WILD * np.nanmin(error.folds), 1.5 * self.bench.error(self.constant).folds)
        level = Measured(caps, caps[:, None])
        return error.pick(np.minimum, level if against is None else level.pick(np.fmax, against))

    def forecast_share(self, growth: Growth, rows: float, start: float) -> Estimate:
        """Without a forecast, anything up to the square-root law is possible."""
        return growth.share(rows, start) or Estimate(0.0, -0.05, 1 - (start / rows) ** 0.5)

    @cached_property
    def error(self) -> Estimate:
        """Of the given model, trained on all the rows."""
        size, scale = self.growth.top.size, self.growth.curve.scale
        later = self.forecast_share(self.growth, self.rows, size).times(abs(self.given(size).value))
        # A plunging curve cannot fall through what the best model could reach.
        measured, nearer = self.given(size).value, size / self.rows
        floor = min(self.least_error, measured) * nearer**0.5
        if measured > 0:
            later = later.clip(-np.inf, (measured - floor) * (1 - nearer**2))
        margins = np.array([later.high - later.value, later.value - later.low])
        margins = np.hypot(margins, TRAINING_SETS * Z90 * self.given(size).fold_spread / 2)
        return self.given(size).estimate(margins, -later.value).clip(scale.lowest, scale.highest)

    def _shrinkage(self, size: int, gain: float) -> float:
        """A gain keeps its share of the error, unless that takes a pace that no model keeps."""
        measured, error = self.given(size).value, self.error.value
        if min(measured, error) <= 0:
            return 1.0
        shrinkage = error / measured
        most = error - (measured - gain) * (size / self.rows) ** QUICK_PACE
        return min(shrinkage, max(most / gain, shrinkage / 4)) if gain > 0 else shrinkage

    def of(self, trial: Trial, among: Sequence[Trial] = ()) -> Estimate:
        given, bench = self.given(trial.size), self.bench

        def lead(error: Measured) -> Measured:
            return self.given(trial.size, error) - error

        gain = lead(bench.error(trial))
        # A setting whose fits explode was never in the running, however wide its interval.
        limit = (own := bench.error(trial).value) + CONTENDER * abs(own)
        errors = [error for error in map(bench.error, among) if error.value <= limit]
        flattery = selection_bias([lead(error) for error in errors])
        catching_up = abs(given.value - self.error.value)
        distance = log(max(self.rows / trial.size, 1))
        # Two models that hardly differ cannot drift far apart.
        differ = abs(gain.value) + gain.margins.mean()
        parts = [
            TRAINING_SETS * Z90 * gain.fold_spread,
            CATCHING_UP * min(catching_up, 2 * differ),
            DRIFT * distance * abs(gain.value),
        ]
        estimate = gain.estimate(float(np.linalg.norm(parts)), -flattery)
        estimate = replace(estimate, high=max(estimate.high, gain.value))  # it may have had no luck
        return self.bounded(estimate.times(self._shrinkage(trial.size, gain.value)))

    def of_history(self, recent: Trial) -> Estimate:
        """Of training on a shorter history, which was picked among the curve's sizes."""
        top = self.given(self.growth.top.size)
        gain = top - self.given(recent.size)
        flattery = selection_bias([top - self.given(trial.size) for trial in self.growth.trials])
        return self.bounded(gain.estimate(Z90 * gain.fold_spread, -flattery))

    def bounded(self, gain: Estimate) -> Estimate:
        """Nothing can gain more than the whole error."""
        return gain.clip(-np.inf, self.error.high - self.growth.curve.scale.lowest)

    @cached_property
    def baseline(self) -> float:
        return np.nan if self.constant is None else self.bench.error(self.constant).value

    @property
    def yardstick(self) -> float:
        """The error that gains are shares of."""
        negligible = float(np.nan_to_num(1e-5 * abs(self.baseline)))  # a perfect fit's rounding
        return max(abs(self.error.value), negligible)
