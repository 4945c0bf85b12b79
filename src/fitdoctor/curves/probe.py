"""A small forest that measures what a flaw in the data does to the error."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor

from fitdoctor.curves.measured import BLOCKS, Measured
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.models.preparation import prepare
from fitdoctor.phrases import rough
from fitdoctor.problem.arrays import thin
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metrics import resolve_metrics
from fitdoctor.problem.splits import Folds, Split, make_folds

MOST_ROWS = 3000
FOLDS = 4
WIDE = 50  # columns, beyond which each split looks at fewer of them


@dataclass
class Probe:
    engine: Engine
    problem: Problem
    left_out: Collection[Hashable]

    def __post_init__(self) -> None:
        self.problem = replace(self.problem, fit_params={}, score_params={})
        self.metric = resolve_metrics(None, self._forest(), self.problem)[0]
        self.blocks = jackknife_blocks(self.problem, BLOCKS)

    def _forest(self, share: float = 1.0) -> Any:
        kind = (
            ExtraTreesClassifier if self.problem.task == "classification" else ExtraTreesRegressor
        )
        return kind(30, max_features=share, random_state=0)

    def error(self, splits: list[Split], left_out: Collection[Hashable] | None = None) -> Measured:
        classify = self.problem.task == "classification"
        drop = self.left_out if left_out is None else left_out
        preparation = prepare(self.problem.X, classify=classify, drop=drop)
        share = 0.5 if preparation.width <= WIDE else 0.2
        model = preparation.compact(len(self.problem.classes)).before(self._forest(share))
        thinned = [
            Split(thin(s.train, MOST_ROWS), thin(s.validation, MOST_ROWS), s.fold) for s in splits
        ]
        grid = Grid(
            model, thinned, (self.metric,), train_scores=False, blocks=self.blocks, label="audit"
        )
        (cells,) = self.engine.run(self.problem, grid, stage="Checking the data", share=0.1)
        return Measured.of(cells, self.metric.scale)

    def folds(self) -> list[Split]:
        return make_folds(self.problem, FOLDS, seed=0).splits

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
        label = self.metric.scale.label
        errors = f"{rough(first.value)} {when} and {rough(second.value)} {otherwise}"
        return f"A small forest's {label} is {errors}. "
