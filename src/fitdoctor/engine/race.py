"""Successive halving (Jamieson and Talwalkar 2016), with folds as the resource.

Every search is a race: knobs, columns, rivals and the choice of `auto`.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.stats.jackknife import standard_error

WORTH_A_STEP = 0.003  # of the error: a ladder whose best leads by less is climbed no further

Ladder = Sequence[Trial]  # the values of one knob in their order, or a single trial


@dataclass(frozen=True)
class Heat:
    """Trials that compete with one another."""

    ladders: Sequence[Ladder]
    folds: Sequence[int]
    waiting: Collection[Trial] = ()  # these join only next to the best of their ladder
    keep: int = 1  # ladders that run on every fold
    reference: Trial | None = None  # a ladder that trails it leaves, however few are left
    whole: bool = False  # nothing leaves, as where a curve is drawn


def race(trials: Trials, heats: Sequence[Heat], stage: str, share: float) -> None:
    """Run the heats side by side: on one fold, on two, and on all.

    After each rung, the worse half of the ladders leaves, and the worse half of each ladder.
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
            joined = [
                _climb(trials, heat, ladder, active)
                for heat, each in zip(heats, running, strict=True)
                for ladder, active in zip(heat.ladders, each, strict=True)
            ]
            if not any(joined):
                break
        for heat, each in zip(heats, running, strict=True):
            if not heat.whole:
                _halve(trials, heat, each, last=rung != 1)


def _climb(trials: Trials, heat: Heat, ladder: Ladder, active: list[Trial]) -> bool:
    """Let the untried neighbours of a ladder's best join it."""
    if not heat.waiting or not (ranked := trials.ranked(active)):
        return False
    best, at = trials.error(ranked[0]), ladder.index(ranked[0])
    others = [one for one in (*ranked[1:2], heat.reference) if one not in (None, ranked[0])]
    if any(
        (trials.error(one) - best).value < WORTH_A_STEP * abs(best.value) for one in others if one
    ):
        return False
    near = ladder[max(at - 1, 0) : at + 2]
    new = [one for one in near if one not in active and not trials.folds_of(one)]
    active += new
    return bool(new)


def _halve(trials: Trials, heat: Heat, running: list[list[Trial]], *, last: bool) -> None:
    for active in running:
        active[:] = trials.ranked(active)[: -(-len(active) // 2)]
    leaders = trials.ranked(active[0] for active in running if active)
    leaders = leaders[: max(heat.keep, 0 if last else -(-len(leaders) // 2))]
    for active in running:
        if active and (active[0] not in leaders or _trails(trials, active[0], heat.reference)):
            active.clear()


def _trails(trials: Trials, trial: Trial, reference: Trial | None) -> bool:
    """By one standard error of the paired difference."""
    if reference is None:
        return False
    behind = trials.error(trial) - trials.error(reference)
    return bool(behind.value > standard_error(behind.jackknife))
