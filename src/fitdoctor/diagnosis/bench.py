"""The bench on which every model is tried: the same folds, rows and metric for all."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.curves.decomposition import Loss
from fitdoctor.curves.measured import Measured, block_count
from fitdoctor.curves.spread import Fit
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.scoring import Answers, score_answers
from fitdoctor.engine.subset import Subset
from fitdoctor.models.settings import Setting, is_slow, with_setting
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metrics import PREDICT, PROBA, Metric
from fitdoctor.problem.splits import Folds, Split

MOST_TRAIN_ROWS = 5000  # on which a training error is measured


@dataclass(eq=False)
class Trial:
    """One model at one training size. The bench fills in its folds as they are run."""

    label: str
    base: Any
    size: int
    setting: Setting = field(default_factory=dict)
    train_scores: bool = False
    keep: bool = False  # the out-of-fold predictions
    sample: int | None = None  # which of two samples that share no rows, if not the usual rows
    essential: bool = False
    cells: dict[int, tuple[Cells, int, int]] = field(default_factory=dict)  # by fold

    @cached_property
    def estimator(self) -> Any:
        return with_setting(self.base, self.setting)

    def again(self, **changes: Any) -> "Trial":
        """The same model, not yet run."""
        return replace(self, cells={}, essential=False, **changes)

    def predictions(self, fold: int) -> dict[str, Any]:
        if fold not in self.cells:
            return {}
        cells, setting, split = self.cells[fold]
        return cells.predictions.get((setting, split), {})

    def fits(self, loss: Loss) -> dict[int, Fit]:
        return {
            fold: (cells.grid.splits[split], loss.points(self.predictions(fold)[loss.method]))
            for fold, (cells, _, split) in self.cells.items()
            if loss.method in self.predictions(fold)
        }

    @property
    def seconds(self) -> float:
        """Of one fit and its scoring."""
        spent = [c.fit_seconds[s, f] + c.score_seconds[s, f] for c, s, f in self.cells.values()]
        return float(np.mean(spent)) if spent else np.inf


class Bench:
    def __init__(
        self,
        engine: Engine,
        problem: Problem,
        folds: Folds,
        metrics: tuple[Metric, ...],
        per_repeat: int,
        repeats: int,
    ) -> None:
        self.engine, self.problem, self.folds, self.metrics = engine, problem, folds, metrics
        self.scale = metrics[0].scale
        self.blocks = jackknife_blocks(problem, block_count(metrics[0]))
        self.every_fold = range(per_repeat * repeats)  # any further ones are for learning curves
        self.first_repeat = self.every_fold[:per_repeat]
        self.first_folds = self.every_fold[:2]
        self.results: list[Cells] = []
        self._splits: dict[tuple[int, int | None], list[Split]] = {}

    def curve_folds(self, model: Any) -> range:
        """Repeats of a whole curve are worth having only where fits are quick."""
        return self.first_repeat if is_slow(model) else self.every_fold

    def run(
        self, stage: str, *orders: tuple[Iterable[Trial], Sequence[int]], share: float = 0.5
    ) -> None:
        """Run these trials on these folds, where they have not been yet. All share one queue."""
        together: dict[Any, list[Trial]] = defaultdict(list)
        for trials, folds in orders:
            for trial in dict.fromkeys(trials):
                if missing := tuple(fold for fold in folds if fold not in trial.cells):
                    flags = trial.size, trial.sample, trial.train_scores, trial.keep
                    together[missing, id(trial.base), tuple(trial.setting), flags].append(trial)
        grids = [self._grid(trials, key[0]) for key, trials in together.items()]
        results = self.engine.run(self.problem, *grids, stage=stage, share=share) if grids else []
        self.results += results
        for (key, trials), cells in zip(together.items(), results, strict=True):
            for setting, split in np.argwhere(cells.done):
                trials[setting].cells[key[0][split]] = cells, setting, split

    def _grid(self, trials: list[Trial], folds: Sequence[int]) -> Grid:
        first = trials[0]
        size, sample = key = first.size, first.sample
        if key not in self._splits:
            splits = self.folds.at(size) if sample is None else self.folds.apart(size)[sample]
            self._splits[key] = splits
        return Grid(
            first.base,
            [self._splits[key][fold] for fold in folds],
            # The familiar metrics are shown for the given model only.
            self.metrics if first.train_scores and first.keep else self.metrics[:1],
            [trial.setting for trial in trials],
            train_scores=first.train_scores,
            most_train_rows=MOST_TRAIN_ROWS,
            keep=(PREDICT, PROBA) if first.keep else (),
            blocks=self.blocks,
            label=first.label,
            essential=first.essential,
        )

    def run_average(self, average: Trial, members: Sequence[Trial]) -> None:
        """Score the mean of the members' predictions, which takes no new fit."""
        folds = [f for f in self.every_fold if all(member.predictions(f) for member in members)]
        if self.metrics[0].needs_model:
            self.run("Averaging the best", ([average], folds))
            return
        cells, seconds = Cells(self._grid([average], folds)), sum(m.seconds for m in members)
        for place, fold in enumerate(folds):
            answers = self._mean([member.predictions(fold) for member in members])
            subset = Subset(self.problem, cells.grid.splits[place])
            # Whatever a scorer has against this fold, it has said of the members.
            with warnings.catch_warnings(action="ignore"), suppress(Exception):
                piece = score_answers(answers, subset, cells.grid)
                cells.add(replace(piece, split=place, fit_seconds=seconds))
                average.cells[fold] = cells, 0, place

    def _mean(self, predictions: list[dict[str, Any]]) -> Answers:
        classes = self.problem.classes if self.problem.task == "classification" else None
        method = PREDICT if classes is None else PROBA
        said = {method: np.mean([one[method] for one in predictions], axis=0)[None]}
        if classes is not None:
            said[PREDICT] = classes[said[PROBA].argmax(axis=-1)]
        return Answers([0], tuple(said), lambda way, _: said[way], classes)

    def scores(self, trial: Trial, side: str = "validation", metric: int = 0) -> Any:
        """By fold; NaN where the trial failed or has not run."""
        scores = np.full(len(self.folds), np.nan)
        for fold, (cells, setting, split) in trial.cells.items():
            scores[fold] = getattr(cells, side)[metric, setting, split]
        return scores

    def error(self, trial: Trial) -> Measured:
        replicates = np.full((len(self.folds), self.blocks.max() + 1), np.nan)
        for fold, (cells, setting, split) in trial.cells.items():
            replicates[fold] = cells.replicates[setting, split]
        return Measured(self.scale.error(self.scores(trial)), self.scale.error(replicates))

    def is_sound(self, trial: Trial) -> bool:
        """Whether it has run, and never failed where the metric was defined."""
        failed = any(
            trouble.stage == "fit" and at == split and setting in settings
            for cells, setting, split in trial.cells.values()
            for trouble, at, settings in cells.troubles
        )
        return not failed and bool(np.isfinite(self.scores(trial)).any())

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The sound trials that have run furthest, the best first."""
        sound = [trial for trial in trials if self.is_sound(trial)]
        most = max((len(trial.cells) for trial in sound), default=0)
        errors = {t: self.scale.error(self.scores(t)) for t in sound if len(t.cells) == most}
        return sorted(errors, key=lambda trial: np.nanmean(errors[trial]))
