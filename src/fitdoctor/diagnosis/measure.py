"""Run every fit of a diagnosis, and freeze the outcome. Nothing is decided here."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats
from fitdoctor.ceiling.baseline import best_constant, find_naive
from fitdoctor.ceiling.blend import Blend, Member, blend, on_halves
from fitdoctor.ceiling.rivals import Field
from fitdoctor.curves.of_trials import is_flat, learning_curve_of, validation_curve_of
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.decomposition.noise import estimate_noise, spread_of_blend
from fitdoctor.decomposition.parts import Decomposition, Loss, Spread, decompose
from fitdoctor.decomposition.spread import fits_of_trial, spread_of_curve
from fitdoctor.diagnosis.attempts import Attempts, members_of
from fitdoctor.diagnosis.evidence import Evidence
from fitdoctor.engine.trials import Trial
from fitdoctor.errormap.mapping import map_errors
from fitdoctor.models.given import traits
from fitdoctor.models.given.knobs import Knob
from fitdoctor.problem.blocks import means_over
from fitdoctor.problem.metric import PREDICT
from fitdoctor.remedies.candidates import try_candidates
from fitdoctor.remedies.search import Contest, Start
from fitdoctor.remedies.trying import Tried, try_changes
from fitdoctor.results.finding import Finding
from fitdoctor.study import Study

SCREEN_ROWS = 8000  # single changes are searched on no more
FINAL_ROWS = 130_000  # chains and rivals train on no more
LEAST_ROWS = 400  # what is tried on fewer says little about a larger table
# About how many of the given model's fits each stage costs, for fitting it into a time budget.
SCREEN_FITS, FINAL_FITS = 80, 50


@dataclass(frozen=True)
class Asked:
    """The arguments of `diagnose` that say what to try."""

    rows: int  # that the user would train on
    noise: float | None = None
    knob: Knob | None = None
    candidates: pd.DataFrame | None = None
    rivals: Sequence[Any] = ()
    tries_changes: bool = True


@dataclass(frozen=True)
class Measurement:
    evidence: Evidence
    start: Start  # the given model, on the rows on which its knobs were tried
    tried: Tried
    drawn: list[Trial]  # at each value of the validation curve
    best: Blend | None = None
    spread: Spread | None = None
    feature_curve: ValidationCurve | None = None
    baseline_words: str = "a constant guess"
    findings: Sequence[Finding] = ()


def measure(study: Study, steps: list[Trial], asked: Asked) -> Measurement:
    """`steps` are the given model's learning curve."""
    trials, problem = study.trials, study.problem
    size = (top := _affordable(study, steps, FINAL_ROWS, FINAL_FITS)).size
    constant, naive = best_constant(trials, size), find_naive(study)
    guesses = {constant: "a constant guess"} if constant else {}
    if naive:
        guess = Trial("a naive forecast", naive.around(None), size, takes_params=False, is_raw=True)
        trials.run("A naive forecast", ([guess], trials.layout.repeated), share=0.1)
        guesses[guess] = f"repeating {naive.name!r}"
    baseline = next(iter(trials.ranked(guesses)), None)
    field = Field(study, size, naive)
    scales = field.scales() if asked.tries_changes else [None]
    rivals, findings = list[Member](), list[Finding]()
    if asked.tries_changes:
        # Its own portfolio stands in for our boosters, where it is the same kind of model.
        is_ours = traits.boosts_like_ours(study.model, trials.metric.objective) and not naive
        rivals = field.race(scales[0], asked.rivals, 0 if is_ours else 2)
    so_far = blend(trials, [Member("", top, None), *rivals]) if rivals else None
    final = Start(
        study,
        top,
        error_map=map_errors(study, steps, so_far.trial if so_far else None),
        learned=trials.learned(steps[-1]),
        naive=naive,
        scale=next(filter(None, scales), None),
        named=asked.knob,
    )
    screened = _affordable(study, steps, min(SCREEN_ROWS, size), SCREEN_FITS)
    screen = final if screened is final.trial else replace(final, trial=screened)
    attempts = Attempts(final)
    tried = try_changes(screen, final) if asked.tries_changes else Tried([], [], [], [])
    members = members_of(final, tried) + rivals
    if naive and baseline is not constant and baseline is not None:
        members.append(Member(guesses[baseline], baseline, baseline.base))
    best = blend(trials, members) if len(members) > 1 else None
    singles = [attempts.of_pick(pick) for pick in tried.singles]
    chains = [attempts.of_chain(start) for start in tried.chain]
    others = attempts.of_blends(best, rivals, tried)
    if asked.candidates is not None:
        picks, findings = try_candidates(final, asked.candidates)
        singles += [attempts.of_candidate(pick) for pick in picks]

    loss = Loss.for_model(study.model, problem, zero_one=trials.metric.is_error_rate)
    spread, halves = spread_of_curve(study, steps, loss), on_halves(trials, best) if best else None
    shown = {
        contest.changes[0].kind == "fewer_features": contest
        for contest in tried.contests
        if contest.curve
    }
    knob_curve, drawn = _curve_of(screen, main := shown.get(False), asked.noise)
    feature_curve = _curve_of(screen, shown.get(True), asked.noise)[0]
    is_sound = best is not None and len(rivals) >= min(len(field.families()) - 2, 2) > 0
    evidence = Evidence(
        rows=asked.rows,
        curve=learning_curve_of(trials, steps, asked.noise),
        by_size={step.size: trials.error(step) for step in steps},
        baseline=trials.error(baseline) if baseline else None,
        singles=(*singles, *others[:1]),
        chains=(*chains, *others[1:]),
        leads=_leads(study, constant, [steps[-1], *(m.trial for m in members)], best),
        ceiling=trials.error(best.trial) if best and is_sound else None,
        ceiling_halved=trials.error(halves[0]).beside(trials.error(halves[1])) if halves else None,
        halved_size=halves[0].size if halves else 0,
        parts=_parts(study, loss, spread, best, halves, asked.rows, asked.noise),
        knob_curve=knob_curve,
        knob_unit=main.curve.unit if main and main.curve else "",
        family=traits.family_of(study.model),
        power=trials.metric.power,
        unit="groups"
        if problem.groups is not None
        else "rows"
        if problem.time is None
        else "history",
        units=problem.unit_count,
        fit_seconds=float(trials.seconds(steps[-1])[0]),
        cut_short=not all(cells.done.all() for cells in trials.results),
        is_flat=is_flat([trials.error(step).value for step in steps]),
    )
    words = guesses[baseline] if baseline else "a constant guess"
    return Measurement(evidence, screen, tried, drawn, best, spread, feature_curve, words, findings)


