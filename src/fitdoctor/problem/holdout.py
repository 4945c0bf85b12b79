"""The test rows, which are set aside before anything else."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Index, count_rows, stack, take_per_row
from fitdoctor.errors import InputError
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
        np.concatenate([np.asarray(y), np.reshape(test[1], (-1, *np.shape(y)[1:]))]),
        np.arange(own, own + added),
        per_row,
    )


def _extended(name: str, values: Any, added: int, test: tuple[Any, ...]) -> Any:
    if name == "sample_weight":
        return np.r_[np.asarray(values, dtype=float), test[2] if len(test) > 2 else np.ones(added)]
    codes = time_ranks(values) if name == "time" else group_codes(values)
    return np.r_[codes, codes.max() + 1 + np.arange(added)]


@dataclass(frozen=True)
class Holdout:
    """A share or a number of rows to draw, or else the rows themselves."""

    size: Any
    rows: Any = None

    def drawn(self, problem: Problem, seed: int) -> tuple[Index, Index]:
        require_target(problem, LEAST_ROWS)
        return split_off_test(problem, _share(self.size, len(problem.rows)), seed)

    def last(self, rows: Index) -> Index:
        """All of X's rows, with the test rows at the end."""
        held = _checked_rows(self.rows, rows)
        return np.concatenate([np.setdiff1d(rows, held), held])

    def padded(self, params: dict[str, Any], total: int) -> dict[str, Any]:
        """Fit parameters with a value per row, for the rows of an appended test table too."""
        own = 0 if self.rows is None else total - np.size(self.rows)
        return params if own < 1 else take_per_row(params, np.arange(total) % own, own)

    def divide(self, rows: Index, everything: Index) -> tuple[Index, Index]:
        held = _checked_rows(self.rows, everything)
        return np.setdiff1d(rows, held), np.intersect1d(rows, held)


def apart_from(held: Index, problem: Problem) -> Index:
    """The problem's rows without the test rows' groups."""
    work = problem.rows
    if problem.groups is not None:
        work = work[~np.isin(problem.groups[work], problem.groups[held])]
    if len(held) < LEAST_TEST_ROWS or not len(work):
        raise InputError("The test rows repeat the other rows or their groups. Test on new ones.")
    return work


def is_reordered(X: Any, other: Any) -> bool:
    """Whether both have the same index, in different orders."""
    if not (isinstance(X, pd.DataFrame) and isinstance(other, pd.Series | pd.DataFrame)):
        return False
    return (
        not X.index.equals(other.index) and X.index.is_unique and set(X.index) == set(other.index)
    )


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
