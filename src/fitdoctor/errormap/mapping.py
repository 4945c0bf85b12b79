"""From the out-of-fold predictions of trials that have run, to an error map."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index, thin
from fitdoctor.decomposition.parts import Loss
from fitdoctor.decomposition.spread import fits_of_trial
from fitdoctor.engine.trials import Trial
from fitdoctor.errormap.causes import MORE_ROWS, Losses, cause_of, gain_from, specialist
from fitdoctor.errormap.result import ErrorMap, Segment
from fitdoctor.errormap.segments import bin_columns, find_segments
from fitdoctor.errormap.suspects import find_suspects, pictures_of
from fitdoctor.errormap.wording import remedy_for, words_for
from fitdoctor.models.cleaning import Rule, matches
from fitdoctor.models.given.traits import describe_model
from fitdoctor.problem.blocks import means_over
from fitdoctor.problem.metric import PREDICT
from fitdoctor.stats.jackknife import Means, interval
from fitdoctor.study import Study

SEARCH_CELLS = 400_000  # rows times columns
MOST_COLUMNS = 200


def map_errors(study: Study, steps: Sequence[Trial], strongest: Trial | None) -> ErrorMap | None:
    """`steps` are the given model's learning curve. None if it has given no predictions."""
    problem = study.problem
    seen = Seen(study, steps, strongest, Loss.for_model(study.model, problem))
    if not seen.folds:
        return None
    rules = seen.rules()
    # A later rule that holds more of the error is a wide and mild one, and would hide the first.
    rules = rules[:1] + sorted(
        (rule for rule in rules[1:] if seen.share(rule) < seen.share(rules[0])),
        key=lambda rule: -seen.share(rule),
    )
    return ErrorMap(
        segments=tuple(map(seen.segment, rules)),
        suspects=find_suspects(study, seen.rows, seen.strong),
        pictures=pictures_of(problem, seen.rows, seen.given, seen.loss),
        loss=seen.loss.name if problem.classifies else study.trials.metric.objective.words,
        model=describe_model(study.model),
    )


