"""Weigh models by their out-of-fold predictions: greedy selection (Caruana and others 2004).

Each fold is scored with weights that were learned on the other folds, so no pick flatters it.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitdoctor.arrays import Floats, Index
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.average import AverageClassifier, AverageRegressor
from fitdoctor.models.target import least_positive
from fitdoctor.problem import formulas
from fitdoctor.problem.metric import PREDICT, PROBA
from fitdoctor.problem.replay import score_calls

STEPS = 10  # so no member weighs less than a tenth
NEAR_THE_BEST = 0.1  # of the loss
ENOUGH_ROWS = 200  # to show how a model's error falls with its rows
LARGEST_HALF = 15_000  # rows
SHARPNESS = (1.0, 1.2, 1.5, 2.0, 3.0)
FAVOUR = np.linspace(0, 1, 7)  # powers of the classes' odds; the last suits balanced accuracy


@dataclass(frozen=True)
class Member:
    words: str
    trial: Trial
    estimator: Any  # as the user would fit it
    among: Sequence[Trial] = ()  # it was picked from these
    needs_offset: bool = False  # it was trained on another loss or scale than the metric's


@dataclass(frozen=True)
class Blend:
    trial: Trial
    members: tuple[Member, ...]  # the weightiest first
    shares: tuple[float, ...]
    rule: Any  # an average without its members

    @property
    def estimator(self) -> Any:
        return _with_members(self.rule, [member.estimator for member in self.members])


def blend(trials: Trials, members: Sequence[Member]) -> Blend | None:
    """Of those members that gave predictions on the most folds."""
    method = PROBA if trials.problem.classifies else PREDICT
    said = [(m, trials.predictions(m.trial, method)) for m in members if trials.is_sound(m.trial)]
    if not (folds := max((list(by_fold) for _, by_fold in said), key=len, default=[])):
        return None
    members = [member for member, by_fold in said if by_fold.keys() >= {*folds}]
    stacks = {f: np.array([s[f] for m, s in said if m in members]) for f in folds}
    offsets = [member.needs_offset for member in members]

    def learned_on(some: list[int]) -> tuple[Floats, Any]:
        rows = np.concatenate([trials.validated(fold) for fold in some])
        return _learn(trials, np.concatenate([stacks[f] for f in some], axis=1), rows, offsets)

    shares, rule = learned_on(folds)
    used = [at for at in np.argsort(-shares, kind="stable") if shares[at]]
    rule.weights = [rule.weights[at] for at in used]
    chosen = tuple(members[at] for at in used)
    measured = _with_members(rule, [member.trial.estimator for member in chosen])
    trial = Trial("a blend", measured, chosen[0].trial.size, takes_params=False)
    answers = {}
    for fold in folds:
        # A further repeat validates the same rows again, so only its own folds are apart.
        repeat = fold // len(trials.layout.first_repeat)
        others = [f for f in folds if f != fold and f // len(trials.layout.first_repeat) == repeat]
        answers[fold] = _answers(trials, learned_on(others or [fold])[1], stacks[fold])
    trials.answer(trial, answers)
    return Blend(trial, chosen, tuple(shares[used].tolist()), rule)


def on_halves(trials: Trials, found: Blend) -> tuple[Trial, Trial]:
    """The blend on two halves of the training rows that share none, for a few folds."""
    folds = trials.layout.first_repeat[: 1 if len(trials.validated(0)) >= ENOUGH_ROWS else 2]
    size = min(found.trial.size // 2, LARGEST_HALF)
    method = PROBA if trials.problem.classifies else PREDICT

    def half(trial: Trial, sample: int) -> Trial:
        return replace(trial, size=size, sample=sample, train_scores=False, every_metric=False)

    members = [[half(member.trial, sample) for member in found.members] for sample in (0, 1)]
    trials.run("The best model on fewer rows", *((each, folds) for each in members), share=0.3)
    halves = half(found.trial, 0), half(found.trial, 1)
    for trial, each in zip(halves, members, strict=True):
        said = [trials.predictions(member, method) for member in each]
        done = [fold for fold in folds if all(fold in one for one in said)]
        trials.answer(trial, {f: _answers(trials, found.rule, [s[f] for s in said]) for f in done})
        trials.excuse(*each, trial)  # half the rows may be too few for a model
    return halves


def offset_for(trials: Trials, predicted: Floats, rows: Index) -> tuple[float, float]:
    """The factor or the shift that makes of these predictions what the metric asks for."""
    objective, truth = trials.metric.objective, trials.problem.truth[rows]
    weights = _weights(trials, rows)
    offsets = [(1.0, 0.0)]
    if predicted.min() > 0 and truth.min() >= 0:
        offsets.append((_round(objective.best_factor(truth, predicted, weights)), 0.0))
    if objective.family == "quantile":
        offsets.append((1.0, _round(objective.best_constant(truth - predicted, weights))))
    return min(offsets, key=lambda by: objective.losses(truth, by[0] * predicted + by[1]) @ weights)


def _learn(trials: Trials, stack: Floats, rows: Index, offsets: list[bool]) -> tuple[Floats, Any]:
    """Each member's share, and the rule that combines them."""
    problem, metric, weights = trials.problem, trials.metric, _weights(trials, rows)
    truth = problem.truth[rows]
    if problem.classifies:
        by_logs = metric.judges == "probabilities" and metric.power is None
        formula = formulas.neg_log_loss if by_logs else formulas.neg_brier
        shares = _greedily(stack, lambda chances: -formula(truth, chances, weights))
        rules = [AverageClassifier((), shares.tolist(), power) for power in SHARPNESS]
        rule = max(rules, key=lambda one: float(formula(truth, one.combine(stack), weights)))
        return shares, _with_favour(trials, rule, rule.combine(stack), rows)
    objective = metric.objective
    lowest = least_positive(problem.truth[problem.rows]) if objective.needs_positive else None
    factors, shifts = np.array(
        [
            offset_for(trials, p, rows) if needed else (1, 0)
            for p, needed in zip(stack, offsets, strict=True)
        ]
    ).T

    def loss(predicted: Floats) -> Floats:
        allowed = predicted if lowest is None else predicted.clip(min=lowest)
        return np.asarray(objective.losses(truth, allowed) @ weights)

    shares = _greedily(factors[:, None] * stack + shifts[:, None], loss)
    scaled = (shares * factors).round(6).tolist()
    return shares, AverageRegressor((), scaled, _round(shares @ shifts), lowest)


