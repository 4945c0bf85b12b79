"""Turn the engine's troubles into a run's record, warnings and errors."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import FitFailedWarning

from fitdoctor.curves.result import Failure, Run
from fitdoctor.engine.grid import Cells
from fitdoctor.errors import InputError
from fitdoctor.problem.finding import Finding

MOST_CAUSES = 5


def record(results: Sequence[Cells]) -> Run:
    """Identical failures are counted and listed once."""
    sweeps: Counter[str] = Counter()
    failed: dict[tuple[str, str], set[tuple[int, int, int]]] = defaultdict(set)
    skipped: Counter[str] = Counter()
    for number, cells in enumerate(results):
        sweeps += cells.sweeps
        skipped[cells.grid.label] += int((~cells.done).sum())
        for trouble, split, settings in cells.troubles:
            if trouble.stage in ("fit", "score"):
                rows = len(cells.grid.splits[split].train)
                failed[trouble.message, cells.grid.label] |= {
                    (rows, number, split * 10**6 + s) for s in settings
                }
    failures = tuple(
        Failure(message, len(at), f"{label}, {_span(min(at)[0], max(at)[0])} rows")
        for (message, label), at in failed.items()
    )
    return Run(
        dict(sweeps),
        failures,
        tuple(f"{label}: {n} fit{'s' * (n > 1)}" for label, n in (+skipped).items()),
    )


def _span(least: int, most: int) -> str:
    return f"{least:,}" if least == most else f"{least:,} to {most:,}"


def notes(results: Sequence[Cells]) -> tuple[Finding, ...]:
    said = {t.message: None for cells in results for t, _, _ in cells.troubles if t.stage == "note"}
    return tuple(Finding("lost_rank", (), message) for message in said)


def require_some(cells: Cells, *, fits_suffice: bool = False) -> None:
    """Raise if no cell gave a score."""
    causes = _causes(cells, "fit") + (Counter() if fits_suffice else _causes(cells, "score"))
    failed = _failed(cells, "fit") if fits_suffice else ~np.isfinite(cells.validation[0])
    if causes and (failed | ~cells.done).all():
        cause = next(t.cause for t, _, _ in cells.troubles if t.message in causes)
        message = f"All the {int(cells.done.sum())} fits failed. {causes.most_common(1)[0][0]}"
        raise InputError(message) from (cause if isinstance(cause, BaseException) else None)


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
            lines = [f"{count} x {cause}" for cause, count in causes.most_common(MOST_CAUSES)]
            opening = opening.format(int(_failed(cells, stage).sum()), cells.done.size)
            text = "\n".join([f"{opening} Their scores are {error_score}.", *lines])
            warnings.warn(text, category, stacklevel=4)


def fill_failures(cells: Cells, error_score: float) -> None:
    failed = _failed(cells, "fit") | _failed(cells, "score")
    for scores in (cells.train, cells.validation):
        scores[failed & np.isnan(scores)] = error_score


def _causes(cells: Cells, stage: str) -> Counter[str]:
    at = {
        (t.message, split, s)
        for t, split, settings in cells.troubles
        if t.stage == stage
        for s in settings
    }
    return Counter(message for message, _, _ in sorted(at))


def _failed(cells: Cells, stage: str) -> np.ndarray[tuple[int, ...], np.dtype[np.bool_]]:
    failed = np.zeros_like(cells.done)
    for trouble, split, settings in cells.troubles:
        failed[settings, split] |= trouble.stage == stage
    return failed
