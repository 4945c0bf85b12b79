"""The order of one run's tasks, and where each is computed."""

import itertools
import pickle
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError
from contextlib import closing, nullcontext
from functools import cache
from math import inf, log
from typing import TYPE_CHECKING, Any

import numpy as np
from threadpoolctl import ThreadpoolController

from fitdoctor.arrays import size_in_bytes
from fitdoctor.engine.alarm import Overdue, alarm
from fitdoctor.engine.grid import Cells, Grid, Piece, Trouble
from fitdoctor.engine.recipes import choose_recipe
from fitdoctor.engine.remote import Parcel
from fitdoctor.engine.reuse import Found, Place
from fitdoctor.engine.tasks import Task, compute, divide
from fitdoctor.models.given import traits
from fitdoctor.problem.data import Problem

if TYPE_CHECKING:
    from fitdoctor.engine.runner import Engine

START_SECONDS = 2.0  # the work that repays starting workers
SEND_SECONDS = 0.08  # the work that repays using workers that are running
TASK_SECONDS = 0.004  # a task shorter than this costs more to send than to do
BYTES_PER_SECOND = 2e8  # at which the data reaches them
LARGE_BYTES = 10**8
FEW_ROWS = 10_000
GRACE_SECONDS, GRACE_SHARE = 1.0, 0.1  # of the budget; both are allowed to a fit that runs over
NEEDED_SECONDS = 5.0  # in place of the first, where there is no answer without that fit
KILLED = Trouble("fit", "The fit killed its worker process: it crashed or ran out of memory.")
STOPPED = Trouble("fit", "The fit was stopped, because it outlasted the time budget.")


