"""What a search starts from, what it proposes, and how its proposals are raced."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.ceiling.baseline import Naive
from fitdoctor.engine.race import Heat, race
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.errormap.result import ErrorMap
from fitdoctor.models.given import traits
from fitdoctor.models.given.code import NotWritable, code_for
from fitdoctor.models.given.fitting import takes_weights, weight_parameter
from fitdoctor.models.given.knobs import Knob
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.structure import learners, with_setting
from fitdoctor.models.target import TargetScale
from fitdoctor.phrases import one_line
from fitdoctor.remedies.change import Change, applied, setting_of
from fitdoctor.stats.folds import simplest_place
from fitdoctor.study import Study

NO_MATTER = 0.005  # of the error: within it, the simpler of two settings is taken


@dataclass(frozen=True)
class Contest:
    """Changes that compete. Each ladder lists the values of one knob, or holds one change."""

    ladders: Sequence[Sequence[Change]]
    waiting: Collection[Change] = ()  # these are tried only next to the best of their ladder
    curve: Knob | None = None  # if its one ladder is drawn, and so runs whole
    keep: int = 1

    @property
    def changes(self) -> list[Change]:
        return [change for ladder in self.ladders for change in ladder]


@dataclass(frozen=True)
class Pick:
    change: Change
    trial: Trial
    among: Sequence[Trial] = ()  # which flatters it


@dataclass(frozen=True)
class Start:
    """The given model after some changes, and its trial."""

    study: Study
    trial: Trial
    picks: tuple[Pick, ...] = ()
    learned: dict[str, float] = field(default_factory=dict)  # by the given model's own fits
    naive: Naive | None = None
    scale: TargetScale | None = None  # the best other one for the target
    named: Knob | None = None  # by the user
    error_map: ErrorMap | None = None

    @property
    def trials(self) -> Trials:
        return self.study.trials

    @property
    def changes(self) -> list[Change]:
        return [pick.change for pick in self.picks]

    @cached_property
    def fixed(self) -> Setting:
        """A model that stops early gets fixed rounds, so its changes need no stopping set."""
        return traits.with_fixed_rounds(self.study.model, self.learned)

    @cached_property
    def model(self) -> Any:
        """The one whose parameters changes name."""
        return with_setting(self.study.model, self.fixed)

    @cached_property
    def estimator(self) -> Any:
        return applied(self.model, self.changes)

    @cached_property
    def _made(self) -> dict[Any, Any]:
        return {}

    def after(self, pick: Pick) -> "Start":
        return replace(self, trial=pick.trial, picks=(*self.picks, pick))

    def allows(self, change: Change) -> bool:
        """Fit parameters name the given model's steps and columns, so then nothing may wrap it."""
        wraps = change.wrap is not None or "" in change.setting
        barred = self.study.problem.fit_params or not traits.can_be_wrapped(self.model)
        return not (wraps and barred) and not any(map(change.excludes, self.changes))

    def trial_of(self, change: Change, *, drawn: bool = False) -> Trial:
        if not (change.setting or change.swept or change.wrap):
            return self.trial
        if change not in self._made:
            base, setting = self._for_a_sweep(change)
            label = f"trying {change.brief or change.kind.replace('_', ' ')}"
            self._made[change] = Trial(label, base, self.trial.size, setting, train_scores=drawn)
        return self._made[change]  # type: ignore[no-any-return]

    def _for_a_sweep(self, change: Change) -> tuple[Any, Setting]:
        """A ladder's changes share one base, so that a sweep can share their work."""
        key = id(change.setting) if change.setting else None, change.wrap
        unswept = [*self.changes, replace(change, swept={})]
        if key not in self._made:
            self._made[key] = change, applied(self.model, unswept, in_fold=True)
        base = self._made[key][1]
        if not change.swept or not any(one.wrap for one in unswept):
            return base, change.swept
        inner = with_setting(self.model, setting_of(unswept))
        moved = {
            old: new for (old, _), (new, _) in zip(learners(inner), learners(base), strict=False)
        }
        ((name, value),) = change.swept.items()
        leaf = name.rpartition("__")[2]
        if (prefix := moved.get(name.removesuffix(leaf))) is not None:
            return base, {prefix + leaf: value}
        return applied(self.model, [*self.changes, change], in_fold=True), {}

    def code(self, estimator: Any = None) -> str:
        """That defines `improved`: by default, this model."""
        study, estimator = self.study, self.estimator if estimator is None else estimator
        try:
            setting = {**self.fixed, **setting_of(self.changes)}
            code = code_for(estimator, None if study.is_ours else study.model, setting)
        except NotWritable:
            code = "improved = remedy.estimator  # it holds objects that code cannot rebuild"
        if study.problem.weights is None or not takes_weights(estimator):
            return code
        fit = "fitdoctor.models.fit_model(improved, X, y, weights)"
        if name := weight_parameter(estimator):
            fit = f"improved.fit(X, y, {one_line(name)}=weights)"
        return f"{code}\n# Its gain needs the weights: {fit}"


Search = Callable[[Start], Iterable[Contest]]


def run_contests(start: Start, contests: Sequence[Contest], stage: str, share: float) -> list[Pick]:
    """The best change of each kind, the best first."""
    trials, heats, entered = start.trials, [], []
    for contest in contests:
        drawn = contest.curve is not None and not start.picks
        ladders = [[one for one in ladder if start.allows(one)] for ladder in contest.ladders]
        made = [[start.trial_of(one, drawn=drawn) for one in ladder] for ladder in ladders]
        entered += [list(zip(*pair, strict=True)) for pair in zip(ladders, made, strict=True)]
        waiting = {start.trial_of(one) for one in contest.waiting if start.allows(one)}
        heats.append(Heat(made, trials.layout.repeated, waiting, contest.keep, start.trial, drawn))
    race(trials, heats, stage, share)
    tried = {trial: (change, ladder) for ladder in entered for change, trial in ladder}
    tried.pop(start.trial, None)
    if trials.metric.objective.needs_positive:  # one that predicts what is not allowed just loses
        trials.excuse(
            *(one for one in tried if all(t.stage != "fit" for t in trials.troubles(one)))
        )
    picks = []
    for kind in dict.fromkeys(change.kind for change, _ in tried.values()):
        among = [
            trial for trial in tried if tried[trial][0].kind == kind and trials.folds_of(trial)
        ]
        if ranked := trials.ranked(among):
            near = [one for one in ranked if tried[one][1] is tried[ranked[0]][1]]
            errors = np.array([trials.error(one).folds for one in near])
            slack = NO_MATTER * abs(trials.error(ranked[0]).value)
            best = near[simplest_place(errors, [tried[one][0].flexibility for one in near], slack)]
            picks.append(Pick(tried[best][0], best, among))
    return sorted(picks, key=lambda pick: -gain_of(start, pick))


def gain_of(start: Start, pick: Pick) -> float:
    """As a share of the start's error, on the folds that both ran."""
    before = start.trials.error(start.trial)
    gain = (before - start.trials.error(pick.trial)).value / (abs(before.value) or 1)
    return float(np.nan_to_num(gain, nan=-np.inf))
