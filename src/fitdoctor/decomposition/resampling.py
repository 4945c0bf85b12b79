"""The refits behind a decomposition.

Each pass deals the rows into nine blocks. Each block is predicted by five fits: one on the other
eight blocks, two on disjoint halves of those, and two on disjoint quarters.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fitdoctor.arrays import Floats, Index
from fitdoctor.decomposition.parts import Loss, Spread
from fitdoctor.decomposition.spread import fits_of, gather
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.sweeps.batched import BatchedLeastSquares
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.blocks import random_blocks
from fitdoctor.problem.data import Problem
from fitdoctor.problem.scoring import resolve_metrics, squared_metric
from fitdoctor.problem.splits import Split, make_folds

BLOCKS = 9
# The places, in a random order of the eight other blocks, that each of the five fits takes.
ROLES = np.array(
    [
        [1, 1, 1, 1, 1, 1, 1, 1],
        [1, 1, 1, 1, 0, 0, 0, 0],
        [0, 0, 0, 0, 1, 1, 1, 1],
        [1, 0, 0, 0, 1, 0, 0, 0],
        [0, 1, 0, 0, 0, 1, 0, 0],
    ],
    dtype=bool,
)
PAIRS = ((1, 2), (3, 4))  # of roles that share no rows
FITS_PER_PASS = BLOCKS * len(ROLES)


@dataclass(frozen=True)
class Pass:
    blocks: list[Index]
    trains: NDArray[np.bool_]  # [predicted block, role, block]


def make_passes(problem: Problem, rounds: int, seed: int) -> list[Pass]:
    rng, passes = np.random.default_rng([seed, BLOCKS]), []
    roles = np.c_[ROLES, np.zeros(len(ROLES), dtype=bool)]
    for _ in range(-(-rounds // FITS_PER_PASS)):
        # Each block comes last in its own order, where no role takes it.
        places = (rng.random((BLOCKS, BLOCKS)) + np.eye(BLOCKS)).argsort().argsort()
        passes.append(Pass(random_blocks(problem, BLOCKS, rng), roles[:, places].swapaxes(0, 1)))
    return passes


def batched_spread(
    estimator: Any, problem: Problem, loss: Loss, passes: list[Pass]
) -> tuple[Spread, Floats] | None:
    """For plain least squares: the spread, and each row's out-of-fold residual."""
    solver = BatchedLeastSquares.claim(estimator, problem) if problem.time is None else None
    if solver is None:
        return None
    predicted = np.empty((len(passes), len(ROLES), len(problem.rows)))
    for fits, one in zip(predicted, passes, strict=True):
        if (by_block := solver.predict(one.blocks, one.trains)) is None:
            return None
        fits[:, np.concatenate(one.blocks)] = np.concatenate(by_block, axis=1)
    predicted = predicted.clip(*loss.limits, out=predicted)
    residuals = problem.truth - predicted[:, 0]
    lengths = [one.trains @ [len(block) for block in one.blocks] for one in passes]
    sizes, variances = np.mean(lengths, axis=(0, 1)), {}
    for pair in map(list, PAIRS):
        first, second = predicted[:, pair].swapaxes(0, 1)
        variances[sizes[pair].mean()] = ((first - second) ** 2).mean(axis=0) / 2
    ceiling = BLOCKS * residuals.var(axis=0, ddof=1) if len(passes) > 1 else None
    spread = Spread(problem.rows, sizes[0], (residuals**2).mean(axis=0), variances, ceiling)
    return spread, residuals.mean(axis=0)


def refitted_spreads(
    engine: Engine,
    estimator: Any,
    settings: Sequence[Setting],
    problem: Problem,
    loss: Loss,
    passes: list[Pass],
) -> tuple[list[Spread | None], Cells]:
    """A spread for each setting, for any estimator."""
    forward = None if problem.time is None else make_folds(problem, BLOCKS, seed=0).splits
    by_role: list[list[Split]] = [[] for _ in ROLES]
    for one in passes:
        for held, roles in enumerate(one.trains):
            fold = len(by_role[0])
            for splits, taken in zip(by_role, roles, strict=True):
                train = np.concatenate([one.blocks[at] for at in np.flatnonzero(taken)])
                validation = one.blocks[held]
                if forward is not None:
                    window = forward[held % len(forward)]
                    train = window.train[np.isin(window.train, train)]
                    validation = window.validation
                splits.append(Split(train, validation, fold))
    metric: tuple[Any, ...] = (squared_metric(problem),)
    if loss.is_zero_one:
        metric = resolve_metrics("accuracy", estimator, problem)
    everything = [split for splits in by_role for split in splits]
    grid = Grid(
        estimator,
        everything,
        metric,
        settings,
        train_scores=False,
        keep=(loss.method,),
        label="resamples",
        essential=True,
    )
    (cells,) = engine.run(problem, grid, stage="Resampling", share=0.7)
    count, spreads = len(by_role[0]), []
    for setting in range(len(settings)):
        fits = [
            fits_of(cells, loss, setting, range(role * count, (role + 1) * count))
            for role in range(len(ROLES))
        ]
        spreads.append(gather(problem, loss, fits[0], [(fits[a], fits[b]) for a, b in PAIRS]))
    return spreads, cells
