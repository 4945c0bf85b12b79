"""Predict what a task will cost from the smaller ones that have run."""

from collections import defaultdict
from math import log

from fitdoctor.engine.tasks import Task

STEEPEST = 2.5  # kernel methods grow faster than the rows squared, but not by much


class Costs:
    def __init__(self) -> None:
        self.latest = 0.0  # the best guess for a task of a new kind
        # By grid label, then by training rows: [seconds, cells].
        self._spent: dict[tuple[str, str], dict[int, list[float]]] = defaultdict(dict)

    def record(self, task: Task, seconds: float) -> None:
        totals = self._spent[_kind(task)].setdefault(task.rows, [0.0, 0])
        self.latest = seconds
        totals[0] += seconds
        totals[1] += len(task.splits)

    def predict(self, task: Task, least_growth: float = 0.0) -> float | None:
        """A power law through the two nearest sizes that differ enough."""
        rows, totals = task.rows, dict(self._spent[_kind(task)])  # another thread may add to it
        seen = {size: spent / count for size, (spent, count) in totals.items()}
        if not seen:
            return None
        nearest = min(seen, key=lambda size: abs(log(size / rows)))
        growth = least_growth
        if smaller := [size for size in seen if size < nearest / 1.3]:
            other = max(smaller)
            slope = log(seen[nearest] / seen[other]) / log(nearest / other)
            growth = min(max(slope, least_growth), STEEPEST)
        return float(seen[nearest] * (rows / nearest) ** growth) * len(task.splits)


def _kind(task: Task) -> tuple[str, str]:
    return task.grid.label, task.recipe.sweep.name
