"""Try models on the same folds, rows and metric, so that any two can be compared."""

import json
import warnings
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.arrays import Floats, Index
from fitdoctor.engine.grid import LEARNED, Cells, Grid, Trouble
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.scoring import Answers, score_answers
from fitdoctor.engine.subset import Subset
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import with_setting
from fitdoctor.problem.blocks import block_count, jackknife_blocks
from fitdoctor.problem.data import Problem
from fitdoctor.problem.layout import Layout
from fitdoctor.problem.metric import PREDICT, PROBA, Metric, Scale
from fitdoctor.problem.splits import Split
from fitdoctor.stats.folds import Measured

MOST_TRAIN_ROWS = 2000  # on which a training error is measured

Order = tuple[Iterable["Trial"], Sequence[int]]  # trials, and the folds to run them on


@dataclass(frozen=True, eq=False)
class Trial:
    """One model at one training size. Trials of one `base` can share a sweep."""

    label: str
    base: Any
    size: int
    setting: Setting = field(default_factory=dict)
    sample: int | None = None  # which of two samples that share no rows, if not the usual rows
    train_scores: bool = False
    every_metric: bool = False  # else only the first
    takes_params: bool = True
    is_raw: bool = False  # its predictions will be raised to what the metric allows
    essential: bool = False

    @cached_property
    def estimator(self) -> Any:
        return with_setting(self.base, self.setting)


@dataclass(frozen=True)
class Cell:
    """Where the engine put one fold of a trial."""

    cells: Cells
    setting: int
    split: int

    @property
    def kept(self) -> dict[str, Any]:
        return self.cells.predictions.get((self.setting, self.split), {})

    @property
    def troubles(self) -> list[Trouble]:
        own = self.cells.troubles
        return [
            one for one, split, settings in own if split == self.split and self.setting in settings
        ]


