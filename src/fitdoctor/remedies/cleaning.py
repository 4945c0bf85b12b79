"""Where the error map doubts some rows: train without them, or on a loss that minds them less."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from fitdoctor.models.cleaning import Cleaned, Rule
from fitdoctor.models.given import traits
from fitdoctor.models.objective import ABSOLUTE, SQUARED
from fitdoctor.problem.metric import PROBA
from fitdoctor.remedies.change import Change
from fitdoctor.remedies.search import Contest, Start

FEW = 0.01  # of the rows: fewer suspects seldom move a model


def without_doubtful_rows(start: Start) -> Iterator[Contest]:
    """Rows are dropped inside each training fold. The validation rows stay as they are."""
    found, problem = start.error_map, start.study.problem
    if found is None or start.study.table.is_kernel:
        return
    changes = [
        _without(f"the rows where {segment.words}", segment.rule)
        for segment in found.segments[:1]
        if segment.cause == "noise"
    ]
    if len(found.suspect_rows) >= FEW * found.suspects.checked:
        if not problem.classifies or traits.offers(start.model, PROBA):
            changes.append(_without("the rows whose target looks wrong", None))
        robust = traits.training_on(start.model, ABSOLUTE, start.trial.size)
        if robust and not problem.classifies and start.trials.metric.objective == SQUARED:
            words = "Train on the absolute error, which wrong targets sway less"
            changes.append(Change("cleaning", words, robust, brief="a robust loss"))
    yield Contest([[change] for change in changes])


def _without(rows: str, rule: Rule | None) -> Change:
    wrap = partial(_cleaned, rule)
    return Change("cleaning", f"Train without {rows}", wrap=wrap, layer="rows", is_plain=False)


def _cleaned(rule: Rule | None, model: Any, in_fold: bool) -> Any:
    return Cleaned(model, rule)
