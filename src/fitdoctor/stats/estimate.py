"""A number with its interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np

Z90 = 1.6448536269514722  # the normal quantile that leaves 5% in each tail
MATERIAL = 0.05  # the share of an error from which a difference matters


@dataclass(frozen=True)
class Estimate:
    """A value with the ends of its 90% interval."""

    value: float
    low: float
    high: float

    @classmethod
    def around(cls, value: float, margin: float) -> "Estimate":
        return cls(float(value), float(value - margin), float(value + margin))

    @classmethod
    def of_draws(cls, value: float, draws: Any) -> "Estimate":
        low, high = np.quantile(draws, [0.05, 0.95])
        return cls(float(value), float(min(low, value)), float(max(high, value)))

    def times(self, factor: float) -> "Estimate":
        """For a factor that is not negative."""
        return Estimate(self.value * factor, self.low * factor, self.high * factor)

    def plus(self, shift: float) -> "Estimate":
        return Estimate(self.value + shift, self.low + shift, self.high + shift)

    def clip(self, low: float, high: float) -> "Estimate":
        return Estimate(*(min(max(end, low), high) for end in (self.value, self.low, self.high)))

    def __str__(self) -> str:
        return f"{self.value:.4g} ({self.low:.4g} to {self.high:.4g})"

    def __repr__(self) -> str:
        return f"Estimate({self.value:.6g}, {self.low:.6g}, {self.high:.6g})"