@dataclass(frozen=True)
class Seen:
    """The rows that were validated, and what was predicted for them."""

    study: Study
    steps: Sequence[Trial]
    strongest: Trial | None
    loss: Loss

    @cached_property
    def folds(self) -> list[int]:
        trials = self.study.trials
        said = trials.predictions(self.steps[-1], self.loss.method)
        return [fold for fold in trials.layout.first_repeat if fold in said]

    @cached_property
    def _places(self) -> tuple[Index, Index]:
        """A splitter may validate a row twice. Its first prediction counts."""
        validated = np.concatenate([self.study.trials.validated(fold) for fold in self.folds])
        return np.unique(validated, return_index=True)

    @property
    def rows(self) -> Index:
        return self._places[0]

    def points(self, trial: Trial | None, loss: Loss) -> Floats | None:
        loss = replace(loss, limits=(-np.inf, np.inf)) if trial is self.strongest else loss
        fits = fits_of_trial(self.study.trials, trial, loss) if trial else {}
        if not fits.keys() >= {*self.folds}:
            return None
        return np.concatenate([fits[fold][1] for fold in self.folds])[self._places[1]]

    @cached_property
    def given(self) -> Any:
        return self.points(self.steps[-1], self.loss)

    @cached_property
    def strong(self) -> Floats:
        found = self.points(self.strongest, self.loss.by_chances())
        return self.given if found is None else found

    @cached_property
    def truth(self) -> Floats:
        return self.loss.points(self.study.problem.truth[self.rows], PREDICT)

    @cached_property
    def means(self) -> Means:
        return means_over(self.study.problem, self.rows, self.study.trials.blocks)

    @cached_property
    def losses(self) -> Floats:
        """By the metric's own loss for a row, where it has one."""
        if self.study.problem.classifies:
            return self.loss.between(self.given, self.truth)
        losses = self.study.trials.metric.objective.losses(self.truth[:, 0], self.given[:, 0])
        return np.nan_to_num(losses, nan=np.nanmax(losses, initial=0.0)).clip(min=0)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """Also the columns that the model leaves out: a site may be just what it lacks."""
        study, table = self.study, self.study.table
        skipped = {*table.identifiers, *table.constants, *study.dropped}
        return table.frame[[name for name in table.frame if name not in skipped][:MOST_COLUMNS]]

    def rules(self) -> list[Rule]:
        if self.frame.empty:
            return []
        levels = self.strong[:, 0] * (not self.study.problem.classifies)
        some = thin(np.arange(len(self.rows)), max(SEARCH_CELLS // self.frame.shape[1], 5000))
        means = Means(self.means.blocks[some], self.means.weights[some])
        columns = bin_columns(self.frame.iloc[self.rows[some]])
        return list(find_segments(columns, self.losses[some], levels[some], means))

    def share(self, rule: Rule) -> float:
        inside = matches(self.frame[list(rule)].iloc[self.rows], rule)
        return float(self.means(self.losses * inside)[0] / self.means(self.losses)[0])

    def segment(self, rule: Rule) -> Segment:
        study, means = self.study, self.means
        met, usable = matches(self.frame[list(rule)], rule), study.usable_rows
        inside, rows = met[self.rows], usable[met[usable]]
        share = self.share(rule)
        segment = Segment(
            words_for(rule, study.table, rows), rows, float(means(inside.astype(float))[0]), share,
            "unclear", rule=rule,
        )  # fmt: skip
        squares = self.loss.between(self.given, self.truth)
        given, (stronger, columns) = self._mean(squares, inside), self._stronger(inside)
        slope, everywhere = self._slope(inside), self._slope(np.ones_like(inside))
        if slope is None or everywhere is None:
            return replace(segment, remedy=remedy_for(segment))
        more = (MORE_ROWS - 1) * len(rows)
        segment = replace(
            segment,
            cause=cause_of(Losses(given, self._mean(squares, ~inside), given * stronger, slope)),
            model_gain=interval(1 - stronger).clip(-np.inf, 1).times(share),
            rows_gain=gain_from(slope, MORE_ROWS).times(share),
            random_rows_gain=gain_from(everywhere, 1 + more / len(usable)),
            more_rows=more,
        )
        segment = replace(segment, columns=columns * (segment.cause == "missed_pattern"))
        return replace(segment, remedy=remedy_for(segment))

    def _mean(self, values: Floats, where: Any) -> Floats:
        with np.errstate(all="ignore"):
            return self.means(values * where) / self.means(where * 1.0)

    def _stronger(self, inside: Any) -> tuple[Floats, tuple[str, ...]]:
        """The least loss of another model over the given one's, and the columns that it takes."""
        places, loss = np.flatnonzero(inside), self.loss
        given, frame = self.given[places], self.frame.iloc[self.rows[places]]
        some, said, used = specialist(
            frame, given, self.truth[places], self.means.blocks[places], loss
        )
        special, tried = self.strong.copy(), np.zeros_like(inside)
        special[places[some]], tried[places[some]] = said, True
        ratios = []
        for points, where in (
            (self.strong, inside),
            (special, tried),
            ((special + self.strong) / 2, tried),
        ):
            points = loss.points(points.argmax(axis=1)) if loss.is_zero_one else points
            own, theirs = (loss.between(one, self.truth) for one in (points, self.given))
            ratios.append(self._mean(own, where) / (self._mean(theirs, where) + 1e-300))
        names = tuple(self.study.table.name(frame.columns[at]) for at in used)
        return min(ratios, key=lambda ratio: ratio[0]), names

    def _slope(self, where: Any) -> Floats | None:
        """Of the learning curve inside, over its last few sizes, on log axes."""
        steps = [step for step in self.steps if 4 * step.size + 4 >= self.steps[-1].size]
        found = {step.size: self.points(step, self.loss) for step in steps}
        logs = {
            size: np.log(self._mean(self.loss.between(points, self.truth), where) + 1e-300)
            for size, points in found.items()
            if points is not None
        }
        if len(logs) < 2:
            return None
        sizes = np.log(list(logs)) - np.log(list(logs)).mean()
        return np.asarray(-sizes @ np.array(list(logs.values())) / (sizes @ sizes))
