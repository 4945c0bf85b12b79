"""From each feature set's forecast to designs that a budget buys, or that reach a target."""

import warnings
from dataclasses import dataclass, replace
from math import ceil, hypot

import numpy as np

from fitdoctor.forecasting.result import Forecast
from fitdoctor.planning.prices import Choice, Prices
from fitdoctor.planning.result import Design, Step
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.folds import Measured
from fitdoctor.stats.jackknife import interval

LEAST_ROWS = 20
ALIKE = 0.01  # of the error; no forecast is more precise
NEAR_COST = 1.25  # times the best design's, or the budget: a dearer one is no tie
REACH = 10  # the frontier runs from a tenth of the budget to ten times it
STEPS = 41


@dataclass(frozen=True)
class Designs:
    prices: Prices
    names: list[str]
    forecasts: dict[Choice, Forecast]
    errors: dict[Choice, Measured]  # at the pilot's size

    def design(self, choice: Choice, rows: int) -> Design:
        forecast, prices = self.forecasts[choice], self.prices
        return Design(
            rows=rows,
            features=tuple(self.names[place] for place in prices.places(choice)),
            cost=prices.cost(choice, rows),
            error=Estimate(*map(float, forecast.band(rows))),
            bought=tuple(prices.items[at].name for at in sorted(choice)),
            far=rows > forecast.validated_rows,
        )

    def least_rows(self, choice: Choice) -> int:
        return max(LEAST_ROWS, int(self.forecasts[choice].sizes[0]))

    def affordable(self, budget: float) -> dict[Choice, Design]:
        """Each set with all the rows that the budget buys, the least error first."""
        rows = {choice: self.prices.rows_for(choice, budget) for choice in self.forecasts}
        designs = {
            c: self.design(c, count) for c, count in rows.items() if count >= self.least_rows(c)
        }
        return dict(sorted(designs.items(), key=lambda pair: pair[1].error.value))

    def farthest(self) -> dict[Choice, Design]:
        """Each set with the most rows that its forecast can vouch for, the least error first."""
        designs = {c: self.design(c, int(one.validated_rows)) for c, one in self.forecasts.items()}
        return dict(sorted(designs.items(), key=lambda pair: pair[1].error.value))

    def reaching(self, error: float) -> dict[Choice, Design]:
        """Each set that gets to this error, with the fewest rows that do; the cheapest first."""
        designs = {}
        for choice in self.forecasts:
            if (rows := self.forecasts[choice].rows_for(error)) is not None:
                designs[choice] = self.design(
                    choice, max(ceil(rows.value), self.least_rows(choice))
                )
        return dict(sorted(designs.items(), key=lambda pair: pair[1].cost))

    def with_ties(
        self, designs: dict[Choice, Design], budget: float | None
    ) -> dict[Choice, Design]:
        """Mark the designs that, for the first one's money, may be as good as it."""
        if not designs:
            return designs
        (leader, best), *others = designs.items()
        marked = {leader: best}
        for choice, design in others:
            rows = max(
                min(design.rows, self.prices.rows_for(choice, max(best.cost, 1e-9) * 1.001)), 1
            )
            behind = self.design(choice, rows).error.value - best.error.value
            paired = interval((self.errors[choice] - self.errors[leader]).jackknife)
            with warnings.catch_warnings(action="ignore"):  # the design says if it is far
                gains = self.forecasts[leader].gain(best.rows), self.forecasts[choice].gain(rows)
            # Two forecasts from one pilot err alike, so only half their doubt separates them.
            doubts = [(gain.high - gain.low) / 4 for gain in gains]
            margin = max(hypot(paired.value - paired.low, *doubts), ALIKE * abs(best.error.value))
            marked[choice] = replace(
                design,
                tied=bool(
                    behind <= margin and design.cost <= NEAR_COST * max(best.cost, budget or 0)
                ),
            )
        return marked

    def frontier(self, budget: float) -> tuple[Step, ...]:
        steps = []
        for spent in np.geomspace(budget / REACH, budget * REACH, STEPS).tolist():
            if designs := self.affordable(spent):
                naive = [
                    designs.get(choice) for choice in (self.prices.everything, self.prices.cheapest)
                ]
                errors = [None if design is None else design.error.value for design in naive]
                steps.append(Step(spent, next(iter(designs.values())), *errors))
        return tuple(steps)
