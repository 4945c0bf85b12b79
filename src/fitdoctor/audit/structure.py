"""Time and subjects that the user did not name, and whether random folds would leak them."""

from collections.abc import Callable, Collection, Hashable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from fitdoctor.arrays import Index
from fitdoctor.audit import columns
from fitdoctor.audit.probe import FOLDS, LEAST_ROWS, Probe
from fitdoctor.audit.table import Table
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.problem.data import Problem, time_ranks
from fitdoctor.problem.splits import make_folds
from fitdoctor.results.finding import Finding
from fitdoctor.stats.estimate import MATERIAL
from fitdoctor.stats.jackknife import interval


@dataclass(frozen=True)
class Structure:
    problem: Problem  # with what was found
    findings: tuple[Finding, ...] = ()
    subject: tuple[Hashable, ...] = ()  # the column that the folds are grouped by, if any


@dataclass(frozen=True)
class Suspect:
    """A column that may be the time or the groups."""

    role: str  # "time" or "groups"
    column: Hashable
    codes: Index
    what: str
    sure: bool = True

    def applied(self, problem: Problem) -> Problem:
        if self.role == "time":
            return replace(problem, time=self.codes)
        return replace(problem, groups=self.codes)


def find_structure(
    engine: Engine,
    table: Table,
    problem: Problem,
    seeks: Collection[str],
    set_aside: Callable[[Problem], Index] | None = None,
) -> Structure:
    """The problem with a time or groups from its own columns, where random folds would leak.

    `set_aside` gives a problem's test rows. No target is read that any outcome would test on.
    """
    found = Structure(problem)
    if not hasattr(problem.X, "columns") or len(problem.rows) < LEAST_ROWS:
        return found
    outcomes, safe, suspects = [problem], problem.rows, []
    for suspect in _suspects(table, seeks):
        try:
            more = [suspect.applied(outcome) for outcome in outcomes]
            hidden = [set_aside(one) for one in outcomes + more] if set_aside else []
        except InputError:  # too few groups or times to test on
            continue
        outcomes += more
        suspects.append(suspect)
        safe = np.setdiff1d(problem.rows, np.concatenate(hidden)) if hidden else safe
    for suspect in suspects:
        used, finding = _try(Probe(engine, found.problem.only(safe), table.identifiers), suspect)
        found = Structure(
            suspect.applied(found.problem) if used else found.problem,
            (*found.findings, *filter(None, [finding])),
            (suspect.column,) if used and suspect.role == "groups" else found.subject,
        )
    return found


def _suspects(table: Table, seeks: Collection[str]) -> Iterator[Suspect]:
    frame = table.frame
    if "groups" in seeks and (found := columns.subjects(frame)):
        start, count = "The start of " * found.is_prefix, found.codes.max() + 1
        what = (
            f"{start}{str(found.column)!r} looks like a subject id: {count:,} subjects with "
            f"{len(frame) / count:.0f} rows each"
        )
        yield Suspect("groups", found.column, found.codes, what, found.sure)
    if "time" in seeks and (dates := columns.date_column(frame)) is not None:
        # Undated rows count as the earliest, so they are never tested on.
        times = time_ranks(dates.fillna(dates.dropna().min()))
        yield Suspect("time", dates.name, times, f"{str(dates.name)!r} is a date")


def _try(probe: Probe, suspect: Suspect) -> tuple[bool, Finding | None]:
    """Whether to validate by the suspect, and the finding that says so."""
    try:
        folds = make_folds(suspect.applied(probe.problem), FOLDS, seed=0)
    except InputError:  # too few groups or times to keep apart
        return False, None
    apart, mixed = probe.apart_and_mixed(folds)
    gap = interval((apart - mixed).jackknife)
    leaks = gap.value > MATERIAL * apart.value and gap.low > 0
    used = suspect.sure and (leaks or bool(np.isnan(gap.value)))
    if suspect.role == "time":
        effect = probe.say(apart, "forward in time", mixed, "with random folds")
        advice = (
            "Random folds would look into the future, so validation and test run forward in time. "
            "To overrule: `time=False`."
            if used
            else "They agree, so the folds are random. To look forward anyway, give `time`."
        )
    elif not (suspect.sure or leaks):
        return False, None
    else:
        effect = probe.say(apart, "on new ones", mixed, "on known ones")
        advice = "They agree, so the folds are by row. To keep them apart anyway, give `groups`."
        if leaks or used:
            advice = (
                "So each stays on one side of every split. To overrule: `groups=False`."
                if used
                else "If the model will meet new ones, keep them apart with `groups`."
            )
    kind, message = (
        "time" if suspect.role == "time" else "subject",
        f"{suspect.what}. {effect}{advice}",
    )
    return used, Finding(kind, (str(suspect.column),), message, harmless=not (used or leaks))
