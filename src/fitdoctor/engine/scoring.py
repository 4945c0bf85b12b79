"""The one way to score: from a sweep's answers to a piece of the grid."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from numbers import Number
from typing import Any

import numpy as np

from fitdoctor.arrays import Floats, Index, take
from fitdoctor.engine.grid import FAILURES, LEARNED, Declined, Grid, Piece, Trouble
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.errors import InputError
from fitdoctor.problem import formulas
from fitdoctor.problem.data import class_codes
from fitdoctor.problem.formulas import Array
from fitdoctor.problem.metric import DECISION, PREDICT, PROBA, Metric
from fitdoctor.problem.replay import Replay


class NotANumber(InputError):
    """A scorer broke its contract, which no other cell would keep either."""


@dataclass
class Answers:
    """What some settings of a model, fitted on one subset, say about its rows."""

    settings: list[int]
    methods: tuple[str, ...]
    respond: Callable[[str, Side], Array]  # [setting, row, ...], as the estimator would answer
    classes: Any = None
    mean_squared_error: Callable[[Side], Floats | None] | None = None  # without predicting
    model: Any = None  # the fitted estimator, where there is one
    note: str | None = None
    learned: dict[str, float] = field(default_factory=dict)
    is_final: bool = False  # no refit could answer in its place


def score_answers(answers: Answers, subset: Subset, grid: Grid) -> Piece:
    started = time.perf_counter()
    judge = _Judge(answers, subset, grid.metrics[0].lowest_prediction)
    empty = np.full((len(grid.metrics), len(answers.settings)), np.nan)
    piece = Piece(-1, answers.settings, "", empty, empty.copy())
    if answers.note:
        piece.troubles.append(Trouble("note", answers.note))

    def attempt(work: Callable[[], Any], otherwise: Any) -> Any:
        try:
            return work()
        except FAILURES as error:
            from_a_sweep = answers.model is None and not answers.is_final
            if isinstance(error, NotANumber) or (from_a_sweep and judge.is_asking):
                raise
            if from_a_sweep:  # real fits show which cells the metric refuses
                raise Declined from error
            piece.troubles.append(Trouble("score", describe(error), error))
            return otherwise

    def scores(side: Side) -> Floats:
        return np.array([attempt(partial(judge.score, m, side), [np.nan]) for m in grid.metrics])

    piece.validation = scores("validation")
    piece.score_seconds = time.perf_counter() - started
    if grid.train_scores:
        piece.train = scores("train")
    if (blocks := grid.blocks) is not None:
        whole = piece.validation[0]
        piece.replicates = attempt(lambda: judge.replicates(grid.metrics[0], blocks, whole), None)
    kept = [method for method in grid.keep if method in answers.methods]
    piece.predictions = attempt(lambda: {m: judge.aligned(m, "validation") for m in kept}, {})
    if LEARNED in grid.keep and answers.learned:
        piece.predictions[LEARNED] = np.array([json.dumps(answers.learned)])
    return piece


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {str(error).strip()}"


class _Judge:
    """Scores any number of metrics from one prediction per method and side."""

    def __init__(self, answers: Answers, subset: Subset, lowest: float | None) -> None:
        self.answers, self.subset, self.problem = answers, subset, subset.problem
        self.lowest = lowest
        self._raw: dict[tuple[str, Side], Array] = {}
        self.is_asking = False  # so an exception is the answerer's, not the metric's

    def raw(self, method: str, side: Side) -> Array:
        if (method, side) not in self._raw:
            self.is_asking = True
            values = self.answers.respond(method, side)
            self._raw[method, side] = values if self.lowest is None else values.clip(self.lowest)
            self.is_asking = False
        return self._raw[method, side]

    def aligned(self, method: str, side: Side) -> Array:
        """Labels as codes, and chances over the problem's full list of classes."""
        values, problem = self.raw(method, side), self.problem
        if problem.task == "classification" and method == PREDICT:
            return class_codes(problem.classes, values.reshape(len(values), -1))
        if not np.isfinite(values).all():
            raise ValueError("The model's predictions contain NaN or infinity.")
        if method == PREDICT:
            return values.reshape(len(values), len(self.subset.rows(side)))
        known = self.answers.classes
        if method == DECISION and values.ndim > 2:
            raise ValueError("The model ranks no two classes: its training rows had only one.")
        if method != PROBA or np.array_equal(known, problem.classes):
            return values
        chances = np.zeros((*values.shape[:2], len(problem.classes)), dtype=values.dtype)
        chances[..., np.searchsorted(problem.classes, known)] = values
        return chances

    def score(self, metric: Metric, side: Side) -> Array:
        if metric.formula is None:
            return self._call_scorer(metric, side)
        if (quick := self._from_squared_error(metric, side)) is not None:
            return quick
        truth = self.problem.truth[self.subset.rows(side)]
        return metric.apply(truth, *self._response(metric, side), self.subset.weights(side))

    def replicates(self, metric: Metric, blocks: Index, whole: Array) -> Array:
        """[setting, block]: the score without each block, where `whole` is that with all."""
        own = blocks[self.subset.rows("validation")]
        present = np.unique(own)
        scores = np.repeat(whole[:, None], blocks.max() + 1, axis=1)
        scores[:, present] = self._on_parts(metric, own != present[:, None])
        return scores

    def _on_parts(self, metric: Metric, parts: Array) -> Array:
        """[setting, part], from a mask of the validation rows for each part."""
        scores = np.full((len(self.answers.settings), len(parts)), np.nan)
        if metric.formula is None:
            for at in np.flatnonzero(parts.any(axis=1)):
                with suppress(ValueError):  # as where a part lacks a class
                    scores[:, at] = self._call_scorer(metric, "validation", parts[at].nonzero()[0])
            return scores
        method, responses = self._response(metric, "validation")
        truth = self.problem.truth[self.subset.rows("validation")]
        weights = self.subset.weights("validation")
        kept = parts * (1.0 if weights is None else weights)
        with np.errstate(invalid="ignore", divide="ignore"):
            scores[:] = [metric.apply(truth, method, one, kept) for one in responses]
        return scores

    def _response(self, metric: Metric, side: Side) -> tuple[str, Array]:
        method = next((way for way in metric.responses if way in self.answers.methods), None)
        if method is None:
            raise AttributeError(f"The model has no {' or '.join(metric.responses)}.")
        return method, self.aligned(method, side)

    def _from_squared_error(self, metric: Metric, side: Side) -> Array | None:
        formula, shortcut = metric.formula, self.answers.mean_squared_error
        if shortcut is None or metric.power is None:
            return None
        if (mse := shortcut(side)) is None:
            return None
        if formula is formulas.r2:
            truth = self.problem.truth[self.subset.rows(side)]
            return formulas.r2_from_mse(mse, truth, self.subset.weights(side))
        return -(mse**metric.power)

    def _call_scorer(self, metric: Metric, side: Side, part: Index | None = None) -> Array:
        subset, answers = self.subset, self.answers

        def cut(values: Any) -> Any:
            return values if part is None else take(values, part)

        params = subset.params(self.problem.score_params, side)
        if (weights := subset.weights(side)) is not None and metric.takes_weights:
            params = {"sample_weight": cut(weights), **params}
        y = [] if self.problem.y is None else [cut(subset.y(side))]
        if answers.model is not None and (metric.needs_model or self.problem.task == "other"):
            X = subset.X(side) if subset.prefix is None else subset.raw(side)
            return np.array([_number(metric.scorer(answers.model, cut(X), *y, **params))])

        def replayed(setting: int) -> Replay:
            return Replay(
                lambda way: cut(self.raw(way, side)[setting]), answers.methods, answers.classes
            )

        models = map(replayed, range(len(answers.settings)))
        return np.array([_number(metric.scorer(model, None, *y, **params)) for model in models])


def _number(score: Any) -> float:
    score = score.item() if getattr(score, "size", 0) == 1 else score
    if not isinstance(score, Number):
        raise NotANumber(f"scoring must return a number, got {score!r} ({type(score).__name__}).")
    return float(score)  # type: ignore[arg-type]
