"""From paired errors on the folds to the gain that a change would bring on all the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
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


def constant_trials(bench: Bench, size: int, seed: int) -> list[Trial]:
    """Models that ignore X. Which is the hardest to beat depends on the metric."""
    problem = bench.problem
    if problem.task == "regression":
        models = [DummyRegressor(strategy=strategy) for strategy in ("mean", "median")]
    else:
        models = [DummyClassifier(), DummyClassifier(strategy="stratified", random_state=seed)]
        labels = problem.classes if len(problem.classes) == 2 else ()
        models += [DummyClassifier(strategy="constant", constant=np.array([c])) for c in labels]
    return [Trial("a constant", model, size, essential=True) for model in models]


@dataclass
class Gains:
    """Everything is measured against the given model at the same training size."""

    growth: Growth
    constant: Trial | None
    rows: int  # that the user would train on

    @property
    def bench(self) -> Bench:
        return self.growth.bench

    def given(self, size: int) -> Measured:
        """With exploded folds capped: they would drown every gain, and capping only understates."""
        error = self.bench.error(self.growth.at_most(size) or self.growth.trials[0])
        if self.constant is None or not error.known.any() or not np.nanmin(error.folds) > 0:
            return error
        baseline = self.bench.error(self.constant).folds
        return error.capped(np.fmax(WILD * np.nanmin(error.folds), 1.5 * baseline))

    def forecast_share(self, growth: Growth, rows: float, start: float) -> Estimate:
        """Without a forecast, anything up to the square-root law is possible."""
        return growth.share(rows, start) or Estimate(0.0, -0.05, 1 - (start / rows) ** 0.5)

    @cached_property
    def error(self) -> Estimate:
        """Of the given model, trained on all the rows."""
        size, scale = self.growth.top.size, self.growth.curve.scale
        later = self.forecast_share(self.growth, self.rows, size).times(abs(self.given(size).value))
        margins = np.array([later.high - later.value, later.value - later.low])
        margins = np.hypot(margins, TRAINING_SETS * Z90 * self.given(size).fold_spread / 2)
        return self.given(size).estimate(margins, -later.value).clip(scale.lowest, scale.highest)

    def shrinkage(self, size: int) -> float:
        """A gain keeps its share of the error as the rows grow."""
        measured = self.given(size).value
        return self.error.value / measured if min(measured, self.error.value) > 0 else 1.0

    def of(self, trial: Trial, among: Sequence[Trial] = ()) -> Estimate:
        given, bench = self.given(trial.size), self.bench
        gain = given - bench.error(trial)
        flattery = selection_bias([given - bench.error(other) for other in among])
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
        return self.bounded(estimate.times(self.shrinkage(trial.size)))

    def bounded(self, gain: Estimate) -> Estimate:
        """Nothing can gain more than the whole error."""
        return gain.clip(-np.inf, self.error.high - self.growth.curve.scale.lowest)

    @cached_property
    def baseline(self) -> float:
        return np.nan if self.constant is None else self.bench.error(self.constant).value

    @cached_property
    def yardstick(self) -> float:
        """The error that gains are shares of; for a perfect fit, enough to dwarf rounding."""
        return float(np.fmax(abs(self.error.value), 1e-5 * abs(self.baseline)))