def _affordable(study: Study, steps: list[Trial], most_rows: int, fits: int) -> Trial:
    """The given model's largest trial of which the time left allows this many fits."""
    within = [trial for trial in steps if trial.size <= most_rows] or steps[:1]
    within = [trial for trial in within if trial.size >= LEAST_ROWS] or within[-1:]
    seconds = {trial: study.trials.seconds(trial).sum() for trial in within}
    # Where small subsets are hardly quicker, nothing is gained by using them.
    limit = max(study.engine.seconds_left / fits, 2 * min(seconds.values()))
    return next(trial for trial in reversed(within) if seconds[trial] <= limit)


def _curve_of(
    start: Start, contest: Contest | None, noise: float | None
) -> tuple[ValidationCurve | None, list[Trial]]:
    """Of the values that ran, ascending; and their trials."""
    if (
        contest is None
        or (knob := contest.curve) is None
        or not all(map(start.allows, contest.changes))
    ):
        return None, []
    along = [start.trial_of(change) for change in contest.changes]
    places = [at for at, trial in enumerate(along) if np.isfinite(start.trials.scores(trial)).any()]
    if sizes := knob.flexibility:
        places.sort(key=lambda at: abs(sizes[at]))
    along = [along[at] for at in places]
    if len(along) < 2:
        return None, along
    return validation_curve_of(start.trials, knob.only(places), along, start.trial, noise), along


def _leads(
    study: Study, constant: Trial | None, tried: list[Trial], best: Blend | None
) -> tuple[Floats, ...]:
    """By recall and its like, a constant is hard to beat however much the columns say. So where
    there are probabilities, a lead is one in the Brier score.
    """
    trials, problem = study.trials, study.problem
    tried = [*tried, *([best.trial] if best else [])]
    if constant is None:
        return ()
    loss = Loss.for_model(study.model, problem).by_chances()
    by_chances = (
        [fits for one in tried if (fits := fits_of_trial(trials, one, loss))]
        if problem.classifies
        else []
    )
    if not by_chances:
        base = trials.error(constant)
        return tuple((base - trials.error(one)).jackknife / (abs(base.value) or 1) for one in tried)
    found = []
    for fits in by_chances:
        rows = np.concatenate([split.validation for split, _ in fits.values()])
        truth, means = (
            loss.points(problem.truth[rows], PREDICT),
            means_over(problem, rows, trials.blocks),
        )
        own = means(loss.between(np.concatenate([points for _, points in fits.values()]), truth))
        plain = means(loss.between(np.average(truth, axis=0, weights=means.weights), truth))
        found.append((plain - own) / (plain[0] or 1))
    return tuple(found)


def _parts(
    study: Study, loss: Loss, spread: Spread | None, best: Blend | None,
    halves: tuple[Trial, Trial] | None, rows: int, noise: float | None,
) -> Decomposition | None:  # fmt: skip
    if spread is None:
        return None
    trials = study.trials
    if noise is None:
        spreads = [
            spread,
            spread_of_blend(trials, best.trial, halves, loss) if best and halves else None,
        ]
        floor = estimate_noise(
            study, spreads, loss, trials.blocks, by_neighbours=study.engine.seconds_left > 0
        )
    else:
        floor = loss.known_noise(noise)
    return decompose(
        spread, means_over(study.problem, spread.rows, trials.blocks), loss, rows, floor
    )
