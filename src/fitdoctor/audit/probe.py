"""A small forest that measures what a flaw in the data does to the error."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from fitdoctor.arrays import thin
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.models.given.preparation import prepare
from fitdoctor.phrases import rough
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.data import Problem
from fitdoctor.problem.scoring import squared_metric
from fitdoctor.problem.splits import Folds, Split, make_folds
from fitdoctor.stats.folds import Measured
from fitdoctor.stats.jackknife import BLOCKS

MOST_ROWS = 3000
FOLDS = 4
LEAST_ROWS = 30  # below this, a probe measures nothing
WIDE = 50  # columns, beyond which each split looks at fewer of them


@dataclass(frozen=True)
class Probe:
    engine: Engine
    problem: Problem
    left_out: Collection[Hashable]

    def error(self, splits: list[Split] | None = None) -> Measured:
        problem, metric = self.problem, squared_metric(self.problem)
        preparation = prepare(problem.X, classify=problem.classifies, drop=self.left_out)
        kind: Any = ExtraTreesClassifier if problem.classifies else ExtraTreesRegressor
        forest = kind(20, max_features=0.5 if preparation.width <= WIDE else 0.2, random_state=0)
        splits = make_folds(problem, FOLDS, seed=0).splits if splits is None else splits
        grid = Grid(
            preparation.compact(len(problem.classes)).before(forest),
            [
                Split(thin(s.train, MOST_ROWS), thin(s.validation, MOST_ROWS), s.fold)
                for s in splits
            ],
            (metric,),
            train_scores=False,
            blocks=jackknife_blocks(problem, BLOCKS),
            takes_params=False,
            label="audit",
        )
        (cells,) = self.engine.run(problem, grid, stage="Checking the data", share=0.1)
        return cells.measured(metric.scale)

    def apart_and_mixed(self, folds: Folds) -> tuple[Measured, Measured]:
        """The error with these folds, and on the same rows with training rows drawn at random."""
        rng, apart, mixed = np.random.default_rng(0), [], []
        for split in folds.splits:
            validation = np.sort(rng.permutation(split.validation)[::2])
            others = rng.permutation(np.setdiff1d(self.problem.rows, validation))
            apart.append(Split(split.train, validation, split.fold))
            mixed.append(Split(others[: len(split.train)], validation, split.fold))
        return self.error(apart), self.error(mixed)

    def say(self, first: Measured, when: str, second: Measured, otherwise: str) -> str:
        """A sentence with both errors; none if time ran out."""
        if np.isnan(first.value - second.value):
            return ""
        errors = f"{rough(first.value)} {when} and {rough(second.value)} {otherwise}"
        return f"A small forest's {squared_metric(self.problem).scale.label} is {errors}. "
