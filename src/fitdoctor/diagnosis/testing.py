"""The final test: the chosen model, scored once on the rows that were set aside."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from fitdoctor.curves.measured import Measured, block_count
from fitdoctor.diagnosis.bench import MOST_TRAIN_ROWS, Bench, Trial
from fitdoctor.engine.grid import Grid
from fitdoctor.problem.arrays import Index, count_rows, size_in_bytes
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import with_familiar
from fitdoctor.problem.splits import Folds, Split, shuffled

COPY_BYTES = 2 * 10**8  # the final fit copies no more of X than this, or than half of it


@dataclass(frozen=True)
class Tested:
    error: Estimate | None = None
    optimism: Estimate | None = None
    gain: Estimate | None = None
    familiar: dict[str, float] = field(default_factory=dict)
    findings: tuple[Finding, ...] = ()


def expected_seconds(bench: Bench, trial: Trial, held: Index) -> float:
    """To fit this trial once more and score the test rows, which may outnumber a fold's."""
    return trial.seconds * max(len(held) / len(bench.folds.splits[0].validation), 1.5)


def score_once(bench: Bench, chosen: Trial, given: Trial, held: Index, seed: int) -> Tested:
    """Fit the chosen model on all other rows, or as many as can be afforded, and test it.

    The given model follows on the same rows, as a check of the advice that nothing has flattered.
    """
    work, metrics = bench.problem, bench.metrics[:1]
    whole = work.only(np.r_[work.rows, held])
    split, findings = _final_split(bench, chosen, held, seed)
    if len(whole.classes) == len(work.classes):
        metrics = with_familiar(metrics, chosen.estimator, whole)
    else:
        message = "The test rows have a class that no other row has."
        findings.append(Finding("unseen_class", (), message))
    grid = Grid(
        chosen.estimator,
        [split],
        metrics,
        train_scores=False,
        most_train_rows=MOST_TRAIN_ROWS,
        blocks=jackknife_blocks(whole, block_count(metrics[0]), held),
        label="test",
        essential=True,
    )
    (cells,) = bench.engine.run(whole, grid, stage="Testing")
    bench.results.append(cells)
    if not (measured := Measured.of(cells, bench.scale)).known.any():
        return Tested()
    scores = zip(metrics[1:], cells.validation[1:, 0, 0], strict=True)
    familiar = {m.scale.familiar: float(m.scale.quoted(score)) for m, score in scores}
    error = _with_interval(measured, bench, chosen, len(held))
    gain = None
    if chosen is not given and bench.engine.seconds_left > 2 * expected_seconds(bench, given, held):
        before = replace(grid, estimator=given.estimator, metrics=metrics[:1])
        (cells,) = bench.engine.run(whole, before, stage="Testing the given model")
        paired = Measured.of(cells, bench.scale) - measured
        gain = paired.estimate() if paired.known.any() else None
    return Tested(error, _optimism(error, bench.error(chosen)), gain, familiar, tuple(findings))


def _final_split(
    bench: Bench, chosen: Trial, held: Index, seed: int
) -> tuple[Split, list[Finding]]:
    work = bench.problem
    if work.time is None:
        folds = Folds([Split(shuffled(work, np.random.default_rng(seed)), held)], work.units)
    else:
        history = work.rows[work.time[work.rows].argsort(kind="stable")]
        folds = Folds([Split(history, held)], latest_last=True)
    spare = max(bench.engine.seconds_left, 0) / expected_seconds(bench, chosen, held)
    in_time = chosen.size * spare**0.5  # a fit's time may grow as the square of its rows
    in_memory = max(COPY_BYTES / size_in_bytes(work.X), 0.5) * count_rows(work.X)
    (split,) = folds.at(int(min(max(min(in_time, in_memory), chosen.size), len(work.rows))))
    if len(split.train) >= 0.99 * len(work.rows):
        return split, []
    saved = "time" if in_time < in_memory else "memory"
    message = f"To save {saved}, the tested model learned from only {len(split.train):,} rows."
    return split, [Finding("test_on_fewer_rows", (), message)]


def _with_interval(error: Measured, bench: Bench, chosen: Trial, rows: int) -> Estimate:
    """A few test rows may hold none of the rare large losses that the validation rows showed."""
    validated = np.concatenate([bench.folds.splits[fold].validation for fold in chosen.cells])
    expected = bench.error(chosen).margins * np.sqrt(len(np.unique(validated)) / rows)
    below, above = error.margins[0], max(error.margins[1], expected[1])
    estimate = Estimate(error.value, float(error.value - below), float(error.value + above))
    return estimate.clip(bench.scale.lowest, bench.scale.highest)


def _optimism(test: Estimate, validation: Measured) -> Estimate:
    """The two errors are measured on different rows, so their doubts add up."""
    margins = test.value - test.low, test.high - test.value
    below, above = np.hypot(margins, validation.margins[::-1])
    gap = 0.0 if math.isclose(test.value, validation.value) else test.value - validation.value
    return Estimate(gap, float(gap - below), float(gap + above))
