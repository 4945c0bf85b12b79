"""What runs inside a worker process."""

import copy
import os
import signal
import threading
import time
from dataclasses import replace
from typing import Any

import cloudpickle
from joblib import parallel_config
from sklearn import config_context
from sklearn.base import clone

from fitdoctor.engine.grid import Piece
from fitdoctor.engine.tasks import Task, compute
from fitdoctor.problem.data import Problem

Outcome = tuple[list[Piece] | None, float]  # None if it was too late to start; and the seconds


def greet() -> None:
    """Finding this function has made the worker import all that it needs."""


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and do not outlive it, even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def work(
    X: Any, y: Any, number: int, task: Task, shell: Problem, key: str, latest: float, config: Any
) -> tuple[int, Outcome]:
    if time.time() > latest:
        return number, (None, 0.0)
    started = time.perf_counter()
    # Under Dask, a forest would otherwise send each of its trees back to the cluster.
    with config_context(**config), parallel_config(backend="sequential", n_jobs=1):
        pieces = compute(_single_threaded(task), replace(shell, X=X, y=y), key)
    for piece in pieces:
        piece.troubles = [replace(t, cause=_if_it_travels(t.cause)) for t in piece.troubles]
    return number, (pieces, time.perf_counter() - started)


def _single_threaded(task: Task) -> Task:
    """joblib limits BLAS and OpenMP in a worker, but not a model that asks for every core."""
    sweep: Any = task.recipe.sweep
    params = sweep.model.get_params() if hasattr(sweep, "model") else {}
    # LightGBM and XGBoost read None as every core.
    greedy = (-1, None) if "importance_type" in "".join(params) else (-1,)
    jobs = {
        name: 1 for name, value in params.items() if name.endswith("n_jobs") and value in greedy
    }
    if not jobs:
        return task
    sweep = copy.copy(sweep)
    sweep.model = clone(sweep.model).set_params(**jobs)
    return replace(task, recipe=replace(task.recipe, sweep=sweep))


def _if_it_travels(cause: Any) -> Any:
    """An exception that cannot be rebuilt in the parent would break the whole pool."""
    try:
        return cloudpickle.loads(cloudpickle.dumps(cause))
    except Exception:
        return None
