"""The test rows, which are set aside before anything else."""

from numbers import Real
from typing import Any

import numpy as np

from fitdoctor.curves.checkup import Checkup, is_reordered
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.problem.arrays import Index, count_rows, stack
from fitdoctor.problem.data import Problem, check_features, group_codes, require_target, time_ranks
from fitdoctor.problem.splits import split_off_test

LEAST_ROWS = 20
LEAST_TEST_ROWS = 2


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
    if is_reordered(X, y) or is_reordered(X_test, test[1]):
        raise InputError(
            "A table and its target list their rows in different orders. Use y.loc[X.index]."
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
        share = float(test_size)
        share /= rows if share > 1 and share.is_integer() else 1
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
