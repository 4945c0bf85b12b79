"""The final test: the chosen model, scored once on the rows that were set aside."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fitdoctor.arrays import Index, count_rows, size_in_bytes
from fitdoctor.audit.findings import wild_finding
from fitdoctor.audit.wild import find_wild
from fitdoctor.diagnosis.evidence import Attempt
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.trials import MOST_TRAIN_ROWS, Trial
from fitdoctor.problem.blocks import block_count, jackknife_blocks
from fitdoctor.problem.metric import Scale
from fitdoctor.problem.scoring import with_familiar
from fitdoctor.problem.splits import Folds, Split, shuffled
from fitdoctor.report.formats import Units
from fitdoctor.results.finding import Finding
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.folds import Measured
from fitdoctor.stats.jackknife import interval, luck
from fitdoctor.study import Study

COPY_BYTES = 2 * 10**8  # the final fit copies no more of X than this, or than half of it
FAR_ABOVE = 0.5  # of the validation error


@dataclass(frozen=True)
class FinalTest:
    error: Estimate | None = None
    optimism: Estimate | None = None
    gain: Estimate | None = None
    familiar: dict[str, float] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()
    split: Split | None = None


def expected_seconds(study: Study, seconds: float) -> float:
    """To fit once more and score the test rows, if a fold took so long."""
    return seconds * max(len(study.held) / len(study.trials.validated(0)), 1.5)


def run_final_test(study: Study, given: Trial, estimator: Any, chosen: Attempt | None) -> FinalTest:
    """Fit the estimator on all other rows, or as many as can be afforded, and test it.

    The given model follows on the same rows, as a check of the advice that nothing has flattered.
    """
    trials, work = study.trials, study.problem
    held, findings = sound_rows(study)
    whole, metrics = work.only(np.r_[work.rows, held]), trials.metrics[:1]
    own_seconds = expected_seconds(study, trials.seconds(given).sum())
    seconds = own_seconds if chosen is None else expected_seconds(study, 1.2 * chosen.seconds[0])
    split = Split(
        _training_rows(study, chosen.size if chosen else given.size, seconds, findings), held
    )
    if len(whole.classes) == len(work.classes):
        metrics = with_familiar(metrics, estimator, whole)
    else:
        findings.append(
            Finding("unseen_class", (), "The test rows have a class that no other row has.")
        )
    grid = Grid(
        estimator,
        [split],
        metrics,
        train_scores=False,
        most_train_rows=MOST_TRAIN_ROWS,
        blocks=jackknife_blocks(whole, block_count(metrics[0]), held),
        takes_params=chosen is None or chosen.is_own,
        label="test",
        essential=True,
    )
    (cells,) = study.engine.run(whole, grid, stage="Testing")
    trials.results.append(cells)
    if not (measured := cells.measured(trials.scale)).known.any():
        return FinalTest(findings=tuple(findings))
    scores = zip(metrics[1:], cells.validation[1:, 0, 0], strict=True)
    familiar = {m.scale.familiar: float(m.scale.quoted(score)) for m, score in scores}
    validation, gain = chosen.error if chosen else trials.error(given), None
    error = _with_interval(study, measured, validation, len(held))
    if chosen is not None and study.engine.seconds_left > 2 * own_seconds:
        before = replace(grid, estimator=study.model, metrics=metrics[:1], takes_params=True)
        (cells,) = study.engine.run(whole, before, stage="Testing the given model")
        paired = cells.measured(trials.scale) - measured
        gain = interval(paired.jackknife) if paired.known.any() else None
    optimism = _optimism(error, interval(validation.jackknife))
    findings += _surprises(trials.scale, error, gain, optimism, validation.value)
    return FinalTest(error, optimism, gain, familiar, tuple(findings), split)


def sound_rows(study: Study) -> tuple[Index, list[Finding]]:
    """The test rows without wild cells, which are read only now that all is chosen."""
    held, problem, findings = study.held, study.problem, []
    known = [one.rows for one in study.wild or ()]
    whole = problem.only(np.unique(np.concatenate([problem.rows, held, *known])))
    for wild in find_wild(study.table.frame[study.table.checked(study.unused)], whole):
        rows = np.intersect1d(wild.rows, held)
        is_kept = wild.column is None and study.table.keeps_target
        if 0 < len(rows) < len(held) - 2 and wild.spoils_rows(whole) and not is_kept:
            held = np.setdiff1d(held, rows)
            if not any(
                wild.values == one.values and wild.column == one.column for one in study.wild or ()
            ):
                findings.append(
                    wild_finding(study.table, replace(wild, rows=rows), "", set_aside=True)
                )
    return held, findings


def _training_rows(study: Study, size: int, seconds: float, findings: list[Finding]) -> Index:
    work = study.problem
    in_time = size * (max(study.engine.seconds_left, 0) / (seconds or 1e-9)) ** 0.5  # at worst
    in_memory = max(COPY_BYTES / size_in_bytes(work.X), 0.5) * count_rows(work.X)
    if (most := max(min(in_time, in_memory), size)) >= 0.99 * len(work.rows):
        return first_rows(study, None)
    rows, saved = first_rows(study, int(most)), "time" if in_time < in_memory else "memory"
    message = f"To save {saved}, the tested model learned from only {len(rows):,} rows."
    findings.append(Finding("test_on_fewer_rows", (), message))
    return rows


def first_rows(study: Study, most: int | None) -> Index:
    """The working rows in the order of training; of a series, the latest if they are too many."""
    work = study.problem
    rows = (
        work.rows if work.time is None else work.rows[work.time[work.rows].argsort(kind="stable")]
    )
    if most is None:
        return rows
    order = rows if work.time is not None else shuffled(work, np.random.default_rng(study.seed))
    folds = Folds([Split(order, order)], work.units, latest_last=work.time is not None)
    return folds.at(most)[0].train


def _with_interval(study: Study, error: Measured, validation: Measured, rows: int) -> Estimate:
    """A few test rows may hold none of the rare large losses that the validation rows showed."""
    validated = np.unique(
        np.concatenate(
            [study.trials.validated(f) for f in np.flatnonzero(validation.known).tolist()]
        )
    )
    expected = np.quantile(luck(validation.jackknife), 0.95) * np.sqrt(len(validated) / rows)
    own, scale = interval(error.jackknife), study.trials.scale
    return replace(own, high=max(own.high, float(own.value + expected))).clip(
        scale.lowest, scale.highest
    )


def _optimism(test: Estimate, validation: Estimate) -> Estimate:
    """The two errors are measured on different rows, so their doubts add up."""
    below = math.hypot(test.value - test.low, validation.high - validation.value)
    above = math.hypot(test.high - test.value, validation.value - validation.low)
    gap = (
        0.0
        if math.isclose(test.value, validation.value, abs_tol=1e-9)
        else test.value - validation.value
    )
    return Estimate(gap, gap - below, gap + above)


def _surprises(
    scale: Scale, error: Estimate, gain: Estimate | None, optimism: Estimate, validated: float
) -> Iterator[Finding]:
    units = Units.of(vars(scale))
    if gain is not None and gain.high < 0:
        given, changed = units.pair(error.value + gain.value, error.value)
        message = (
            f"The test rows contradict the advice: the {units.name} there is {given} as the model "
            f"is, and {changed} with the change. Check it on new rows before you follow it."
        )
        yield Finding("test_contradicts", (), message, voids=True)
    if optimism.low > FAR_ABOVE * abs(validated) > 0:
        message = (
            f"The test rows differ from the others: the {units.name} there is "
            f"{units.figure(error.value)}, far worse than in validation. What follows holds only "
            "for rows like the others."
        )
        yield Finding("harder_test", (), message, voids=True)
