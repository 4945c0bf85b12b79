"""A task is the unit of work: some cells of one grid, computed in whichever process."""

import copy
import threading
import time
import warnings
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fitdoctor.arrays import size_in_bytes
from fitdoctor.engine.grid import FAILURES, Declined, Grid, Piece, SweepFault, Trouble, declining
from fitdoctor.engine.recipes import Recipe
from fitdoctor.engine.scoring import NotANumber, describe, score_answers
from fitdoctor.engine.subset import Subset
from fitdoctor.models.given.structure import copy_of
from fitdoctor.models.given.traits import on_one_thread, takes_kernel
from fitdoctor.problem.data import Problem
from fitdoctor.problem.splits import Split

MOST_REMEMBERED, MOST_REMEMBERED_BYTES = 100, 2**26
SWALLOWED_CTRL_C = "Training interrupted by user."  # an MLP says so, and passes for fitted


@dataclass(frozen=True, eq=False)
class Task:
    grid: Grid
    recipe: Recipe
    splits: dict[int, Split]  # by their places in the grid
    wanted: list[int]  # settings

    @property
    def rows(self) -> int:
        return max(len(split.train) for split in self.splits.values())

    @property
    def cells(self) -> int:
        return len(self.splits) * len(self.wanted)

    @property
    def refits(self) -> bool:
        """Whether a failure is the estimator's own; a shared sweep's only sends cells to refits."""
        return not self.recipe.sweep.is_shared

    def on_one_thread(self) -> "Task":
        sweep = copy.copy(self.recipe.sweep)
        sweep.model = on_one_thread(sweep.model)
        return replace(self, recipe=replace(self.recipe, sweep=sweep))

    def failure(self, trouble: Trouble, done: list[Piece]) -> list[Piece]:
        """Pieces that mark this task's unfinished cells as failed."""
        empty = np.full((len(self.grid.metrics), len(self.wanted)), np.nan)
        unfinished = self.splits.keys() - {piece.split for piece in done}
        name = self.recipe.sweep.name
        return [Piece(at, self.wanted, name, empty, empty, troubles=[trouble]) for at in unfinished]


def divide(grid: Grid, recipe: Recipe, missing: Any) -> list[Task]:
    """Tasks for the missing cells [setting, split], each as large as the recipe allows."""
    together: dict[Any, dict[int, Split]] = {}
    for at in np.flatnonzero(missing.any(axis=0)).tolist():
        split, wanted = grid.splits[at], tuple(np.flatnonzero(missing[:, at]).tolist())
        owner = {"fold": split.fold, "grid": None}.get(recipe.scope, at)
        for settings in [(one,) for one in wanted] if recipe.scope == "cell" else [wanted]:
            together.setdefault((owner, settings), {})[at] = split
    return [Task(grid, recipe, splits, list(key[1])) for key, splits in together.items()]


def compute(task: Task, problem: Problem, data_key: str) -> list[Piece]:
    """The task's cells. Those that a shared sweep does not vouch for are missing."""
    pieces: list[Piece] = []
    fault = None
    if problem.fit_params and not task.grid.takes_params:
        problem = replace(problem, fit_params={})
    with warnings.catch_warnings(record=True) as heard:
        try:
            pieces.extend(_pieces(task, problem, data_key))
        except NotANumber:
            raise
        except FAILURES as error:
            if task.refits:
                pieces += task.failure(Trouble("fit", describe(error), error), pieces)
            elif not isinstance(error, Declined):
                fault = f"The sweep {task.recipe.sweep.name!r} failed ({describe(error)})."
    if any(str(warning.message) == SWALLOWED_CTRL_C for warning in heard):
        raise KeyboardInterrupt
    if fault:
        warnings.warn(f"{fault} Its cells are refitted, which is slower.", SweepFault, stacklevel=1)
    if pieces:
        pieces[0].troubles += [Trouble("warning", str(w.message), w.category) for w in heard]
    return pieces


def _pieces(task: Task, problem: Problem, data_key: str) -> Iterator[Piece]:
    # A copy, because a sweep keeps a task's shared work on itself.
    sweep = copy.copy(task.recipe.sweep)
    started = time.perf_counter()
    subsets = [_subset(task, problem, split, data_key) for split in task.splits.values()]
    sweep.prepare(subsets)
    for at in task.splits:
        subset = subsets.pop(0)  # its rows are freed as soon as it is done
        for answers in sweep.answers(subset, task.wanted):
            fit_seconds = time.perf_counter() - started
            piece = score_answers(answers, subset, task.grid)
            piece.split, piece.sweep = at, sweep.name
            piece.fit_seconds = fit_seconds / len(piece.settings)
            yield piece
            started = time.perf_counter()


def _subset(task: Task, problem: Problem, split: Split, data_key: str) -> Subset:
    recipe, most = task.recipe, task.grid.most_train_rows
    if not recipe.prefix:
        return Subset(problem, split, most, task.refits and takes_kernel(task.grid.estimator))
    key = data_key, recipe.prefix_key, split.digest, most
    remembered = _transformed.subsets
    if key not in remembered:
        subset, prefix = Subset(problem, split, most), copy_of(Pipeline(recipe.prefix))
        while (
            len(remembered) >= MOST_REMEMBERED
            or sum(size for _, size in remembered.values()) > MOST_REMEMBERED_BYTES
        ):
            remembered.popitem(last=False)
        with nullcontext() if task.refits else declining():
            subset = subset.through(prefix)
        remembered[key] = subset, 3 * size_in_bytes(subset.X("fit"))  # with its other sides
    remembered.move_to_end(key)
    return remembered[key][0]


class _Transformed(threading.local):
    """Recent subsets behind their fitted prefixes, so that the next cell need not refit them."""

    def __init__(self) -> None:
        self.subsets: OrderedDict[tuple[Any, ...], tuple[Subset, int]] = OrderedDict()


_transformed = _Transformed()


def forget_subsets() -> None:
    _transformed.subsets.clear()
