"""Turn the engine's troubles into a run's record, warnings and errors."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import FitFailedWarning

from fitdoctor.engine.grid import Cells
from fitdoctor.errors import InputError
from fitdoctor.phrases import count

MOST_CAUSES = 5
ENCODE = "To have words and gaps encoded, pass fitdoctor.Request(model) as the model."
TEXT = (
    "The model takes no columns of text as they are. Pass fitdoctor.Request(model) as the model to "
    "have them encoded, or {}."
)
HINTS = {
    ("fit", "pandas dtypes must be int, float or bool"): TEXT.format(
        "give them the dtype category"
    ),
    ("fit", "dtypes for data must be int, float, bool"): TEXT.format(
        "give them the dtype category and set enable_categorical=True"
    ),
    ("fit", "Bad value for num_feature"): TEXT.format("list them in cat_features"),
    ("fit", "cat_features list"): TEXT.format("list them in cat_features"),
    ("fit", "could not convert string"): ENCODE,
    ("fit", "X contains NaN"): ENCODE,
    ("score", "'sample_weight'"): "The metric takes no weights. Choose another, or leave them out.",
    ("score", "positive"): "Train the model on that loss, or on the log of the target.",
}


@dataclass(frozen=True)
class Failure:
    """One cause, and the number of cells that it cost."""

    message: str
    cells: int
    where: str


@dataclass(frozen=True)
class Run:
    """How the cells were computed."""

    sweeps: dict[str, int] = field(default_factory=dict)  # cells by the sweep that gave them
    failures: tuple[Failure, ...] = ()
    skipped: tuple[str, ...] = ()  # for lack of time, or after Ctrl-C


def record(results: Sequence[Cells]) -> Run:
    """Identical failures are counted and listed once."""
    sweeps: Counter[str] = Counter()
    skipped: Counter[str] = Counter()
    failed_rows: dict[tuple[str, str], list[int]] = defaultdict(list)  # each cell's training rows
    for cells in results:
        grid = cells.grid
        sweeps += cells.sweeps
        skipped[grid.label] += int((~cells.done).sum())
        for message, split, _ in _failures(cells, "fit", "score"):
            failed_rows[message, grid.label].append(len(grid.splits[split].train))
    failures = tuple(
        Failure(message, len(rows), f"{label}, {_span(min(rows), max(rows))} rows")
        for (message, label), rows in failed_rows.items()
    )
    missing = tuple(f"{label}: {count(fits, 'fit')}" for label, fits in (+skipped).items())
    return Run(dict(sweeps), failures, missing)


def _span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def notes(results: Sequence[Cells]) -> list[str]:
    said = (t.message for cells in results for t, _, _ in cells.troubles if t.stage == "note")
    return list(dict.fromkeys(said))


def require_some(cells: Cells, *, fits_suffice: bool = False) -> None:
    """Raise if no cell gave a score."""
    causes = _causes(cells, "fit") if fits_suffice else _causes(cells, "fit", "score")
    failed = _failed(cells, "fit") if fits_suffice else ~np.isfinite(cells.validation[0])
    if causes and (failed | ~cells.done).all():
        first = next(t for t, _, _ in cells.troubles if t.message == causes.most_common(1)[0][0])
        hints = [
            h for (at, sign), h in HINTS.items() if at == first.stage and sign in first.message
        ]
        fits = f"All the {cells.done.sum()} fits" if cells.done.sum() > 1 else "The first fit"
        lines = [f"{fits} failed. {first.message}", *hints[:1]]
        cause = first.cause if isinstance(first.cause, BaseException) else None
        raise InputError("\n".join(lines)) from cause


def warn(cells: Cells, error_score: float) -> None:
    """Pass on each distinct warning and failure once, wherever it happened."""
    heard = {(t.message, t.cause): None for t, _, _ in cells.troubles if t.stage == "warning"}
    for message, category in list(heard)[:MOST_CAUSES]:
        warnings.warn(message, category or UserWarning, stacklevel=4)
    openings = {
        "fit": ("{} fits failed out of a total of {}.", FitFailedWarning),
        "score": ("Scoring failed for {} fits out of a total of {}.", UserWarning),
    }
    for stage, (opening, category) in openings.items():
        if causes := _causes(cells, stage):
            lines = [f"{times} x {cause}" for cause, times in causes.most_common(MOST_CAUSES)]
            opening = opening.format(int(_failed(cells, stage).sum()), cells.done.size)
            text = "\n".join([f"{opening} Their scores are {error_score}.", *lines])
            warnings.warn(text, category, stacklevel=4)


def fill_failures(cells: Cells, error_score: float) -> None:
    failed = _failed(cells, "fit", "score")
    for scores in (cells.train, cells.validation):
        scores[failed & np.isnan(scores)] = error_score


def _failures(cells: Cells, *stages: str) -> list[tuple[str, int, int]]:
    """Each message with its split and its setting, once, and in the same order in every run."""
    found = {
        (trouble.message, split, setting)
        for trouble, split, settings in cells.troubles
        if trouble.stage in stages
        for setting in settings
    }
    return sorted(found)


def _causes(cells: Cells, *stages: str) -> Counter[str]:
    return Counter(message for message, _, _ in _failures(cells, *stages))


def _failed(cells: Cells, *stages: str) -> NDArray[np.bool_]:
    failed = np.zeros_like(cells.done)
    for _, split, setting in _failures(cells, *stages):
        failed[setting, split] = True
    return failed
