"""Run the searches together, and give their finalists every fold and the full size."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf, isnan

import pandas as pd

from fitdoctor.curves.parameter import Parameter
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.diagnosis.bench import Trial
from fitdoctor.diagnosis.candidates import try_candidates
from fitdoctor.diagnosis.features import Deriving, Scaling, Selecting
from fitdoctor.diagnosis.gains import constant_trials
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.racing import Race
from fitdoctor.diagnosis.rebalancing import Rebalancing
from fitdoctor.diagnosis.search import Patient, Proposal, Search, is_hopeless
from fitdoctor.diagnosis.tuning import Turning, turnings
from fitdoctor.problem.finding import Finding

SCREEN_ROWS = 8000  # knobs and columns are searched on no more
FINAL_ROWS = 130_000  # finalists and rival families train on no more
LEAST_ROWS = 400  # what is tried on fewer says little about a larger table
ROUNDS = 5
MOST_RETRIED = 3
# About how many of the given model's fits each stage costs, for fitting it into a time budget.
SCREEN_FITS, FINAL_FITS = 120, 40


@dataclass(frozen=True)
class Tried:
    proposals: list[Proposal]
    rivals: list[Trial]
    constant: Trial | None  # the hardest one to beat
    screen_size: int
    final_size: int
    main_knob: Turning | None
    validation_curve: ValidationCurve | None
    feature_curve: ValidationCurve | None


def try_remedies(
    patient: Patient,
    growth: Growth,
    named: Parameter | None,
    candidates: pd.DataFrame | None,
    leaks: Sequence[Finding],
) -> Tried:
    bench, floor = patient.bench, growth.curve.floor
    final = _affordable(growth, FINAL_ROWS, FINAL_FITS)
    screen = _affordable(growth, min(SCREEN_ROWS, final.size), SCREEN_FITS)
    race = Race(patient, final)
    knobs = turnings(patient, screen, named)
    selecting = Selecting(patient, screen)
    searches: list[Search] = [race, *knobs, Deriving(patient, screen), selecting]
    searches += [Scaling(patient, screen), Rebalancing(patient, screen)]
    constants = constant_trials(bench, final.size, patient.seed)
    bench.run("A constant", (constants, bench.every_fold), share=0.2)
    constant = next(iter(bench.ranked(constants)), None)
    for round_ in range(ROUNDS):
        orders = [order for search in searches for order in search.orders(round_)]
        bench.run(
            "Trying remedies",
            ([screen, final], bench.first_repeat),
            *orders,
            share=0.45 if round_ == 0 else 0.3,
        )
    proposals = _best_of_each_kind(
        patient, [p for search in searches for p in search.proposals()], growth
    )
    proposals = _finals(patient, proposals, screen, final)
    if candidates is not None:
        proposals += try_candidates(patient, final, candidates, leaks)
    main = knobs[0] if knobs else None
    return Tried(
        proposals,
        race.trials,
        constant,
        screen.size,
        final.size,
        main,
        main.curve(floor) if main else None,
        selecting.curve(floor),
    )


def _affordable(growth: Growth, most_rows: int, fits: int) -> Trial:
    """The given model's largest trial of which the time left allows this many fits."""
    left = growth.bench.engine.seconds_left
    within = [trial for trial in growth.trials if trial.size <= most_rows] or growth.trials[:1]
    within = [trial for trial in within if trial.size >= LEAST_ROWS] or within[-1:]
    # Where small subsets are hardly quicker, nothing is gained by using them.
    limit = max(left / fits, 2 * min(trial.seconds for trial in within)) if left < inf else inf
    return next(trial for trial in reversed(within) if trial.seconds <= limit)


def _best_of_each_kind(
    patient: Patient, proposals: Sequence[Proposal], growth: Growth
) -> list[Proposal]:
    bench, best = patient.bench, []

    def gain(proposal: Proposal) -> float:
        given = growth.at_most(proposal.trial.size) or growth.top
        return (bench.error(given) - bench.error(proposal.trial)).value

    for kind in dict.fromkeys(p.brief or p.kind for p in proposals):
        if rivals := [p for p in proposals if (p.brief or p.kind) == kind and not isnan(gain(p))]:
            best.append(replace(max(rivals, key=gain), among=[t for p in rivals for t in p.among]))
    return sorted(best, key=gain, reverse=True)


def _finals(
    patient: Patient, proposals: list[Proposal], screen: Trial, final: Trial
) -> list[Proposal]:
    bench = patient.bench
    screened = [
        p
        for p in proposals
        if p.trial.size == screen.size and not is_hopeless(bench, p.trial, screen)
    ]
    if screen is final:
        gaining = [
            p.trial for p in screened if (bench.error(screen) - bench.error(p.trial)).value > 0
        ]
        bench.run("Confirming", ([final, *gaining], bench.every_fold), share=0.3)
        return proposals
    # What needs more rows to pay off looks worse on a sample than it is.
    retried = [p for at, p in enumerate(screened) if at < MOST_RETRIED or p.kind == "more_complex"]
    again = {p.trial: p.trial.again(size=final.size, train_scores=False) for p in retried}
    bench.run("Confirming on more rows", (again.values(), bench.every_fold), share=0.4)
    return [
        replace(p, trial=again[p.trial], among=())
        if p.trial in again and bench.is_sound(again[p.trial])
        else p
        for p in proposals
    ]
