"""Which stored cells a run may use: those that a refit vouches for.

No key sees all that a model depends on, such as a file that it reads. So of the cells that one
run stored for one model, a cheap one is fitted again, and the others count only if it agrees.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from sklearn import get_config

from fitdoctor.engine.cache import Cache
from fitdoctor.engine.fingerprint import Fingerprint, Unknowable, installed_version
from fitdoctor.engine.grid import Cells, Grid, Piece
from fitdoctor.models.given.structure import copy_of
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PROBA

TELLING_ROWS = 500  # on fewer, a booster or a tree may ignore whatever has changed
LIBRARIES = ("fitdoctor", "sklearn", "numpy", "scipy", "pandas")
HALF = 32  # a key is this many digits for the model and its data, and as many for the split


class Place(NamedTuple):
    grid: Grid
    setting: int
    split: int

    @property
    def rows(self) -> int:
        return len(self.grid.splits[self.split].train)


class Name(NamedTuple):
    """Of one setting of a grid's model."""

    key: str
    checked_as: str  # a library's model is checked once for all its settings


Found = dict[Place, Piece]
Refit = Callable[[list[Place]], Found]  # without the cells that time did not allow


class Reuse:
    def __init__(self, cache: Cache) -> None:
        self.cache, self.run = cache, uuid.uuid4().hex
        self._data: dict[Problem, str] = {}
        self._names: dict[Grid, list[Name]] = {}
        self._vouched: dict[tuple[str, str], int] = {}  # by run and model: on how many rows

    def fill(self, problem: Problem, results: dict[Grid, Cells], refit: Refit, hurry: bool) -> None:
        """Add what the cache has to the results. Only these grids can be stored afterwards."""
        batches: dict[tuple[str, str], Found] = defaultdict(dict)
        for grid in results:
            for place in self._places(problem, grid):
                if stored := self.cache.get(self._key(place)):
                    name = self._names[grid][place.setting]
                    batches[stored[0], name.checked_as][place] = stored[1]
        checks = {}
        for batch, cells in batches.items():
            rows = min(max(place.rows for place in cells), TELLING_ROWS)
            if self._vouched.get(batch, 0) < rows:
                costs = {at: cell.fit_seconds for at, cell in cells.items() if at.rows >= rows}
                checks[batch] = min(costs, key=costs.__getitem__)
        fresh = refit(list(checks.values()))
        for batch, place in checks.items():
            if _agree(fresh.get(place), batches[batch][place], 1e-7):
                self._vouched[batch] = place.rows
            else:
                del batches[batch]
                self.store({place: fresh[place]} if place in fresh else {})
        for cells in batches.values():
            _add(results, cells)
        if self._old_models and not hurry:  # their check is a dear cell
            self._adopt(results, refit)

    def store(self, cells: Found) -> None:
        # A failure's cause may be gone next time.
        sound = (at for at, cell in cells.items() if at.grid in self._names and not cell.failed)
        self.cache.put(self.run, ((self._key(place), cells[place]) for place in sound))

    def _places(self, problem: Problem, grid: Grid) -> Iterator[Place]:
        if grid.refit or grid.incremental:
            return
        try:
            self._names[grid] = self._name(problem, grid)
        except Unknowable as error:
            self.cache.tell(f"A model or scorer is not cached ({error}).")
            return
        for setting, split in np.ndindex(len(grid.settings), len(grid.splits)):
            yield Place(grid, setting, split)

    def _name(self, problem: Problem, grid: Grid) -> list[Name]:
        if problem not in self._data:
            given = [problem.X, problem.y, problem.groups, problem.time, problem.weights]
            extras = [problem.task, problem.classes, problem.column_y is None]
            versions = list(map(installed_version, LIBRARIES))
            self._data[problem] = Fingerprint([given, extras, versions]).digest
        params = [grid.takes_params, problem.fit_params, problem.score_params, get_config()]
        asked = [grid.metrics, grid.train_scores, grid.most_train_rows, grid.keep, grid.blocks]
        model = Fingerprint([self._data[problem], copy_of(grid.estimator), params, asked])
        settings = [Fingerprint([model.digest, dict(setting)]) for setting in grid.settings]
        return [
            Name(
                one.digest[:HALF], (one if one.has_own_code or model.has_own_code else model).digest
            )
            for one in settings
        ]

    def _key(self, place: Place) -> str:
        return self._names[place.grid][place.setting].key + _split_key(place.grid, place.split)

    @cached_property
    def _old_models(self) -> dict[str, set[str]]:
        """By split, the models that release 0.1.0 stored."""
        models = defaultdict(set)
        for key in self.cache.old_keys():
            models[key[HALF:]].add(key[:HALF])
        return dict(models)

    def _adopt(self, results: dict[Grid, Cells], refit: Refit) -> None:
        """The keys of 0.1.0 show only the split, so a model is known by its largest cells alone."""
        for grid in filter(self._names.__contains__, results):
            models = {
                split: self._old_models[key]
                for split in range(len(grid.splits))
                if (key := _split_key(grid, split)) in self._old_models
            }
            if not models or not _tells_models_apart(grid):
                continue
            old = cache(lambda key: self.cache.get_old(key))
            checks, settings = _covering(grid, list(models)), ~results[grid].done.any(axis=1)
            unknown = np.flatnonzero(settings).tolist()
            self.store(fresh := refit([Place(grid, one, at) for one in unknown for at in checks]))
            for setting in unknown:
                same = set.intersection(*(models[at] for at in checks))
                for at in checks:
                    own, key = fresh.get(Place(grid, setting, at)), _split_key(grid, at)
                    same = {model for model in same if _agree(own, old(model + key), 1e-10)}
                adopted = {}
                for at in models.keys() - checks if same else ():
                    first, *others = (old(model + _split_key(grid, at)) for model in same)
                    if first and all(_agree(first, other, 1e-10) for other in others):
                        adopted[Place(grid, setting, at)] = first
                self.store(adopted)
                _add(results, adopted)


