"""How many folds and rows models are tried on."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitdoctor.problem.data import Problem
from fitdoctor.problem.splits import Folds, in_unrelated_orders, is_fold_count, make_folds

FOLDS = 4
REPEATS = 3
FEW_ROWS = 3000  # up to here, folds are repeated
MANY_ROWS = 30_000  # from here on, two of the folds are precise enough
MOST_VALIDATION_ROWS = 25_000
MOST_PREDICTIONS = 250_000  # of one fold: rows times classes
VALIDATED_PER_SECOND = 200  # of a time budget


@dataclass(frozen=True)
class Layout:
    folds: Folds
    first_repeat: range  # the folds on which every model is compared
    repeated: range  # and those for quick models, on a small table
    description: str

    @property
    def size(self) -> int:
        return self.folds.largest


def lay_out(
    problem: Problem,
    cv: Any,
    seed: int,
    seconds: float = np.inf,
    most_rows: int | None = None,
    *,
    every_row: bool = False,
) -> Layout:
    """Small tables get repeated folds; large ones get fewer, with fewer validation rows."""
    count, rows = min(FOLDS, max(problem.unit_count, 2)) if cv is None else cv, len(problem.rows)
    repeats = REPEATS if is_fold_count(count) and problem.time is None and rows <= FEW_ROWS else 1
    folds = make_folds(problem, count, seed, repeats=repeats)
    if cv is None and rows > MANY_ROWS and not every_row:
        last_two = [replace(split, fold=at) for at, split in enumerate(folds.splits[-2:])]
        folds = replace(folds, splits=last_two)
    most = min(MOST_VALIDATION_ROWS, MOST_PREDICTIONS / max(len(problem.classes), 1))
    most = rows if every_row else most
    validated = int(max(min(VALIDATED_PER_SECOND * seconds, most), FEW_ROWS))
    folds = in_unrelated_orders(problem, folds, seed).thinned(
        most_rows or folds.largest, min(validated, most_rows or validated)
    )
    each = len(folds) // repeats
    repeats = min(1 if problem.unit_count > 400 else 2 if rows > 130 else 3, repeats)
    folds = replace(folds, splits=folds.splits[: each * repeats])
    if is_fold_count(count):
        how = "forward in time" if problem.time is not None else "shuffled"
        how += f", by {problem.unit_count:,} whole groups" * (problem.groups is not None)
        words = f"{each} folds, {how}" + f", {repeats} times over" * (repeats > 1)
    else:
        late = ", those with at least half of the longest history" * folds.latest_last
        words = f"{each} folds of your splitter{late}"
    return Layout(folds, range(each), range(len(folds)), words)
