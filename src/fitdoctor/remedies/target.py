"""Changes of what the model is asked to learn: the loss, the target's scale, a series' change."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from fitdoctor.ceiling.blend import Member, blend
from fitdoctor.engine.trials import Trial
from fitdoctor.models.given import traits
from fitdoctor.models.given.preparation import chain, cut_preparation
from fitdoctor.models.given.structure import prefixed, with_last_models
from fitdoctor.models.target import TargetScale
from fitdoctor.problem.metric import PREDICT
from fitdoctor.remedies.change import Change
from fitdoctor.remedies.search import Contest, Start


def metrics_loss(start: Start) -> Iterator[Contest]:
    objective, problem = start.trials.metric.objective, start.study.problem
    if problem.classifies or traits.objective_of(start.model) == objective:
        return
    # Under another scale for the target, only a quantile is still the same quantile.
    if traits.target_transformer(start.model) and objective.family != "quantile":
        return
    if setting := traits.training_on(start.model, objective, start.study.trials.layout.size):
        words = f"Train on the {objective.words}, by which the model is judged"
        yield Contest([[Change("other_loss", words, setting)]])


def target_scale(start: Start) -> Iterator[Contest]:
    """Take the log or the root, or stop taking it."""
    if found := traits.target_transformer(start.model):
        setting = prefixed(found[0], {"": found[1].regressor})
        if found[1].regressor is not None:
            yield Contest([[Change("target_scale", "Stop transforming the target", setting)]])
        return
    own = traits.objective_of(start.model)
    if start.scale is None or (own and own.needs_positive) or _minds_the_shape(start):
        return
    words = f"Learn the {start.scale.words} of the target"
    wrap = partial(_around, start.scale)
    change = Change("target_scale", words, with_last_models(start.model), wrap=wrap, layer="target")
    if start.allows(change):
        raw = replace(start.trial_of(change), is_raw=True)
        start.trials.run("Trying remedies", ([raw], start.trials.layout.repeated), share=0.2)
        yield from _with_offset(start, raw, start.scale, change)


def offset(start: Start) -> Iterator[Contest]:
    """A model that learns another loss or scale than the metric's may be off by a constant."""
    objective, model = start.trials.metric.objective, start.estimator
    if start.study.problem.classifies or _minds_the_shape(start):
        return
    if traits.objective_of(model) != objective or traits.target_transformer(start.model):
        setting = with_last_models(model) and with_last_models(start.model)
        change = Change("other_loss", "", setting, layer="output", brief="shifted predictions")
        yield from _with_offset(start, start.trial, TargetScale("", "y", "y"), change)


def differences(start: Start) -> Iterator[Contest]:
    """A tree cannot follow a series beyond its range, but it can follow the series' steps."""
    own = traits.objective_of(start.model)
    needs_positive = start.trials.metric.objective.needs_positive or (own and own.needs_positive)
    if (naive := start.naive) and not needs_positive and not traits.target_transformer(start.model):
        words = f"Predict the change from {naive.name!r}, and add it back"
        change = Change(
            "differencing", words, wrap=lambda model, _: naive.around(model), layer="target"
        )
        yield Contest([[replace(change, is_plain=False)]])


def _minds_the_shape(start: Start) -> bool:
    """A transformed target does not reach the model as the column that it was given as."""
    return start.study.problem.column_y is not None and not traits.is_known(start.model)


def _with_offset(start: Start, raw: Trial, scale: TargetScale, change: Change) -> Iterator[Contest]:
    """The way back that suits the metric is read off the predictions, without a new fit."""
    trials = start.trials
    if (found := blend(trials, [Member("", raw, None, needs_offset=True)])) is None:
        return
    factor, shift = found.rule.weights[0], found.rule.shift
    if not change.words:
        by = f"by {factor:.3g} times" if factor != 1 else f"by {shift:+.3g}"
        change = replace(
            change, words=f"Move every prediction {by}, to suit the {trials.metric.objective.words}"
        )
    change = replace(change, wrap=partial(_around, scale.moved(factor, shift, found.rule.lowest)))
    if start.allows(change) and (scale.words or (factor, shift) != (1, 0)):
        said = trials.predictions(found.trial, PREDICT)
        trials.answer(start.trial_of(change), {fold: {PREDICT: said[fold]} for fold in said})
        yield Contest([[change]])


def _around(scale: TargetScale, model: Any, in_fold: bool) -> Any:
    before, rest = cut_preparation(model)
    return chain(*before, scale.around(chain(*rest)))