def _add(results: dict[Grid, Cells], cells: Found) -> None:
    for (grid, setting, split), cell in cells.items():
        if not results[grid].done[setting, split]:
            results[grid].add(replace(cell, split=split, settings=[setting]))


def _split_key(grid: Grid, split: int) -> str:
    return grid.splits[split].digest[:HALF]


def _agree(one: Piece | None, other: Piece | None, rounding: float) -> bool:
    if one is None or other is None or one.failed or one.arrays.keys() != other.arrays.keys():
        return False
    return all(_are_close(one.arrays[name], x, rounding) for name, x in other.arrays.items())


def _are_close(one: np.ndarray, other: np.ndarray, rounding: float) -> bool:
    if one.shape != other.shape or one.dtype.kind != "f":
        return np.array_equal(one, other)
    size = np.abs(one).max(initial=0, where=np.isfinite(one))
    return np.allclose(one, other, rtol=0, atol=rounding * size, equal_nan=True)


def _tells_models_apart(grid: Grid) -> bool:
    """Two models may well have the same accuracy, but not the same squared error."""
    fine = (m.formula is not None and m.judges in ("values", "probabilities") for m in grid.metrics)
    return PROBA in grid.keep or any(fine)


def _covering(grid: Grid, splits: list[int]) -> list[int]:
    """The largest of these splits, as many as it takes to use every row that any of them uses."""
    chosen: list[int] = []
    seen = np.empty(0, np.intp)
    for at in sorted(splits, key=lambda at: -len(grid.splits[at].train)):
        rows = np.r_[grid.splits[at].train, grid.splits[at].validation]
        if not np.isin(rows, seen).all():
            chosen, seen = [*chosen, at], np.union1d(seen, rows)
    return chosen
