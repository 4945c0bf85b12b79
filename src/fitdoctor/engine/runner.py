"""Compute grids: from the cache, here or in workers, within the time budget."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from math import inf
from numbers import Real
from types import TracebackType
from typing import Any, Self, TypeVar

from fitdoctor.engine.cache import Cache
from fitdoctor.engine.costs import Costs
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.progress import Progress
from fitdoctor.engine.reuse import Reuse
from fitdoctor.engine.schedule import Schedule
from fitdoctor.engine.tasks import forget_subsets
from fitdoctor.engine.workers import Workers
from fitdoctor.errors import ArgumentError, InputError, Interrupted
from fitdoctor.problem.data import Problem

Finished = TypeVar("Finished")


class Engine:
    """One analysis's resources. Use it as a context, and pass the result through `finish`."""

    def __init__(
        self,
        *,
        n_jobs: int | None = -1,
        time_budget: float | None = None,
        cache: str | os.PathLike[str] | None = None,
        pre_dispatch: Any = "all",
        verbose: int = 0,
    ) -> None:
        if time_budget is not None and not (isinstance(time_budget, Real) and time_budget > 0):
            raise InputError(
                f"time_budget must be a number of seconds above 0; got {time_budget!r}."
            )
        if cache is not None and not isinstance(cache, str | os.PathLike):
            raise ArgumentError(f"cache must be the path of a folder; got {cache!r}.")
        self.budget = inf if time_budget is None else float(time_budget)
        self.end = self.deadline = time.time() + self.budget  # the deadline can be brought forward
        self.workers = Workers(n_jobs, pre_dispatch, verbose)
        self.reuse = None if cache is None else Reuse(Cache(cache))
        self.costs, self.progress = Costs(), Progress()
        self.interrupted = False
        self.serial_seconds = 0.0  # spent here on work that workers could have shared
        self._data_keys: dict[Problem, str] = {}

    @property
    def seconds_left(self) -> float:
        return 0.0 if self.interrupted else self.deadline - time.time()

    def run(
        self, problem: Problem, *grids: Grid, stage: str = "Fitting", share: float = 1
    ) -> list[Cells]:
        """Compute the grids together, in at most this share of the time that is left."""
        results = [Cells(grid) for grid in grids]
        if self.interrupted:
            return results
        key = self._data_keys.setdefault(problem, uuid.uuid4().hex)
        deadline = time.time() + share * self.seconds_left
        try:
            Schedule(self, problem, key, results, deadline, stage).complete()
        except KeyboardInterrupt:
            self.interrupted = True
        return results

    @contextmanager
    def keeping_back(self, seconds: float) -> Iterator[None]:
        """Leave these seconds of the budget to whatever follows."""
        self.deadline -= seconds
        try:
            yield
        finally:
            self.deadline += seconds
            forget_subsets()

    def finish(self, result: Finished) -> Finished:
        if self.interrupted:
            raise Interrupted(result)
        return result

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None
    ) -> None:
        self.progress.close()
        forget_subsets()
        if self.reuse is not None:
            self.reuse.cache.close()
        if self.interrupted and isinstance(error, Exception):
            raise Interrupted from None  # too little was finished to say anything
