"""Run tasks in other processes through joblib: local workers, or a Dask cluster."""

import threading
import time
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext, suppress
from typing import Any

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from joblib.parallel import BACKENDS, get_active_backend

from fitdoctor.arrays import size_in_bytes
from fitdoctor.engine.memory import usable_bytes
from fitdoctor.engine.remote import Outcome, Parcel, greet, prepare_worker, work
from fitdoctor.errors import ArgumentError
from fitdoctor.problem.data import Problem

IDLE_SECONDS = 280  # joblib lets idle workers go after 300
BYTES_PER_WORKER = 2**29  # besides its copies of the data
COPIES_PER_WORKER = 4


class _Pool:
    """joblib keeps one pool per process, so its state is kept per process too."""

    count = 0
    warm_until = 0.0
    starting: threading.Thread | None = None


class Workers:
    def __init__(self, n_jobs: int | None, pre_dispatch: Any, verbose: int) -> None:
        if n_jobs is not None and (not hasattr(n_jobs, "__index__") or n_jobs == 0):
            raise ArgumentError(
                f"n_jobs must be a whole number, or -1 for all cores; got {n_jobs!r}."
            )
        self.n_jobs, self.pre_dispatch, self.verbose = n_jobs, pre_dispatch, verbose
        self.backend = get_active_backend()[0]
        self.is_local = type(self.backend) is BACKENDS["loky"]
        self.is_cluster = hasattr(self.backend, "client")
        self.in_use = False
        self.are_usable = True  # until something cannot be sent to them
        self._scattered: tuple[Any, Any] = None, None

    def count(self, problem: Problem) -> int:
        """As many as asked for, and as fit into memory beside their copies of the data."""
        count: int = effective_n_jobs(self.n_jobs)
        if self.is_cluster:
            return count if self.n_jobs == 1 else max(count, 2)  # with one, joblib would not send
        if self.is_local and count > 1:
            each = BYTES_PER_WORKER + COPIES_PER_WORKER * size_in_bytes(problem.X)
            return max(int(min(count, 0.8 * usable_bytes() / each)), 1)
        return count

    def are_ready(self, count: int) -> bool:
        return self.in_use or (_Pool.count == count and time.monotonic() < _Pool.warm_until)

    @staticmethod
    def are_starting() -> bool:
        return _Pool.starting is not None and _Pool.starting.is_alive()

    def start(self, count: int) -> None:
        """Start local workers in the background, while this process goes on computing."""

        def start() -> None:
            with suppress(Exception):  # the first real task will show what is wrong
                _local(count)(delayed(greet)() for _ in range(count))
                _mark_warm(count)

        if not self.are_starting():
            _Pool.starting = threading.Thread(target=start)
            _Pool.starting.start()

    def run(
        self, parcels: Iterator[Parcel], problem: Problem, count: int
    ) -> Generator[Outcome, None, None]:
        """Outcomes as they finish."""
        self.in_use = True  # from here on, joblib restarts the pool whenever it must
        if _Pool.starting is not None:
            _Pool.starting.join()
        # X and y go as direct arguments: only those are shared instead of copied.
        calls = (delayed(work)(problem.X, problem.y, parcel) for parcel in parcels)
        ahead = "2 * n_jobs" if self.pre_dispatch == "all" else self.pre_dispatch
        if count == 1:  # joblib would compute here, so a second worker stands idle
            count, ahead = 2, 1
        # The multiprocessing backend gives its results only at the end.
        how = "generator_unordered" if self.backend.supports_return_generator else "list"
        options = {"return_as": how, "batch_size": 1, "pre_dispatch": ahead}
        _Pool.warm_until = 0.0  # any failure below stops the pool
        with self._cluster_with(problem):
            make: Callable[..., Any] = _local if self.is_local else Parallel
            outcomes = make(count, verbose=self.verbose, **options)(calls)
            try:
                for outcome in outcomes:  # noqa: UP028 (`yield from` would close it, noisily)
                    yield outcome
            finally:
                with warnings.catch_warnings(action="ignore"):  # about the abandoned tasks
                    getattr(outcomes, "close", list)()
        if self.is_local:
            _mark_warm(count)

    def _cluster_with(self, problem: Problem) -> Any:
        """A Dask backend whose workers each hold this X and y already."""
        if not self.is_cluster or id(problem.X) in self.backend.data_futures:
            return nullcontext()
        if self._scattered[0] is not problem.X:
            data = [part for part in (problem.X, problem.y) if part is not None]
            backend = type(self.backend)(client=self.backend.client, scatter=data)
            self._scattered = problem.X, backend
        return parallel_config(backend=self._scattered[1])


def _local(count: int, **options: Any) -> Any:
    return Parallel(count, backend="loky", initializer=prepare_worker, **options)


def _mark_warm(count: int) -> None:
    _Pool.count, _Pool.warm_until = count, time.monotonic() + IDLE_SECONDS
