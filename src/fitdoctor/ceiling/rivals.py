"""Race the strong families, on the loss and the scale that suit the metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from fitdoctor.ceiling.baseline import Naive
from fitdoctor.ceiling.blend import Member, blend
from fitdoctor.engine.race import Heat, race
from fitdoctor.engine.trials import Trial
from fitdoctor.models.given import traits
from fitdoctor.models.given.structure import learners, parts, seeded
from fitdoctor.models.objective import SQUARED
from fitdoctor.models.rivals import Rival, first_rounds, rivals
from fitdoctor.models.target import TargetScale, target_scales
from fitdoctor.study import Study


@dataclass(frozen=True)
class Field:
    """The rivals of one study, at one training size."""

    study: Study
    size: int
    naive: Naive | None = None

    def families(self) -> list[Rival]:
        study = self.study
        if study.table.is_kernel:  # its columns are whichever rows are trained on
            return []
        classes, objective = len(study.problem.classes), study.trials.metric.objective
        if self.naive and objective.needs_positive:  # a change may well be negative
            objective = SQUARED
        return rivals(study.preparation, classes, self.size, objective)

    def scales(self) -> list[TargetScale | None]:
        """The target's scales, None for its own, by how well a linear model does on each."""
        problem, trials = self.study.problem, self.study.trials
        if problem.classifies or self.naive:
            return [None]
        scales = [None, *target_scales(problem.truth[problem.rows], grows=problem.time is not None)]
        linear = [one for one in self.families() if traits.family_of(one.model) == "linear"][:2]
        if len(scales) == 1 or not linear:
            return scales
        tried = {one: self._ladder(linear[-1], one, min(self.size, 5000))[2] for one in scales}
        trials.run(
            "Choosing the target's scale", (tried.values(), trials.layout.first_repeat), share=0.1
        )
        trials.excuse(*tried.values())
        blends = {one: blend(trials, [Member("", t, None, (), True)]) for one, t in tried.items()}
        by_trial = {found.trial: one for one, found in blends.items() if found}
        return [by_trial[trial] for trial in trials.ranked(by_trial)] or [None]

    def race(
        self, scale: TargetScale | None, own: Sequence[Any] = (), boosted: int = 2
    ) -> list[Member]:
        """Each family at its best value; the user's `own` rivals as they are."""
        study, trials = self.study, self.study.trials
        families, objective = self.families(), trials.metric.objective
        boosters = [one for one in families if one.is_boosted][::-1][:boosted]
        entries: list[tuple[str, list[Trial], bool]] = []
        waiting: list[Trial] = []
        for rival in (one for one in families if one in boosters or not one.is_boosted):
            # One booster keeps to the target's own scale, so the blend can choose between them.
            on = None if rival in boosters[:1] and boosted > 1 else scale
            on = None if rival.objective.needs_positive else on
            ladder = self._ladder(rival, on, self.size)
            entries.append((rival.words, ladder, bool(on) or rival.objective != objective))
            waiting += (
                ladder[first_rounds(self.size, len(study.problem.classes)) :] * rival.is_boosted
            )
        for model in own:
            trial = Trial(
                "your rival",
                seeded(model, study.model_seed),
                self.size,
                takes_params=False,
                is_raw=True,
            )
            entries.append((traits.describe_model(model), [trial], False))
        ladders, folds = [ladder for _, ladder, _ in entries], trials.layout.repeated
        race(
            trials, [Heat(ladders, folds, waiting, keep=len(ladders))], "Racing other models", 0.25
        )
        return [
            Member(words, best, best.estimator, ladder, offset and not study.problem.classifies)
            for words, ladder, offset in entries
            for best in trials.ranked(ladder)[:1]
        ]

    def _ladder(self, rival: Rival, scale: TargetScale | None, size: int) -> list[Trial]:
        study = self.study
        preparation = study.preparation.compact(len(study.problem.classes))
        preparation = preparation if rival.takes_sparse else preparation.dense()
        model = preparation.before(scale.around(rival.model) if scale else rival.model)
        model = seeded(self.naive.around(model) if self.naive else model, study.seed)
        holders = [p for p, part in parts(model) if rival.knob in part.get_params(deep=False)]
        name = (holders or [learners(model)[-1][0]])[-1] + rival.knob
        settings = [{name: value} if rival.knob else {} for value in rival.values]
        return [
            Trial(rival.words, model, size, one, takes_params=False, is_raw=True)
            for one in settings
        ]
