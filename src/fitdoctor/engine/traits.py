"""What the schedule needs to know about a model's way of computing."""

from collections.abc import Iterator
from functools import cache
from typing import Any

from sklearn import svm
from threadpoolctl import ThreadpoolController

from fitdoctor.engine.grid import Grid
from fitdoctor.engine.sweeps.ensembles import HISTOGRAM_BOOSTERS

FAMILIAR = ("sklearn", "fitdoctor", "numpy", "builtins")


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
        homes = [getattr(part, "__module__", None) or type(part).__module__ for part in parts]
        # Known code neither crashes its process nor keeps threads of its own.
        self.familiar = all(home.partition(".")[0] in FAMILIAR for home in homes)
        # On few rows, boosting hands its threads thousands of jobs too small to share.
        self.boosts = any(isinstance(part, HISTOGRAM_BOOSTERS) for part in parts)
        # libsvm does not return to Python, so Ctrl-C can only stop it in a worker.
        self.deaf = any(
            isinstance(part, svm.SVC | svm.SVR | svm.NuSVC | svm.NuSVR) for part in parts
        )


@cache
def thread_pools() -> Any:
    return ThreadpoolController()
