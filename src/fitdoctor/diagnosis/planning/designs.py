"""From each feature set's forecast to designs that a budget buys, or that reach a target."""

from dataclasses import dataclass, replace
from math import ceil, hypot

import numpy as np

from fitdoctor.curves.forecast import Forecast
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.planning.prices import Choice, Prices
from fitdoctor.diagnosis.planning.result import Design, Step
from fitdoctor.problem.estimate import Estimate

LEAST_ROWS = 20
ALIKE = 0.01  # of the error; no forecast is more precise
REACH = 10  # the frontier runs from a tenth of the budget to ten times it
STEPS = 41


@dataclass(frozen=True)
class Market:
    prices: Prices
    names: list[str]
    growths: dict[Choice, Growth]  # each with a forecast

    def forecast(self, choice: Choice) -> Forecast:
        forecast = self.growths[choice].curve.forecast
        assert forecast is not None
        return forecast

    def design(self, choice: Choice, rows: int) -> Design:
        forecast, prices = self.forecast(choice), self.prices
        return Design(
            rows=rows,
            features=tuple(self.names[place] for place in prices.places(choice)),
            cost=prices.cost(choice, rows),
            error=Estimate(*map(float, forecast.band(rows))),
            bought=tuple(prices.items[at].name for at in sorted(choice)),
            far=rows > forecast.validated_rows,
        )

    def least_rows(self, choice: Choice) -> int:
        return max(LEAST_ROWS, int(self.forecast(choice).sizes[0]))

    def affordable(self, budget: float) -> dict[Choice, Design]:
        """Each set with all the rows that the budget buys, the least error first."""
        rows = {choice: self.prices.rows_for(choice, budget) for choice in self.growths}
        designs = {
            c: self.design(c, count) for c, count in rows.items() if count >= self.least_rows(c)
        }
        return dict(sorted(designs.items(), key=lambda pair: pair[1].error.value))

    def farthest(self) -> list[Design]:
        """Each set with the most rows that its forecast can vouch for."""
        return [self.design(c, int(self.forecast(c).validated_rows)) for c in self.growths]

    def reaching(self, error: float) -> dict[Choice, Design]:
        """Each set that gets to this error, with the fewest rows that do; the cheapest first."""
        designs = {}
        for choice in self.growths:
            if (rows := self.forecast(choice).rows_for(error)) is not None:
                designs[choice] = self.design(
                    choice, max(ceil(rows.value), self.least_rows(choice))
                )
        return dict(sorted(designs.items(), key=lambda pair: pair[1].cost))

    def with_ties(self, designs: dict[Choice, Design]) -> dict[Choice, Design]:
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
            first, second = self.growths[leader], self.growths[choice]
            paired = first.bench.error(second.top) - first.bench.error(first.top)
            gains = [g.gain(count, g.top.size) for g, count in ((first, best.rows), (second, rows))]
            # Two forecasts from one pilot err alike, so only half their doubt separates them.
            doubts = [(gain.high - gain.low) / 4 for gain in gains if gain is not None]
            margin = max(hypot(paired.margins[0], *doubts), ALIKE * abs(best.error.value))
            marked[choice] = replace(design, tied=bool(behind <= margin))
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
