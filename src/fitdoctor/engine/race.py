"""Successive halving (Jamieson and Talwalkar 2016), with folds as the resource.

Every search is a race: knobs, columns, rivals and the choice of `auto`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.stats.jackknife import standard_error

WORTH_A_STEP = 0.003  # of the error
DOUBT = 0.3  # standard errors: climbing needs this lead, and staying allows twice this lag

Ladder = Sequence[Trial]  # the values of one knob in their order, or a single trial


@dataclass(frozen=True)
class Heat:
    """Trials that compete with one another."""

    ladders: Sequence[Ladder]
    folds: Sequence[int]
    waiting: Collection[Trial] = ()  # these join only next to the best of their ladder
    keep: int = 1  # ladders that run on every fold
    reference: Trial | None = None  # a ladder that will not beat it leaves, however few are left
    whole: bool = False  # nothing leaves, as where a curve is drawn


def race(trials: Trials, heats: Sequence[Heat], stage: str, share: float) -> None:
    """Run the heats side by side: on one fold, on two, and on all.

    On the first two rungs, ladders are climbed. After each rung, the worse half of the ladders
    leaves, and the worse half of each ladder.
    """
    running = [
        [[one for one in ladder if one not in heat.waiting] for ladder in heat.ladders]
        for heat in heats
    ]
    for rung in (1, 2, None):
        while True:
            orders = [
                (active, heat.folds[: None if heat.whole else rung])
                for heat, each in zip(heats, running, strict=True)
                for active in each
            ]
            trials.run(stage, *orders, share=share)
            joined = [rung and _climb(trials, *pair) for pair in zip(heats, running, strict=True)]
            if not any(joined):
                break
        for heat, each in zip(heats, running, strict=True):
            if not heat.whole:
                _halve(trials, heat, each, last=rung != 1 or len(heat.folds) <= 2)


def _climb(trials: Trials, heat: Heat, running: list[list[Trial]]) -> bool:
    """Let the untried neighbours of each ladder's best join it, if one more step as good as its
    last would put it among those that are kept.
    """
    rankings = [trials.ranked(active) if heat.waiting else [] for active in running]
    bests = sorted(trials.error(ranked[0]).value for ranked in rankings if ranked)
    joined = False
    for ladder, active, ranked in zip(heat.ladders, running, rankings, strict=True):
        others = {*ranked[1:2], heat.reference} - {None, *ranked[:1]}
        if not ranked or not all(_leads(trials, ranked[0], one, DOUBT) for one in others):
            continue
        best, behind = (trials.error(one).value for one in (ranked[0], ranked[:2][-1]))
        if best == behind or 2 * best - behind <= bests[: heat.keep][-1]:
            at = ladder.index(ranked[0])
            near = ladder[max(at - 1, 0) : at + 2]
            new = [one for one in near if one not in active and not trials.folds_of(one)]
            active += new
            joined |= bool(new)
    return joined


def _halve(trials: Trials, heat: Heat, running: list[list[Trial]], *, last: bool) -> None:
    for active in running:
        active[:] = trials.ranked(active)[: -(-len(active) // 2)]
    leaders = trials.ranked(active[0] for active in running if active)
    leaders = leaders[: max(heat.keep, 0 if last else -(-len(leaders) // 2))]
    for active in running:
        doubt = 0.0 if last else -2 * DOUBT
        if active and not (
            active[0] in leaders and _leads(trials, active[0], heat.reference, doubt)
        ):
            active.clear()


def _leads(trials: Trials, trial: Trial, other: Trial | None, doubt: float) -> bool:
    """By a step's worth, once this many standard errors of the paired difference are taken off."""
    if other is None or other is trial:
        return True
    error = trials.error(trial)
    lead = trials.error(other) - error
    return not lead.value - doubt * standard_error(lead.jackknife) < WORTH_A_STEP * abs(error.value)