class Trials:
    """Runs trials, and remembers their folds."""

    def __init__(
        self, engine: Engine, problem: Problem, layout: Layout, metrics: tuple[Metric, ...]
    ) -> None:
        self.engine, self.problem, self.layout, self.metrics = engine, problem, layout, metrics
        self.metric = metrics[0]
        self.blocks = jackknife_blocks(problem, block_count(self.metric))
        validated = np.concatenate([split.validation for split in layout.folds.splits])
        self._used_blocks = np.unique(self.blocks[validated])
        self.results: list[Cells] = []
        self._cells: dict[Trial, dict[int, Cell]] = defaultdict(dict)
        self._splits: dict[tuple[int, int | None], list[Split]] = {}

    @cached_property
    def scale(self) -> Scale:
        """A custom scorer's is settled by the first scores."""
        scores = [cells.validation[0].ravel() for cells in self.results]
        return self.metric.scale_for(np.concatenate([[], *scores]))

    def on(self, problem: Problem, engine: Engine | None = None) -> "Trials":
        """For the same rows with other columns, or at a later time. Both keep one record."""
        other = Trials(engine or self.engine, problem, self.layout, self.metrics)
        other.results, other._cells = self.results, self._cells
        return other

    def run(self, stage: str, *orders: Order, share: float = 0.5) -> None:
        """Run these trials on these folds, where they have not been yet. All share one queue."""
        together: dict[Any, list[Trial]] = defaultdict(list)
        for trials, folds in orders:
            for trial in dict.fromkeys(trials):
                if missing := tuple(fold for fold in folds if fold not in self._cells[trial]):
                    how = trial.size, trial.sample, trial.train_scores, trial.every_metric
                    together[missing, id(trial.base), tuple(trial.setting), how].append(trial)
        grids = [self._grid(trials, key[0]) for key, trials in together.items()]
        results = self.engine.run(self.problem, *grids, stage=stage, share=share) if grids else []
        for (key, trials), cells in zip(together.items(), results, strict=True):
            self._keep(trials, key[0], cells)

    def answer(self, trial: Trial, answers: dict[int, dict[str, Any]]) -> None:
        """Score predictions that follow from other trials' and take no new fit, by fold."""
        if self.metric.needs_model or not answers:
            return self.run("Combining models", ([trial], list(answers)))
        cells = Cells(self._grid([trial], list(answers)))
        classes = self.problem.classes if self.problem.classifies else None
        for place, said in enumerate(answers.values()):
            replies = Answers([0], tuple(said), lambda way, _, s=said: s[way][None], classes)  # type: ignore[misc]
            replies.is_final, subset = True, Subset(self.problem, cells.grid.splits[place])
            with warnings.catch_warnings(action="ignore"):  # the scorer said so of the members
                piece = score_answers(replies, subset, cells.grid)
            cells.add(replace(piece, split=place, sweep="combined predictions"))
        return self._keep([trial], list(answers), cells)

    def excuse(self, *trials: Trial) -> None:
        """Take failures off the record: these trials only asked what the model can take."""
        for cell in (cell for trial in trials for cell in self._cells[trial].values()):
            cells = cell.cells
            cells.troubles = [
                t for t in cells.troubles if t[1] != cell.split or cell.setting not in t[2]
            ]

    def has_failed(self, trial: Trial) -> bool:
        return any(trouble.is_failure for trouble in self.troubles(trial))

    def split(self, trial: Trial, fold: int) -> Split:
        folds, (size, sample) = self.layout.folds, (key := (trial.size, trial.sample))
        if key not in self._splits:
            self._splits[key] = folds.at(size) if sample is None else folds.apart(size)[sample]
        return self._splits[key][fold]

    def folds_of(self, trial: Trial) -> list[int]:
        return sorted(self._cells[trial])

    def scores(self, trial: Trial, side: str = "validation", metric: int = 0) -> Floats:
        """By fold; NaN where the trial failed or has not run."""
        scores = np.full(len(self.layout.folds), np.nan)
        for fold, cell in self._cells[trial].items():
            scores[fold] = getattr(cell.cells, side)[metric, cell.setting, cell.split]
        return scores

    def error(self, trial: Trial) -> Measured:
        table = np.full((len(self.layout.folds), 1 + len(self._used_blocks)), np.nan)
        table[:, 0] = self.scores(trial)
        for fold, cell in self._cells[trial].items():
            table[fold, 1:] = cell.cells.replicates[cell.setting, cell.split, self._used_blocks]
        return Measured(self.scale.error(table))

    def predictions(self, trial: Trial, method: str) -> dict[int, Any]:
        """Of the validation rows, by fold. Classes are their codes."""
        cells = sorted(self._cells[trial].items())
        return {fold: cell.kept[method] for fold, cell in cells if method in cell.kept}

    def validated(self, fold: int) -> Index:
        return self.layout.folds.splits[fold].validation

    def learned(self, trial: Trial) -> dict[str, float]:
        """Its boosters' rounds and its searches' picks, on the median fold."""
        found = [json.loads(text) for text in self.predictions(trial, LEARNED).values()]
        shared = set.intersection(*map(set, found)) if found else ()
        return {name: float(np.median([one[name] for one in found])) for name in shared}

    def troubles(self, trial: Trial) -> list[Trouble]:
        return [one for cell in self._cells[trial].values() for one in cell.troubles]

    def seconds(self, trial: Trial) -> Floats:
        """Of one fit, and of its scoring."""
        spent = [
            [
                times[cell.setting, cell.split]
                for times in (cell.cells.fit_seconds, cell.cells.score_seconds)
            ]
            for cell in self._cells[trial].values()
        ]
        return np.asarray(np.mean(spent, axis=0)) if spent else np.full(2, np.inf)

    def is_sound(self, trial: Trial) -> bool:
        """Whether it has run, and no fit of it failed."""
        failed = any(trouble.stage == "fit" for trouble in self.troubles(trial))
        return not failed and bool(np.isfinite(self.scores(trial)).any())

    def ranked(self, trials: Iterable[Trial]) -> list[Trial]:
        """The sound trials that were scored on the most folds, the best first."""
        scores = {trial: self.scores(trial) for trial in trials if self.is_sound(trial)}
        known = {trial: np.isfinite(scores[trial]).sum() for trial in scores}
        furthest = [trial for trial in scores if known[trial] == max(known.values())]
        return sorted(furthest, key=lambda trial: -np.nanmean(scores[trial]))

    def _grid(self, trials: list[Trial], folds: Sequence[int]) -> Grid:
        first = trials[0]
        # Labels cost a second pass of predictions, which few metrics need.
        labels = self.metric.judges in ("values", "calls") or first.every_metric
        metrics = (self.metric.with_allowed(self.problem),) if first.is_raw else self.metrics
        return Grid(
            first.base,
            [self.split(first, fold) for fold in folds],
            metrics if first.every_metric else metrics[:1],
            [trial.setting for trial in trials],
            train_scores=first.train_scores,
            most_train_rows=MOST_TRAIN_ROWS,
            keep=(PROBA, LEARNED, *[PREDICT] * labels),
            blocks=self.blocks,
            takes_params=first.takes_params,
            label=first.label,
            essential=first.essential,
        )

    def _keep(self, trials: list[Trial], folds: Sequence[int], cells: Cells) -> None:
        self.results.append(cells)
        for setting, split in np.argwhere(cells.done).tolist():
            self._cells[trials[setting]][folds[split]] = Cell(cells, setting, split)
