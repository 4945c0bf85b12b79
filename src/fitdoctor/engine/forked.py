"""Workers that are copies of this process.

A fresh worker spends over a second importing scikit-learn. A fork starts at once and shares the
data's memory, but is safe only on Linux, with no other thread running, and for code that we know.
"""

import multiprocessing
import sys
import threading
import warnings
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from itertools import islice
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse

from fitdoctor.engine.remote import Outcome, Parcel, follow_parent, work
from fitdoctor.engine.traits import thread_pools
from fitdoctor.problem.data import Problem

_inherited: list[Any] = []  # X and y, in a worker


class Forked:
    def __init__(self) -> None:
        self._pool: ProcessPoolExecutor | None = None
        self._children: set[Any] = set()
        self._data: tuple[Any, Any] = None, None

    def holds(self, problem: Problem) -> bool:
        return self._pool is not None and self._data[0] is problem.X and self._data[1] is problem.y

    def can_take(self, problem: Problem) -> bool:
        X = problem.X
        plain = isinstance(X, np.ndarray | pd.DataFrame | pd.Series | list) or sparse.issparse(X)
        alone = self._pool is not None or threading.active_count() == 1
        allowed = sys.platform == "linux" and not multiprocessing.current_process().daemon
        return allowed and alone and plain and not (problem.fit_params or problem.score_params)

    def run(
        self, parcels: Iterator[Parcel], problem: Problem, count: int
    ) -> Generator[Outcome, None, None]:
        """Outcomes as they finish."""
        if not self.holds(problem):
            self._fork(problem, count)
        assert self._pool is not None
        running: set[Future[bytes]] = set()
        try:
            while True:
                for parcel in islice(parcels, count + 1 - len(running)):
                    running.add(self._pool.submit(_work, cloudpickle.dumps(parcel)))
                if not running:
                    return
                done, running = wait(running, return_when=FIRST_COMPLETED)
                yield from (cloudpickle.loads(future.result()) for future in done)
        except BaseException:
            self.close()
            raise

    def _fork(self, problem: Problem, count: int) -> None:
        self.close()
        thread_pools()  # looked up once here, not in every worker
        self._data, others = (problem.X, problem.y), set(multiprocessing.active_children())
        self._pool = ProcessPoolExecutor(
            count, multiprocessing.get_context("fork"), _settle, self._data
        )
        # Python counts the idle threads of BLAS and Arrow too, which both prepare for a fork.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            self._pool.submit(int)  # the first task makes the forks
        self._children = set(multiprocessing.active_children()) - others

    def close(self) -> None:
        if self._pool is not None:
            for child in self._children:
                child.kill()
            self._pool.shutdown(cancel_futures=True)
            self._pool, self._children, self._data = None, set(), (None, None)


def _settle(X: Any, y: Any) -> None:
    thread_pools().limit(limits=1)  # OpenMP's other threads did not survive the fork
    np.random.seed()  # or every worker would draw the same numbers
    _inherited[:] = X, y
    follow_parent()


def _work(parcel: bytes) -> bytes:
    """Through cloudpickle, since the pool's own pickling refuses lambdas and local classes."""
    X, y = _inherited
    return bytes(cloudpickle.dumps(work(X, y, cloudpickle.loads(parcel))))