class Schedule:
    """Small subsets first, in this process until workers would repay their cost."""

    def __init__(
        self,
        engine: "Engine",
        problem: Problem,
        data_key: str,
        results: list[Cells],
        deadline: float,
        stage: str,
    ) -> None:
        self.engine, self.problem, self.data_key = engine, problem, data_key
        self.results = {cells.grid: cells for cells in results}
        self.deadline, self.stage = deadline, stage
        self.queue: deque[Task] = deque()
        self.count = 0  # of workers; looked up only once there is something to share
        self.started = time.perf_counter()  # of the task that runs here
        self.size = size_in_bytes(problem.X)
        self.is_large = self.size > LARGE_BYTES
        self.busy_cores = 1.0
        self.next_look = 0.0
        self.late_from = max(engine.end, time.time())
        self.keep: Callable[[Found], None] | None = None  # is given the finished cells
        self.running: Task | None = None  # here, or the first that was sent to the workers
        self.has = cache(lambda trait, grid: trait(grid.estimator))

    def complete(self) -> None:
        reuse, hurried = self.engine.reuse, self.deadline < inf
        try:
            with alarm(self._is_overdue) if hurried else nullcontext():
                if reuse is not None:
                    reuse.fill(self.problem, self.results, self._refit, hurried)
                    self.keep = reuse.store
                self._compute({grid: ~cells.done for grid, cells in self.results.items()})
        except Overdue:
            self.engine.workers.in_use = False  # any that were at work have been killed
            # Its cells count as skipped, unless that would leave no word on why there is no answer.
            if (task := self.running) and self._is_needed(task.grid):
                self._accept(task, task.failure(STOPPED, []), 0.0)

    def _refit(self, places: list[Place]) -> Found:
        found: Found = {}
        wanted = {grid: np.zeros_like(cells.done) for grid, cells in self.results.items()}
        for grid, setting, split in places:
            wanted[grid][setting, split] = True
        self.keep = found.update
        self._compute(wanted)
        return found

    def _compute(self, wanted: dict[Grid, Any]) -> None:
        tasks = []
        for grid, cells in wanted.items():
            tasks += divide(grid, choose_recipe(grid, self.problem), cells) if cells.any() else []
        self.queue.extend(sorted(tasks, key=lambda task: _turn(task, self.deadline < inf)))
        watch = threading.Event()
        if len(tasks) > 1 and self.engine.workers.n_jobs != 1:
            threading.Thread(target=self._watch, args=[watch], daemon=True).start()
        try:
            while self.queue:
                if time.time() > self._latest_start(self.queue[0]):
                    self.queue.popleft()
                elif self._belongs_in_workers():
                    self._in_workers()
                else:
                    self._here(self.queue.popleft())
        finally:
            watch.set()

    def _is_overdue(self) -> bool:
        if self.engine.workers.are_starting():  # which is no fault of a fit's
            self.late_from = max(self.late_from, time.time())
        grace = NEEDED_SECONDS if any(map(self._is_needed, self.results)) else GRACE_SECONDS
        return time.time() > self.late_from + grace + GRACE_SHARE * self.engine.budget

    def _here(self, task: Task) -> None:
        self.running = task
        self.started, cpu = time.perf_counter(), time.process_time() if self.is_large else 0.0
        # Threads that wait for one another spin, which is ruinous when a core is busy.
        spins = task.rows < FEW_ROWS and self.has(traits.has_small_jobs, task.grid)
        alone = spins or self.engine.workers.are_starting()
        with thread_pools().limit(limits=1) if alone else nullcontext():
            pieces = compute(task.on_one_thread() if spins else task, self.problem, self.data_key)
        seconds = time.perf_counter() - self.started
        if self.is_large:
            self.busy_cores = (time.process_time() - cpu) / seconds
        self.engine.serial_seconds += seconds if self.queue and seconds > TASK_SECONDS else 0
        self._accept(task, pieces, seconds)

    def _in_workers(self) -> None:
        if self.deadline == inf:
            # Ending on shorter tasks lets the workers finish together.
            self.queue.extend([self.queue.pop() for _ in range(len(self.queue) // 3)])
        elif (workers := self.engine.workers).is_local and not workers.are_ready(
            max(self.count, 2)
        ):
            workers.start(max(self.count, 2))  # apart, so that the alarm allows for it
        for suspect in self._send(self.queue):
            if self._send(deque([suspect])):  # it killed a worker on its own too
                self._accept(suspect, suspect.failure(KILLED, []) if suspect.refits else [], 0.0)

    def _send(self, queue: deque[Task]) -> list[Task]:
        """Compute the queue in workers. If one dies, return the tasks that were under way."""
        under_way: dict[int, Task] = {}
        numbers = itertools.count()

        def parcels() -> Iterator[Parcel]:
            while queue:
                number = next(numbers)
                task = under_way[number] = queue.popleft()
                yield Parcel.of(number, task, self.problem, self.data_key, self._latest_start(task))

        workers, self.running = self.engine.workers, queue[0]
        try:
            with closing(workers.run(parcels(), self.problem, self.count)) as outcomes:
                for outcome in outcomes:
                    task = under_way.pop(outcome.number)
                    if outcome.pieces is not None:
                        self._accept(task, outcome.pieces, outcome.seconds)
        except Exception as error:
            if _cannot_travel(error):
                workers.are_usable, self.count = False, 1
                self.queue.extendleft(under_way.values())
                return []
            if not _is_death(error):
                raise
        return list(under_way.values())

    def _accept(self, task: Task, pieces: list[Piece], seconds: float) -> None:
        engine, cells = self.engine, self.results[task.grid]
        if self.keep is not None:
            self.keep(
                {Place(task.grid, at, p.split): cell for p in pieces for at, cell in p.cells()}
            )
        for piece in pieces:
            cells.add(piece)
            if task.grid.raises and piece.failed:
                first = next(trouble for trouble in piece.troubles if trouble.is_failure)
                raise (
                    first.cause
                    if isinstance(first.cause, Exception)
                    else RuntimeError(first.message)
                )
        if pieces and not pieces[0].failed:
            engine.costs.record(task, seconds)
        if not task.refits and sum(len(piece.settings) for piece in pieces) < task.cells:
            declined = np.zeros_like(cells.done)
            declined[np.ix_(task.wanted, list(task.splits))] = True
            recipe = choose_recipe(task.grid, self.problem, shared=False)
            self.queue.extend(divide(task.grid, recipe, declined & ~cells.done))
        if engine.progress.due:
            done = [cells.done for cells in self.results.values()]
            left = min(self._work_left() / max(self.count, 1), self.deadline - time.time())
            counts = sum(int(d.sum()) for d in done), sum(d.size for d in done)
            engine.progress.show(self.stage, *counts, max(left, 0))

    def _latest_start(self, task: Task) -> float:
        if self.deadline == inf or self._is_needed(task.grid):
            return inf
        costs = self.engine.costs
        return self.deadline - (costs.predict(task, least_growth=1) or costs.latest)

    def _is_needed(self, grid: Grid) -> bool:
        return grid.essential and not np.isfinite(self.results[grid].validation).any()

    def _work_left(self) -> float:
        """Seconds on one core. A task of an unknown kind is taken to be like the known ones."""
        queue = list(self.queue.copy())
        sample = queue[:: max(len(queue) // 30, 1)]
        known = [cost for task in sample if (cost := self.engine.costs.predict(task)) is not None]
        return float(np.mean(known)) * len(queue) if known else 0.0

    def _belongs_in_workers(self) -> bool:
        workers, task = self.engine.workers, self.queue[0]
        if workers.are_usable and workers.is_local and self._may_hang(task):
            return self._count() > 0
        if workers.n_jobs == 1 or not workers.are_usable:
            return False
        # Whoever names a backend, or a number of workers for a model that may crash, means it.
        named = (workers.n_jobs or 0) > 1 and not self.has(traits.is_known, task.grid)
        deaf = task.rows > FEW_ROWS and self.has(traits.ignores_signals, task.grid)
        if named or deaf or not workers.is_local:
            return self._count() > 1
        if len(self.queue) < 2 or time.perf_counter() < self.next_look:
            return False
        self.next_look = time.perf_counter() + 0.01
        left = self._work_left()
        if not left and self.engine.serial_seconds > SEND_SECONDS:
            left = START_SECONDS / 2  # unknown fits, in an analysis whose others were worth sending
        return self._repays(left, SEND_SECONDS) and workers.are_ready(self.count)

    def _may_hang(self, task: Task) -> bool:
        """Past a budget, in compiled code: that can be stopped only with its process."""
        if self.deadline == inf:
            return False
        affordable = self.engine.workers.n_jobs != 1 and self.engine.budget >= 2 * START_SECONDS
        unknown = affordable and not self.has(traits.is_known, task.grid)
        return unknown or self.has(traits.ignores_signals, task.grid)

    def _repays(self, left: float, threshold: float) -> bool:
        sending = self.size / BYTES_PER_SECOND
        if left < threshold + sending or left < TASK_SECONDS * len(self.queue):
            return False
        if self._count() < 2 or not self.is_large:
            return self.count > 1
        # Copies of large data are worth their memory only for long fits that leave cores idle.
        return self.busy_cores < 0.6 * self.count and left > START_SECONDS * len(self.queue)

    def _count(self) -> int:
        self.count = self.count or self.engine.workers.count(self.problem)
        return self.count

    def _watch(self, finished: threading.Event) -> None:
        """Start workers as soon as the job proves long, even in the middle of its first fit."""
        workers = self.engine.workers
        while workers.is_local and workers.are_usable and not finished.wait(0.05):
            running = time.perf_counter() - self.started
            left = self._work_left() or (0.0 if self.is_large else running * len(self.queue))
            left = min(left + self.engine.serial_seconds, self.deadline - time.time())
            if self.queue and self._repays(left, START_SECONDS):
                if not workers.are_ready(self.count):
                    workers.start(self.count)
                return


@cache
def thread_pools() -> Any:
    return ThreadpoolController()


def _turn(task: Task, hurried: bool) -> tuple[int, int, int]:
    """By size, then by fold. In a hurry, two folds of everything come before any third."""
    fold = next(iter(task.splits.values())).fold
    return fold // 2 if hurried else 0, round(5 * log(max(task.rows, 1))), fold


def _cannot_travel(error: Exception) -> bool:
    """Whether the model or the data cannot be sent to another process, or rebuilt there."""
    return isinstance(error, pickle.PicklingError) or "un-serialize" in str(error)


def _is_death(error: Exception) -> bool:
    from_dask = type(error).__module__.startswith("distributed")
    return from_dask or isinstance(error, BrokenExecutor | CancelledError)
