"""Find the feature sets that are worth a learning curve."""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import inf
from typing import Any

import numpy as np

from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.given.traits import is_slow
from fitdoctor.planning.prices import Choice, Prices

MOST_EXHAUSTIVE = 6  # items, of which every subset is tried
GREEDY_STEPS = 14
RECHECKED = 4  # items whose gain is measured anew at each greedy step
PATIENCE, SLIGHT = 3, 0.01  # steps in a row that may gain less than this share of the error
MOST_CURVES = 10
FEWER_CURVES = 5  # of a slow model, among the near-copies that a greedy search leaves
MOST_ELSEWHERE = 4  # further sets, for other budgets than the given one


class FeatureSets:
    """The error of feature sets at the pilot's size, each measured once."""

    def __init__(
        self, trials: Trials, prices: Prices, model_for: Callable[[list[int]], Any]
    ) -> None:
        self.trials, self.prices, self.model_for = trials, prices, model_for
        self.made: dict[Choice, Trial] = {}
        self.is_slow = is_slow(self.trial(prices.everything).base)

    def trial(self, choice: Choice) -> Trial:
        if choice not in self.made:
            model, size = self.model_for(self.prices.places(choice)), self.trials.layout.size
            self.made[choice] = Trial("feature sets", model, size, train_scores=True)
        return self.made[choice]

    def measure(self, choices: Iterable[Choice], share: float = 0.25) -> None:
        trials = [self.trial(choice) for choice in choices if self.prices.places(choice)]
        self.trials.run(
            "Trying feature sets", (trials, self.trials.layout.first_repeat), share=share
        )

    def error(self, choice: Choice) -> float:
        """Infinite for a set without columns, or one that failed or was not finished."""
        trial, folds = self.made.get(choice), self.trials.layout.first_repeat
        if (
            trial is None
            or len(self.trials.folds_of(trial)) < len(folds)
            or not self.trials.is_sound(trial)
        ):
            return inf
        return float(np.nanmean(self.trials.error(trial).folds[folds]))

    def explore(self) -> None:
        prices = self.prices
        base = frozenset(at for at, item in enumerate(prices.items) if not item.cost)
        optional = sorted(prices.everything - base)
        if len(optional) > MOST_EXHAUSTIVE:
            return self._greedily(base, optional)
        subsets = (combinations(optional, count) for count in range(len(optional) + 1))
        return self.measure((base.union(subset) for each in subsets for subset in each), share=0.5)

    def _greedily(self, chosen: Choice, left: list[int]) -> None:
        """Add the item that gains most for its price; only the most promising are measured anew."""
        prices, idle = self.prices, 0
        self.measure([chosen, *(chosen | {at} for at in left)])
        alone = {at: self.error(chosen | {at}) for at in left}
        start = min(self.error(chosen), max((e for e in alone.values() if e < inf), default=inf))
        needed = self._lost_without(left)
        promise = {at: max(_gain(start, alone[at]), needed[at]) for at in left}

        def worth(gain: float, at: int) -> float:
            dearer = np.log1p(
                prices.items[at].cost / (prices.per_row(chosen) or prices.items[at].cost)
            )
            return float(gain / dearer if gain > 0 else gain * dearer)

        for _ in range(min(GREEDY_STEPS, len(left))):
            hopeful = sorted(left, key=lambda at: -worth(promise[at], at))[:RECHECKED]
            self.measure(chosen | {at} for at in hopeful)
            gains = {
                at: _gain(min(self.error(chosen), start), self.error(chosen | {at}))
                for at in hopeful
            }
            best = max(hopeful, key=lambda at: worth(gains[at], at))
            promise |= {at: (gain + max(gain, needed[at])) / 2 for at, gain in gains.items()}
            chosen, left = chosen | {best}, [at for at in left if at != best]
            idle = 0 if max(gains.values()) > SLIGHT * abs(self.error(chosen)) else idle + 1
            if idle == PATIENCE:
                break
        left.sort(key=lambda at: -worth(promise[at], at))
        self.measure(chosen.union(left[: round(share * len(left))]) for share in (0.2, 0.5))

    def _lost_without(self, items: list[int]) -> dict[int, float]:
        """It shows the items that help only together with others. These fits are the dearest."""
        trials, everything = self.trials, self.prices.everything
        without = {at: self.trial(everything - {at}) for at in items}
        folds = trials.layout.first_repeat[: 2 if self.is_slow else None]
        trials.run("Trying feature sets", (without.values(), folds), share=0.25)
        whole = trials.error(self.trial(everything))
        return {
            at: float(np.nan_to_num((trials.error(t) - whole).value)) for at, t in without.items()
        }

    def shortlist(self, outlook: Callable[[Choice, float], float]) -> list[Choice]:
        """The sets with the best rough `outlook(set, error)`, then some for other budgets."""
        errors = {choice: error for choice in self.made if (error := self.error(choice)) < inf}
        dear = len(self.prices.items) > MOST_EXHAUSTIVE and self.is_slow
        best = sorted(errors, key=lambda choice: outlook(choice, errors[choice]))
        best = best[: FEWER_CURVES if dear else MOST_CURVES]
        frontier, least = [], inf
        for choice in sorted(
            errors, key=lambda choice: (self.prices.per_row(choice), errors[choice])
        ):
            if errors[choice] < least - 0.01 * abs(errors[choice]):
                frontier.append(choice)
                least = errors[choice]
        others = [choice for choice in frontier if choice not in best]
        return best + others[:: -(-len(others) // MOST_ELSEWHERE) or 1]


def _gain(before: float, after: float) -> float:
    return before - after if max(before, after) < inf else 0.0
