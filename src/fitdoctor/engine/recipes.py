"""Choose how a grid is computed: which steps are fitted once, and which sweep takes the rest."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass

from sklearn import get_config
from sklearn.pipeline import Pipeline

from fitdoctor.arrays import as_float64, size_in_bytes, take
from fitdoctor.engine.fingerprint import Fingerprint, Unknowable
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.sweeps import SHARED
from fitdoctor.engine.sweeps.base import Steps, Sweep, is_ordinary
from fitdoctor.engine.sweeps.incremental import Incremental
from fitdoctor.engine.sweeps.plain import Plain
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import prefixed
from fitdoctor.models.given.traits import encoded_once, takes_kernel
from fitdoctor.problem.data import Problem

MOST_SHARED_BYTES = 2**26  # beyond it, a lone setting gains less from a cut than its copies cost


@dataclass(frozen=True)
class Recipe:
    sweep: Sweep
    prefix: Steps  # fitted once per subset, whatever the setting
    prefix_key: str = ""  # equal for equal prefixes, so that grids share them too

    @property
    def scope(self) -> str:
        return "subset" if self.prefix and self.sweep.scope == "grid" else self.sweep.scope


def choose_recipe(grid: Grid, problem: Problem, *, shared: bool = True) -> Recipe:
    """The first shared sweep that claims the grid, else refits."""
    if grid.incremental:
        return Recipe(Incremental(grid.estimator, grid.settings), [])
    has_params = grid.takes_params and problem.fit_params
    if grid.refit or has_params or (opened := _opened(grid, problem)) is None:
        return Recipe(Plain(grid.estimator, grid.settings), [])
    steps, settings = opened
    varied = {name.partition("__")[0] for setting in settings for name in setting}
    fixed = next((at for at, (name, _) in enumerate(steps) if name in varied), len(steps) - 1)
    if shared and problem.task != "other" and not any(m.needs_model for m in grid.metrics):
        for cut in range(fixed + 1):
            for kind in SHARED:
                if kind.scope == "grid" and not cut and not _is_dense(problem):
                    continue
                if sweep := kind.claim(steps[cut:], settings, problem):
                    return _recipe(sweep, steps[:cut])
    if not fixed or (len(settings) == 1 and size_in_bytes(problem.X) > MOST_SHARED_BYTES):
        return Recipe(Plain(grid.estimator, grid.settings), [])
    return _recipe(Plain.claim(steps[fixed:], settings, problem), steps[:fixed])


def _opened(grid: Grid, problem: Problem) -> tuple[Steps, Sequence[Setting]] | None:
    """The estimator as named steps, if handling them one by one changes nothing."""
    estimator = grid.estimator
    if get_config()["enable_metadata_routing"]:
        return None
    if type(estimator) is not Pipeline:
        named = [prefixed("model__", setting) for setting in grid.settings]
        as_it_is = any(m.needs_model for m in grid.metrics) or any("" in s for s in grid.settings)
        steps = encoded_once(estimator, None if as_it_is else problem.X)
        return None if takes_kernel(estimator) else (steps, named)
    names = {name for name, _ in estimator.steps}
    of_steps = all(key.partition("__")[0] in names for setting in grid.settings for key in setting)
    ordinary = is_ordinary(estimator, apart_from=["steps"])
    if not (of_steps and ordinary) or takes_kernel(estimator):
        return None
    return estimator.steps, grid.settings


def _is_dense(problem: Problem) -> bool:
    return as_float64(take(problem.X, problem.rows[:1])) is not None


def _recipe(sweep: Sweep, prefix: Steps) -> Recipe:
    try:
        return Recipe(sweep, prefix, Fingerprint(prefix).digest if prefix else "")
    except Unknowable:
        return Recipe(sweep, prefix, uuid.uuid4().hex)
