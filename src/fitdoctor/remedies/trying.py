"""Try each change alone, then build a chain in which each is measured on top of the others."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from fitdoctor.engine.race import WORTH_A_STEP
from fitdoctor.models.given import traits
from fitdoctor.remedies import classes, cleaning, columns, knobs, target
from fitdoctor.remedies.search import Contest, Pick, Search, Start, gain_of, run_contests

# A new remedy is one new search, listed here. These change what the model sees or learns;
SHAPING: tuple[Search, ...] = (
    target.metrics_loss,
    target.target_scale,
    target.differences,
    columns.one_scale,
    columns.derived_columns,
    columns.fewer_columns,
    classes.balanced_classes,
    cleaning.without_doubtful_rows,
    knobs.wider_searches,
)
# its knobs are then tuned to that; and these mend its answers, without a new fit.
FINISHING: tuple[Search, ...] = (target.offset, classes.thresholds)

MOST_RETRIED = 3  # on more rows than they were screened on
MOST_KNOBS = 2  # in a chain


@dataclass(frozen=True)
class Tried:
    contests: list[Contest]  # from the screening start
    singles: list[Pick]  # the best of each kind
    chain: list[Start]  # after each step
    runners_up: list[Start]  # other tunings that ran on every fold


def try_changes(screen: Start, final: Start) -> Tried:
    """Both starts are the given model; the first may train on fewer rows."""
    tuning = list(knobs.single_knobs(screen))
    others = [contest for search in SHAPING + FINISHING for contest in search(screen)]
    singles = run_contests(screen, [*tuning, *others], "Trying remedies", share=0.25)
    hopeful = [pick for pick in singles if gain_of(screen, pick) > 0]
    if final is not screen:
        # What needs more rows to pay off looks worse on a sample than it is.
        again = hopeful[:MOST_RETRIED] + [p for p in singles if p.change.kind == "more_complex"]
        confirmed = run_contests(final, _alone(again), "Confirming on more rows", share=0.3)
        singles = confirmed + [p for p in singles if p.change not in [c.change for c in confirmed]]
        hopeful = [pick for pick in confirmed if gain_of(final, pick) > 0]
    turned = {change for contest in tuning for change in contest.changes}
    chain, runners_up = [final], []

    def step(contests: Sequence[Contest]) -> bool:
        start = chain[-1]
        picks = run_contests(start, contests, "Combining remedies", share=0.3)
        done = start.trials.ranked([pick.trial for pick in picks])
        picks = [
            pick for pick in picks if pick.trial in done and gain_of(start, pick) > WORTH_A_STEP
        ]
        among = [trial for pick in picks for trial in pick.among]
        chain.extend(start.after(replace(pick, among=among)) for pick in picks[:1])
        return bool(picks)

    for pick in hopeful:
        if pick.change.is_plain and pick.change not in turned and pick.change.layer != "output":
            step(_alone([pick]))
    best_knobs, before = _alone([pick for pick in hopeful if pick.change in turned]), chain[-1]
    if joint := list(knobs.portfolio(before)):
        step(joint + best_knobs[: 1 if before.picks else None])
        made = {
            before.trial_of(change): change for change in joint[0].changes if before.allows(change)
        }
        best_of = {id(trial.base): trial for trial in before.trials.ranked(made)[::-1]}
        runners_up = [
            before.after(Pick(made[trial], trial, list(made))) for trial in best_of.values()
        ]
    else:
        quick = final is screen and not traits.is_slow(final.model)
        for _ in range(MOST_KNOBS):
            if not step(tuning if quick else best_knobs):
                break
    if chain[1:]:
        step([contest for search in FINISHING for contest in search(chain[-1])])
    return Tried([*tuning, *others], singles, chain[1:], runners_up)


def _alone(picks: Sequence[Pick]) -> list[Contest]:
    return [Contest([[change]]) for change in dict.fromkeys(pick.change for pick in picks)]
