"""Every sentence that is said about a result, written once for the terminal and the page."""

from collections.abc import Callable
from dataclasses import replace

from fitdoctor.report.formats import Summary
from fitdoctor.report.wording import context, curves, diagnosis, errormap, forecast, parts, plan
from fitdoctor.report.wording.answer import Answer

ANSWERS: dict[str, Callable[[Summary], Answer]] = {
    "diagnosis": diagnosis.answer,
    "error_map": errormap.answer,
    "plan": plan.answer,
    "learning_curve": curves.learning,
    "validation_curve": curves.validation,
    "surface": curves.surface,
    "forecast": forecast.answer,
    "decomposition": parts.decomposition,
    "tradeoff": parts.tradeoff,
    "fan": parts.fan,
}


def answer_for(summary: Summary) -> Answer:
    answer = ANSWERS[summary["kind"]](summary)
    return replace(
        answer,
        title=answer.title + context.subject(summary),
        about=context.classes(summary),
        alerts=[*answer.alerts, *context.alerts(summary)],
        cautions=[*answer.cautions, *context.cut_short(summary)],
        warnings=context.warnings(summary),
        assumed=context.assumed(summary),
    )
