"""The test rows: set aside before anything else, and scored once at the end."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.measured import Measured, block_count
from fitdoctor.diagnosis.bench import MOST_TRAIN_ROWS, Bench, Trial
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.problem.arrays import Index, count_rows, size_in_bytes, stack
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.data import Problem, check_features, group_codes, require_target, time_ranks
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import with_familiar
from fitdoctor.problem.splits import Folds, Split, shuffled, split_off_test

LEAST_ROWS = 20
LEAST_TEST_ROWS = 2
COPY_BYTES = 2 * 10**8  # the final fit copies no more of X than this, or than half of it


@dataclass(frozen=True)
class Tested:
    error: Estimate | None = None
    familiar: dict[str, float] | None = None
    findings: tuple[Finding, ...] = ()


def append_test_table(
    X: Any, y: Any, test: tuple[Any, ...], **per_row: Any
) -> tuple[Any, Any, Index, dict[str, Any]]:
    """The user's test table below X, as rows that belong to no earlier group or time."""
    X, X_test = check_features(X), check_features(test[0])
    own, added = count_rows(X), count_rows(X_test)
    if count_rows(test[1]) != added:
        raise InputError(
            f"The test table has {added:,} rows and its target {count_rows(test[1]):,}."
        )
    for name, values in per_row.items():
        if values is not None and values is not False and count_rows(values) == own:
            per_row[name] = _extended(name, values, added, test)
    return (
        stack(X, X_test),
        np.concatenate([np.asarray(y), np.asarray(test[1])]),
        np.arange(own, own + added),
        per_row,
    )


def _extended(name: str, values: Any, added: int, test: tuple[Any, ...]) -> Any:
    if name == "sample_weight":
        return np.r_[np.asarray(values, dtype=float), test[2] if len(test) > 2 else np.ones(added)]
    codes = time_ranks(values) if name == "time" else group_codes(values)
    return np.r_[codes, codes.max() + 1 + np.arange(added)]


def set_aside(
    engine: Engine, checkup: Checkup, test_size: Any, test: Any, seed: int
) -> tuple[Problem, Index]:
    """The problem on the rows that may be used, and the test rows."""
    problem = checkup.problem
    require_target(problem, LEAST_ROWS)
    if test is None:
        problem = checkup.without_copies(problem)
        require_target(problem, LEAST_ROWS)
        share = _share(test_size, len(problem.rows))
        problem = checkup.with_hidden_structure(
            engine, problem, lambda one: split_off_test(one, share, seed)[1]
        )
        work, held = split_off_test(problem, share, seed)
    else:
        held = _checked_rows(test, problem.rows)
        # With the test rows last, a row that both sides share stays on the training side only.
        problem = checkup.without_copies(
            problem.only(np.r_[np.setdiff1d(problem.rows, held), held])
        )
        work, held = np.setdiff1d(problem.rows, held), np.intersect1d(problem.rows, held)
        problem = checkup.with_hidden_structure(engine, problem.only(work))
        if problem.groups is not None:
            work = work[~np.isin(problem.groups[work], problem.groups[held])]
        if len(held) < LEAST_TEST_ROWS or not len(work):
            raise InputError(
                "The test rows repeat the other rows or their groups. Test on new ones."
            )
    problem = problem.only(work)
    require_target(problem, LEAST_ROWS // 2)
    return problem, held


def _share(test_size: Any, rows: int) -> float:
    if isinstance(test_size, Real):
        share = (
            float(test_size) / rows if isinstance(test_size, int | np.integer) else float(test_size)
        )
        if LEAST_TEST_ROWS <= share * rows < rows:
            return share
    raise InputError(
        f"test_size must be a share between 0 and 1, or a number of rows, that leaves at least "
        f"{LEAST_TEST_ROWS} test rows; got {test_size!r}."
    )


def _checked_rows(test: Any, rows: Index) -> Index:
    try:
        return np.unique(rows[np.asarray(test)])
    except (IndexError, ValueError):
        raise InputError(
            "test must be (X_test, y_test), or places of rows in X, or a mask."
        ) from None


def expected_seconds(bench: Bench, trial: Trial, held: Index) -> float:
    """To fit this trial once more and score the test rows, which may outnumber a fold's."""
    return trial.seconds * max(len(held) / len(bench.folds.splits[0].validation), 1.5)


def score_once(bench: Bench, chosen: Trial, held: Index, seed: int) -> Tested:
    """Fit the chosen model on all other rows, or as many as time allows, and test it."""
    work, engine = bench.problem, bench.engine
    whole = work.only(np.r_[work.rows, held])
    if work.time is None:
        folds = Folds([Split(shuffled(work, np.random.default_rng(seed)), held)], work.units)
    else:
        folds = Folds(
            [Split(work.rows[work.time[work.rows].argsort(kind="stable")], held)], latest_last=True
        )
    # A fit's time may grow as the square of its rows.
    spare = max(engine.seconds_left, 0) / expected_seconds(bench, chosen, held)
    affordable = chosen.size * spare**0.5
    fits_memory = max(COPY_BYTES / size_in_bytes(work.X), 0.5) * count_rows(work.X)
    (split,) = folds.at(int(min(max(min(affordable, fits_memory), chosen.size), len(work.rows))))
    same_classes = len(whole.classes) == len(work.classes)
    metrics = (
        with_familiar(bench.metrics[:1], chosen.estimator, whole)
        if same_classes
        else bench.metrics[:1]
    )
    blocks = jackknife_blocks(whole, held, block_count(metrics[0]))
    grid = Grid(
        chosen.estimator,
        [split],
        metrics,
        train_scores=False,
        most_train_rows=MOST_TRAIN_ROWS,
        blocks=blocks,
        label="test",
        essential=True,
    )
    (cells,) = engine.run(whole, grid, stage="Testing")
    bench.results.append(cells)
    error = Measured.of(cells, bench.scale)
    if not error.known.any():
        return Tested()
    findings = []
    if len(split.train) < 0.99 * len(work.rows):
        saved = "time" if affordable < fits_memory else "memory"
        message = f"To save {saved}, the tested model learned from only {len(split.train):,} rows."
        findings.append(Finding("test_on_fewer_rows", (), message))
    if not same_classes:
        findings.append(
            Finding("unseen_class", (), "The test rows have a class that no other row has.")
        )
    scores = zip(metrics[1:], cells.validation[1:, 0, 0], strict=True)
    familiar = {
        metric.scale.familiar: float(metric.scale.quoted(score)) for metric, score in scores
    }
    # A few test rows may hold none of the rare large losses that the validation rows showed.
    validated = np.unique(
        np.concatenate([bench.folds.splits[fold].validation for fold in chosen.cells])
    )
    expected = bench.error(chosen).margins * np.sqrt(len(validated) / len(held))
    below, above = error.margins[0], max(error.margins[1], expected[1])
    estimate = Estimate(error.value, float(error.value - below), float(error.value + above))
    return Tested(estimate.clip(bench.scale.lowest, bench.scale.highest), familiar, tuple(findings))
