"""Every sentence that is said about a result, written once for the terminal and the page."""

from collections.abc import Callable
from dataclasses import replace

from fitdoctor.report.formats import Summary
from fitdoctor.report.wording import context, curves, diagnosis, parts, plan
from fitdoctor.report.wording.answer import Answer

ANSWERS: dict[str, Callable[[Summary], Answer]] = {
    "diagnosis": diagnosis.answer,
    "plan": plan.answer,
    "learning_curve": curves.learning,
    "validation_curve": curves.validation,
    "surface": curves.surface,
    "forecast": curves.forecast,
    "decomposition": parts.decomposition,
    "tradeoff": parts.tradeoff,
    "fan": parts.fan,
}


def answer_for(summary: Summary) -> Answer:
    answer = ANSWERS[summary["kind"]](summary)
    warnings = [*answer.warnings, *context.warnings(summary)]
    return replace(answer, warnings=warnings, assumed=context.assumed(summary))
