"""A learning curve for each feature set that could be the best."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fitdoctor.curves import record
from fitdoctor.curves.forecast import Forecast
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.planning.designs import LEAST_ROWS
from fitdoctor.diagnosis.planning.prices import Choice, Prices
from fitdoctor.diagnosis.planning.shortlist import Screen
from fitdoctor.errors import InputError
from fitdoctor.models.columns import OnlyColumns
from fitdoctor.models.encoding import TableEncoder
from fitdoctor.models.preparation import flat_steps
from fitdoctor.models.settings import least_rows
from fitdoctor.problem.sizes import geometric_sizes

SIZES = 6
UNREACHED = 1e18  # a cost that ranks a set behind all that reach the target


def model_for(model: Any, columns: Sequence[Hashable], places: list[int]) -> Any:
    """The model on only the columns at these places."""
    steps = flat_steps(model)
    if isinstance(steps[0], TableEncoder):
        unused = [name for place, name in enumerate(columns) if place not in places]
        steps[0] = clone(steps[0]).set_params(drop=[*steps[0].drop, *unused])
    else:
        parts = [model, *model.get_params().values()]
        names_columns = any(isinstance(part, ColumnTransformer | TableEncoder) for part in parts)
        steps.insert(0, OnlyColumns(places, blank=names_columns))
    return Pipeline([(f"step{at}", step) for at, step in enumerate(steps)])


def grow_curves(
    screen: Screen, budget: float | None, target_error: float | None
) -> dict[Choice, Growth]:
    """Of the naive designs, and of the sets that their shapes make promising."""
    bench, prices = screen.bench, screen.prices
    least = least_rows(screen.trial(prices.everything).base)
    sizes = geometric_sizes(bench.problem, bench.folds, SIZES, span=20, least=least).tolist()
    naive = _grow(screen, [prices.everything, prices.cheapest], sizes, share=0.4)
    if not naive:
        record.require_some(bench.results[-1])
        raise InputError(
            "Too few fits finished to forecast anything. Allow more time, or add pilot rows."
        )
    screen.explore()
    shapes = [shape for growth in naive.values() if (shape := growth.curve.forecast)]
    guess = _Guess(prices, shapes[0], shapes[-1], sizes[-1])
    if target_error is None:
        hopeful = screen.shortlist(partial(guess.error_for, budget or 0))
    else:
        hopeful = screen.shortlist(partial(guess.cost_of, target_error))
    return naive | _grow(screen, [one for one in hopeful if one not in naive], sizes, share=0.9)


def _grow(
    screen: Screen, choices: list[Choice], sizes: list[int], share: float
) -> dict[Choice, Growth]:
    bench, trials = screen.bench, {}
    for choice in choices:
        top = screen.trial(choice)
        trials[choice] = [*(top.again(size=size) for size in sizes[:-1]), top]
    orders = [(each, bench.every_fold) for each in trials.values()]
    bench.run("Learning curves", *orders, share=share)
    growths = {
        choice: Growth(bench, [trial for trial in each if trial.cells])
        for choice, each in trials.items()
        if each[-1].cells
    }
    return {choice: growth for choice, growth in growths.items() if growth.curve.forecast}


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
