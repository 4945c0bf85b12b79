"""The loss that a model is trained on, or that a metric asks for."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import xlogy

from fitdoctor.arrays import Floats

Family = Literal["squared", "quantile", "tweedie", "log", "relative", "huber"]


@dataclass(frozen=True)
class Objective:
    """A regression loss. `level` is a quantile's, or a Tweedie deviance's power."""

    family: Family = "squared"
    level: float = 0.0

    @property
    def words(self) -> str:
        known = {
            ABSOLUTE: "absolute error",
            POISSON: "Poisson deviance",
            GAMMA: "gamma deviance",
            SQUARED: "squared error",
            LOG: "squared log error",
            RELATIVE: "relative error",
            HUBER: "Huber loss",
        }
        if self.family == "quantile":
            return known.get(self, f"pinball loss at {self.level:g}")
        return known.get(self, f"Tweedie deviance of power {self.level:g}")

    @property
    def needs_positive(self) -> bool:
        """Whether the loss is undefined for predictions that are negative."""
        return self.family in ("tweedie", "log")

    def allows(self, truth: Floats) -> bool:
        if not self.needs_positive:
            return True
        return bool(truth.min() > 0 if self.level >= 2 else truth.min() >= 0 and truth.any())

    def losses(self, truth: Floats, predicted: Any) -> Floats:
        """Each row's loss; NaN where the prediction is not allowed."""
        power = self.level
        with np.errstate(all="ignore"):
            if self == ABSOLUTE:  # twice the pinball loss of the median
                return np.asarray(np.abs(truth - predicted))
            if self.family == "quantile":
                misses = truth - predicted
                return np.asarray(np.maximum(self.level * misses, (self.level - 1) * misses))
            if self.family == "log":
                return np.asarray((np.log1p(truth) - np.log1p(predicted)) ** 2)
            if self.family == "relative":
                tiny = np.finfo(float).eps
                return np.asarray(np.abs(predicted - truth) / np.maximum(np.abs(truth), tiny))
            if self.family != "tweedie":
                return np.asarray((predicted - truth) ** 2)
            mean = np.where(predicted > 0, predicted, np.nan)
            if power == 1:
                return np.asarray(2 * (xlogy(truth, truth / mean) - truth + mean))
            if power == 2:
                return np.asarray(2 * (np.log(mean / truth) + truth / mean - 1))
            own = truth ** (2 - power) / (1 - power) / (2 - power)
            cross = truth * mean ** (1 - power) / (1 - power)
            return np.asarray(2 * (own - cross + mean ** (2 - power) / (2 - power)))

    def best_constant(self, truth: Floats, weights: Floats | None = None) -> float:
        weights = np.ones(len(truth)) if weights is None else weights
        if self.family == "log":
            return float(np.expm1(np.average(np.log1p(truth), weights=weights)))
        if self.family == "relative":
            smallest = np.finfo(float).eps
            return ABSOLUTE.best_constant(truth, weights / np.maximum(np.abs(truth), smallest))
        if self.family == "quantile":
            return float(np.quantile(truth, self.level, weights=weights, method="inverted_cdf"))
        return float(np.average(truth, weights=weights))

    def best_factor(self, truth: Floats, predicted: Floats, weights: Floats) -> float:
        """The multiple of positive predictions that has the least loss."""
        if self.family == "log":
            return float(np.exp(np.average(np.log1p(truth) - np.log1p(predicted), weights=weights)))
        # Each of the other losses is that of the ratios, times a power of the prediction.
        power = {"squared": 2, "quantile": 1, "tweedie": 2 - self.level}.get(self.family, 0)
        return self.best_constant(truth / predicted, weights * predicted**power)


SQUARED, ABSOLUTE = Objective(), Objective("quantile", 0.5)
POISSON, GAMMA = Objective("tweedie", 1.0), Objective("tweedie", 2.0)
LOG, RELATIVE, HUBER = Objective("log"), Objective("relative"), Objective("huber")
