"""Picks, chains and blends as frozen attempts, each with its words and its code."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from fitdoctor.ceiling.blend import Blend, Member, blend
from fitdoctor.diagnosis.evidence import Among, Attempt
from fitdoctor.engine.trials import Trial
from fitdoctor.models.given import traits
from fitdoctor.phrases import joined
from fitdoctor.remedies.search import Pick, Start
from fitdoctor.remedies.trying import Tried

OWN = "your model"


def members_of(given: Start, tried: Tried) -> list[Member]:
    """The forms of the given model that may join the blend."""
    if given.study.problem.fit_params:  # an average could not pass them on
        return []
    return [
        Member(OWN, start.trial, start.estimator, start.picks[-1].among if start.picks else ())
        for start in _forms(given, tried)
    ]


def _forms(given: Start, tried: Tried) -> list[Start]:
    size = given.trial.size
    special = [
        given.after(p) for p in tried.singles if not p.change.is_plain and p.trial.size == size
    ]
    if given.naive and any(start.changes[0].kind == "differencing" for start in special):
        return [start for start in special if start.changes[0].kind == "differencing"]
    forms = [*tried.chain[-1:], *tried.runners_up, *special, given]
    return list({start.trial: start for start in forms[::-1]}.values())[::-1]


@dataclass(frozen=True)
class Attempts:
    given: Start  # on the most rows that changes were tried on

    @cached_property
    def _made(self) -> dict[Trial, Attempt]:
        return {}

    def of_pick(self, pick: Pick) -> Attempt:
        return self.of_chain(self.given.after(pick))

    def of_chain(self, start: Start) -> Attempt:
        pick, earlier = start.picks[-1], start.picks[:-1]
        if pick.trial not in self._made:
            change, words = pick.change, pick.change.words
            if start.fixed and not earlier:
                words += ", with the rounds fixed where it stops now"
            before = self.of_chain(replace(start, picks=earlier)) if earlier else None
            attempt = self._attempt(pick.trial, start, start.estimator, [(pick.among, 1.0)])
            is_own = all(one.is_plain for one in start.changes)
            self._made[pick.trial] = replace(
                attempt,
                kind=change.kind,
                words=words,
                brief=change.brief,
                before=before,
                is_own=is_own,
            )
        return self._made[pick.trial]

    def of_candidate(self, pick: Pick) -> Attempt:
        attempt = self._attempt(pick.trial, self.given, pick.trial.base, [])
        code = f"{attempt.code}\n# Fit it on pandas.concat([X, candidates], axis=1)"
        change = pick.change
        return replace(
            attempt,
            kind=change.kind,
            words=change.words,
            brief=change.brief,
            code=code,
            estimator=None,
        )

    def of_blends(
        self, best: Blend | None, rivals: Sequence[Member], tried: Tried
    ) -> list[Attempt]:
        """The remedy of another model first; then the best rival alone, which is simpler."""
        trials = self.given.trials
        alone = {found.trial: found for rival in rivals if (found := blend(trials, [rival]))}
        ranked = [alone[trial] for trial in trials.ranked(alone)]
        blends = [best] if best and any(member.words != OWN for member in best.members) else []
        # A rival that is under half of the blend and still seems to match it was probably lucky.
        if not blends or best is None or 0.5 < best.shares[0] < 1:
            blends += ranked[:1]
        others = [found.trial for found in ranked]
        forms = {start.trial: start for start in _forms(self.given, tried)}
        return [
            self._of_blend(found, forms, others if len(found.members) == 1 else [])
            for found in blends
        ]

    def _of_blend(self, found: Blend, forms: dict[Trial, Start], among: Sequence[Trial]) -> Attempt:
        own = next((forms[member.trial] for member in found.members if member.trial in forms), None)
        before = self.of_chain(own) if own and own.picks else None
        names = [
            "another setting of it" if member.trial in forms else member.words
            for member in found.members
            if not (own and member.trial is own.trial)
        ]
        names = list(dict.fromkeys(names))
        if own:
            words = f"Average {'it' if before else OWN} with {joined(names)}"
        else:
            words = f"Switch to {'an average of ' * (len(names) > 1)}{joined(names)}"
        if dropped := list(dict.fromkeys(traits.special_treatments(self.given.study.model))):
            words += (
                f", without your {joined(dropped)}"
                if not own
                else f" (those without your {joined(dropped)})"
            )
        if getattr(found.rule, "favour", None):
            words += ", and call rare classes more readily"
        # What flatters the own chain counts only with that chain's share of the blend.
        picks = [(m.among, share) for m, share in zip(found.members, found.shares, strict=True)]
        attempt = self._attempt(
            found.trial, own or self.given, found.estimator, [*picks, (among, 1.0)]
        )
        fit, predict = sum(self._seconds(member.trial) for member in found.members)  # type: ignore[misc]
        models = len(found.members)
        return replace(
            attempt, words=words, before=before, is_own=False, models=models, seconds=(fit, predict)
        )

    def _attempt(
        self,
        trial: Trial,
        start: Start,
        estimator: Any,
        picks: Sequence[tuple[Sequence[Trial], float]],
    ) -> Attempt:
        trials, given = start.trials, self.given.trial
        error, folds = trials.error(trial), len(trials.layout.first_repeat)
        missed = (trials.error(given).known & ~error.known)[:folds].any()
        among = tuple(
            Among(tuple(map(trials.error, some)), share) for some, share in picks if len(some) > 1
        )
        return Attempt(
            "other_model",
            "",
            error,
            trial.size,
            picks=among,
            is_complete=trial.size == given.size
            and not missed
            and error.known.sum() >= min(folds, 2),
            seconds=tuple(self._seconds(trial)),
            code=start.code(estimator),
            estimator=estimator,
        )

    def _seconds(self, trial: Trial) -> Any:
        return self.given.trials.seconds(trial) / [1, len(self.given.trials.validated(0))]
