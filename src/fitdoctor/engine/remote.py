"""What is sent to a worker process, and what runs there."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from dataclasses import dataclass, replace
from typing import Any

import cloudpickle
from joblib import parallel_config
from joblib.externals.loky import process_executor
from sklearn import config_context, get_config

from fitdoctor.engine.grid import Piece
from fitdoctor.engine.tasks import Task, compute
from fitdoctor.problem.data import Problem


@dataclass(frozen=True)
class Parcel:
    """A task with all that it needs but X and y, which travel apart so that they go only once."""

    number: int
    task: Task
    problem: Problem
    data_key: str
    latest_start: float
    config: dict[str, Any]  # scikit-learn's

    @classmethod
    def of(cls, number: int, task: Task, problem: Problem, key: str, latest: float) -> "Parcel":
        light = replace(task, grid=replace(task.grid, splits=()))
        return cls(number, light, replace(problem, X=None, y=None), key, latest, get_config())


@dataclass(frozen=True)
class Outcome:
    number: int  # the parcel's
    pieces: list[Piece] | None = None  # None if it was too late to start
    seconds: float = 0.0


def greet() -> None:
    """Finding this function has made the worker import all that it needs."""


def prepare_worker() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # loky would take a large table's subsets for a leak, and replace the worker with a warning.
    process_executor._MAX_MEMORY_LEAK_SIZE = sys.maxsize
    # As noted when this process was made: by now, it may have been handed to another parent.
    parent: Any = multiprocessing.parent_process()

    def watch() -> None:
        if parent.sentinel is not None:  # on Windows, where getppid never changes
            parent.join()
        while parent.sentinel is None and os.getppid() == parent.pid:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def work(X: Any, y: Any, parcel: Parcel) -> Outcome:
    if time.time() > parcel.latest_start:
        return Outcome(parcel.number)
    started, problem = time.perf_counter(), replace(parcel.problem, X=X, y=y)
    # Under Dask, a forest would otherwise send each of its trees back to the cluster.
    with config_context(**parcel.config), parallel_config(backend="sequential", n_jobs=1):
        pieces = compute(parcel.task.on_one_thread(), problem, parcel.data_key)
    for piece in pieces:
        piece.troubles = [replace(t, cause=_if_it_travels(t.cause)) for t in piece.troubles]
    return Outcome(parcel.number, pieces, time.perf_counter() - started)


def _if_it_travels(cause: Any) -> Any:
    """An exception that cannot be rebuilt in the parent would break the whole pool."""
    try:
        return cloudpickle.loads(cloudpickle.dumps(cause))
    except Exception:
        return None
