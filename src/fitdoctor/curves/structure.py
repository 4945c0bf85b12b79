"""Time and subjects that the user did not name, and whether random folds would leak them."""

from collections.abc import Hashable
from dataclasses import dataclass, replace

import numpy as np

from fitdoctor.curves.probe import FOLDS, Probe
from fitdoctor.errors import InputError
from fitdoctor.problem.arrays import Index
from fitdoctor.problem.data import Problem
from fitdoctor.problem.estimate import MATERIAL
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.splits import make_folds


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


def try_suspect(probe: Probe, suspect: Suspect) -> tuple[bool, Finding | None]:
    """Whether to validate by the suspect, and the finding that says so."""
    try:
        folds = make_folds(suspect.applied(probe.problem), FOLDS, seed=0)
    except InputError:  # too few groups or times to keep apart
        return False, None
    apart, mixed = probe.apart_and_mixed(folds)
    gap = (apart - mixed).estimate()
    measured = not np.isnan(gap.value)
    leaks = measured and gap.value > MATERIAL * apart.value and gap.low > 0
    used = suspect.sure and (leaks or not measured)
    name = str(suspect.column)
    if suspect.role == "time":
        effect = probe.say(apart, "forward in time", mixed, "with random folds")
        advice = (
            "Random folds would look into the future, so validation and test run forward in time. "
            "To overrule: --time none (time=False)."
            if used
            else "They agree, so the folds are random. To look forward anyway: --time (time=)."
        )
        message = f"{suspect.what}. {effect}{advice}"
        return used, Finding("time", (name,), message, harmless=not used)
    if not (suspect.sure or leaks):
        return False, None
    effect = probe.say(apart, "on new ones", mixed, "on known ones")
    if used:
        advice = (
            "So each stays on one side of every split. To overrule: --group none (groups=False)."
        )
    elif leaks:
        advice = "If the model will meet new ones, keep them apart with --group (groups=)."
    else:
        advice = (
            "They agree, so the folds are by row. To keep them apart anyway: --group (groups=)."
        )
    message = f"{suspect.what}. {effect}{advice}"
    return used, Finding("subject", (name,), message, harmless=not (used or leaks))
