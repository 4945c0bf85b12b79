"""A learning curve for each feature set that could be the best."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fitdoctor.curves.of_trials import learning_curve_of
from fitdoctor.engine import record
from fitdoctor.errors import InputError
from fitdoctor.forecasting.result import Forecast
from fitdoctor.models.given.traits import least_rows
from fitdoctor.planning.designs import LEAST_ROWS
from fitdoctor.planning.prices import Choice, Prices
from fitdoctor.planning.shortlist import FeatureSets
from fitdoctor.problem.sizes import geometric_sizes

SIZES = 6
UNREACHED = 1e18  # a cost that ranks a set behind all that reach the target


def grow_curves(
    sets: FeatureSets, budget: float | None, target_error: float | None
) -> dict[Choice, Forecast]:
    """Of the naive designs, and of the sets that their shapes make promising."""
    trials, prices = sets.trials, sets.prices
    least = least_rows(sets.trial(prices.everything).base)
    sizes = geometric_sizes(
        trials.problem, trials.layout.folds, SIZES, span=20, least=least
    ).tolist()
    naive = _grow(sets, [prices.everything, prices.cheapest], sizes, share=0.4)
    if not naive:
        record.require_some(trials.results[-1])
        raise InputError(
            "Too few fits finished to forecast anything. Allow more time, or add pilot rows."
        )
    sets.explore()
    shapes = list(naive.values())
    guess = _Guess(prices, shapes[0], shapes[-1], sizes[-1])
    if target_error is None:
        hopeful = sets.shortlist(partial(guess.error_for, budget or 0))
    else:
        hopeful = sets.shortlist(partial(guess.cost_of, target_error))
    return naive | _grow(sets, [one for one in hopeful if one not in naive], sizes, share=0.9)


def _grow(
    sets: FeatureSets, choices: list[Choice], sizes: list[int], share: float
) -> dict[Choice, Forecast]:
    trials, tops = sets.trials, {choice: sets.trial(choice) for choice in choices}
    steps = {
        choice: [*(replace(top, size=size) for size in sizes[:-1]), top]
        for choice, top in tops.items()
    }
    trials.run(
        "Learning curves", *((each, trials.layout.repeated) for each in steps.values()), share=share
    )
    forecasts = {
        choice: learning_curve_of(trials, list(filter(trials.folds_of, each))).forecast
        for choice, each in steps.items()
        if trials.folds_of(each[-1])
    }
    return {choice: forecast for choice, forecast in forecasts.items() if forecast}


@dataclass(frozen=True)
class _Guess:
    """A set's curve as a blend of the naive designs' shapes, through its error on the pilot."""

    prices: Prices
    widest: Forecast
    narrowest: Forecast
    pilot_rows: int

    def errors(self, choice: Choice, error: float, rows: Any) -> Any:
        prices = self.prices
        share = len(prices.places(choice)) / len(prices.places(prices.everything))
        wide, narrow = (
            shape.band(rows)[0] - shape.band(self.pilot_rows)[0]
            for shape in (self.widest, self.narrowest)
        )
        return error + share * wide + (1 - share) * narrow

    def error_for(self, budget: float, choice: Choice, error: float) -> float:
        rows = self.prices.rows_for(choice, budget)
        return float(self.errors(choice, error, rows)) if rows >= LEAST_ROWS else np.inf

    def cost_of(self, target: float, choice: Choice, error: float) -> float:
        rows = np.geomspace(LEAST_ROWS, 1000 * self.pilot_rows, 60)
        if not len(reached := rows[self.errors(choice, error, rows) <= target]):
            return UNREACHED * (1 + abs(error))
        return self.prices.cost(choice, int(reached[0]))
