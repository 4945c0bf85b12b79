"""What the schedule needs to know about a model's way of computing."""

import sys
from collections.abc import Iterator
from functools import cache
from typing import Any

from sklearn import svm
from sklearn.linear_model import LogisticRegression
from threadpoolctl import ThreadpoolController

from fitdoctor.engine.fingerprint import Fingerprinter, Unknowable
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.sweeps.ensembles import HISTOGRAM_BOOSTERS
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.settings import library_of

FAMILIAR = ("sklearn", "fitdoctor", "numpy", "builtins")
FINE_GRAINED = (*HISTOGRAM_BOOSTERS, GaussianClassifier, GaussianRegressor, LogisticRegression)
EVERY_CORE_BY_DEFAULT = ("lightgbm", "xgboost")


def parts_of(value: Any) -> Iterator[Any]:
    """An estimator, and everything among its parameters."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from parts_of(item)
    elif value is not None and not isinstance(value, str | int | float):
        yield value
        if hasattr(value, "get_params") and not isinstance(value, type):
            yield from parts_of(vars(value))


class Traits:
    def __init__(self, grid: Grid) -> None:
        parts = list(parts_of([grid.estimator, [dict(setting) for setting in grid.settings]]))
        # Known code neither crashes its process nor keeps threads of its own.
        self.familiar = all(library_of(part) in FAMILIAR for part in parts)
        self._parts = parts
        self._scorers = [metric.scorer for metric in grid.metrics if metric.formula is None]
        # On few rows, these hand their threads thousands of jobs too small to share.
        self.spins = any(isinstance(part, FINE_GRAINED) for part in parts)
        # libsvm does not return to Python, so Ctrl-C can only stop it in a worker.
        self.deaf = any(
            isinstance(part, svm.SVC | svm.SVR | svm.NuSVC | svm.NuSVR) for part in parts
        )

    @property
    def forkable(self) -> bool:
        """Whether the code reaches no library, lock or connection that a fork may break."""
        if self.familiar and not self._scorers:
            return True
        reader = Fingerprinter()
        try:
            reader.of([self._parts, self._scorers])
        except (Unknowable, RecursionError):
            return False
        return reader.libraries <= {*FAMILIAR, "scipy", "pandas", *sys.stdlib_module_names}


def greedy_parameters(model: Any) -> list[str]:
    """The `n_jobs` with which a model, or a part of it, would take every core."""
    params = model.get_params()

    def is_greedy(name: str) -> bool:
        owner = params.get(name.rpartition("__")[0], model)
        unset = params[name] is None and library_of(owner) in EVERY_CORE_BY_DEFAULT
        return unset or params[name] == -1

    return [name for name in params if name.endswith("n_jobs") and is_greedy(name)]


@cache
def thread_pools() -> Any:
    return ThreadpoolController()