def _greedily(stack: Floats, loss: Any) -> Floats:
    """From the best few, add the member, again or anew, that lowers the mean's loss most."""
    alone = np.nan_to_num(loss(stack), nan=np.inf)
    first = [at for at in alone.argsort()[:3] if alone[at] <= (1 + NEAR_THE_BEST) * alone.min()]
    counts, total = np.bincount(first, minlength=len(stack)), stack[first].sum(axis=0)
    for step in range(len(first) + 1, STEPS + 1):
        best = np.nan_to_num(loss((total + stack) / step), nan=np.inf).argmin()
        counts[best] += 1
        total += stack[best]
    return np.asarray(counts / counts.sum())


def _with_favour(trials: Trials, rule: Any, chances: Floats, rows: Index) -> Any:
    """Where the metric judges calls, rare classes may deserve calling more readily."""
    problem = trials.problem
    if not trials.metric.minds_balance(problem):
        return rule
    odds, labels = problem.class_counts.max() / problem.class_counts, problem.classes.tolist()
    scores = {}
    for power in FAVOUR.tolist():
        rule.favour = dict(zip(labels, (_round(one, 2) for one in odds**power), strict=True))
        called = rule.call(chances, problem.classes)
        scores[power] = score_calls(trials.metric, problem, rows, called), rule.favour
    rule.favour = max(scores.values(), key=lambda pair: pair[0])[1]
    return rule.set_params(favour=None) if rule.favour is scores[0][1] else rule


def _answers(trials: Trials, rule: Any, stack: Any) -> dict[str, Any]:
    combined = rule.combine(stack)
    if not trials.problem.classifies:
        return {PREDICT: combined}
    return {PROBA: combined, PREDICT: rule.call(combined, trials.problem.classes)}


def _with_members(rule: Any, members: list[Any]) -> Any:
    plain = type(rule)((), [1.0])
    if len(members) == 1 and rule.get_params() == plain.get_params():
        return members[0]
    return type(rule)(**rule.get_params() | {"members": members})


def _weights(trials: Trials, rows: Index) -> Floats:
    weights = trials.problem.weights
    return np.ones(len(rows)) if weights is None else weights[rows]


def _round(value: Any, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")
