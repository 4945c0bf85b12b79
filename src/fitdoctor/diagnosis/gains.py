"""From paired errors on the folds to the gain that a change would bring on all the rows.

A gain is reckoned as the log of a ratio of errors, so none can exceed the error itself.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log

import numpy as np

from fitdoctor.arrays import Floats
from fitdoctor.diagnosis.evidence import Among, Attempt, Evidence
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.folds import Measured, typical
from fitdoctor.stats.jackknife import luck, normal_draws, selection_bias

# The jackknife sees the luck of the validation rows. Folds share their training rows, whose luck
# it does not see (Nadeau and Bengio 2003); and the user will train on more rows than a fold has.
SHARED_ROWS = 1.2  # times the jackknife's spread
EXTRAPOLATION = 0.3  # of the gain per factor of e in the rows, and of the given model's own fall
CONTENDER = 0.15  # of the error, behind a pick


@dataclass(frozen=True)
class Gain:
    """The log of the error before over the error after, and joint draws of it."""

    value: float
    draws: Floats
    level: Floats | float = 1.0  # the error before, over its estimate, in the same draws

    @property
    def share(self) -> float:
        """Of the error before."""
        return float(-np.expm1(-self.value))

    @property
    def shares(self) -> Floats:
        return np.asarray(-np.expm1(-self.draws.clip(min=-50)))

    @property
    def chance(self) -> float:
        """That it is a gain at all."""
        return float(np.mean(self.draws > 0))

    def of(self, error: float) -> Estimate:
        return Estimate.of_draws(self.share, (self.shares * self.level).clip(max=1)).times(error)


@dataclass(frozen=True)
class Gains:
    evidence: Evidence

    @cached_property
    def floor(self) -> float:
        """Errors are taken above it: just under the least possible, or else well under the best."""
        evidence = self.evidence
        errors = [evidence.given, *(one.error for one in (*evidence.singles, *evidence.chains))]
        values = np.array([error.value for error in (*errors, evidence.baseline or evidence.given)])
        span = float(np.nanmax(values[[0, -1]]) - np.nanmin(values))
        lowest = evidence.curve.scale.lowest
        if not lowest <= np.nanmin(values) or lowest == -np.inf:
            return float(np.nanmin(values)) - (span or 1.0)
        return lowest - 1e-5 * (
            float(np.nanmin(values[[-1]]) - lowest) or 1.0
        )  # a perfect fit's rounding

    @cached_property
    def memorised(self) -> float:
        """The share of its error that the given model is spared on its own training rows."""
        curve = self.evidence.curve
        train, validation = (
            typical(errors[-1]) - self.floor
            for errors in (curve.train_errors, curve.validation_errors)
        )
        return float(np.clip(1 - train / validation, 0, 1))

    def log_error(self, error: Measured) -> Floats:
        return np.log(np.maximum(error.jackknife - self.floor, 1e-300))

    def lead(self, before: Measured, after: Measured) -> Floats:
        """On the folds that both ran. Exploded folds of the first are capped, which understates."""
        both = before.known & after.known
        before, after = before.on(both), after.on(both)
        return self.log_error(before.tamed(least=after.folds)) - self.log_error(after)

    def fall(self, start: float, end: float) -> float:
        """Of the given model's log error between these numbers of rows, by its curve alone."""
        if (forecast := self.evidence.curve.forecast) is None:
            return 0.0
        before, after = np.log((forecast.band([start, end])[0] - self.floor).clip(min=1e-300))
        return float(before - after)

    def between(self, before: Measured, after: Measured, size: int, flattery: float = 0.0) -> Gain:
        lead, distance = self.lead(before, after), log(max(self.evidence.rows / size, 1))
        value, lucks = float(lead[0]) - flattery, SHARED_ROWS * luck(lead)
        doubt = EXTRAPOLATION * (distance * abs(value) + abs(self.fall(size, self.evidence.rows)))
        level = SHARED_ROWS * luck(self.log_error(before.tamed()))
        return Gain(value, value + lucks + doubt * normal_draws(0), np.exp(level))

    def of(self, attempt: Attempt, more: float = 0.0) -> Gain:
        """Over the given model, less what its picks have flattered it."""
        given = self.evidence.by_size[attempt.size]
        return self.between(given, attempt.error, attempt.size, max(self.flattery(attempt), more))

    def on_top(self, attempt: Attempt) -> Gain:
        """Over the step before it."""
        if (before := attempt.before) is None:
            return self.of(attempt)
        flattery = self.flattery(attempt) - self.flattery(before)
        return self.between(before.error, attempt.error, attempt.size, flattery)

    def flattery(self, attempt: Attempt) -> float:
        own = sum(pick.share * self.luck_of(pick) for pick in attempt.picks)
        # A blend's own picks include those of the chain in it, at that chain's weight.
        return own + (
            self.flattery(attempt.before) if attempt.before and attempt.models == 1 else 0.0
        )

    def luck_of(self, pick: Among) -> float:
        """Those that left the race early competed on its first folds only."""
        errors = [error for error in pick.errors if error.known.any()]
        counts = [int(error.known.sum()) for error in errors]
        found = [0.0]
        for count in set(counts):
            folds = errors[counts.index(count)].known
            logs = [self.log_error(error.on(folds)) for error in errors if error.known[folds].all()]
            best = min(logs, key=lambda one: one[0])
            # One whose fits explode was never in the running, however wide its interval.
            near = [best - one for one in logs if one[0] - best[0] < CONTENDER]
            found.append(selection_bias(near) * count / max(counts))
        return max(found)
