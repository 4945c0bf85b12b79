"""The script that builds a diagnosis's model, and prints its test score."""

from collections.abc import Callable, Mapping
from typing import Any

from fitdoctor.diagnosis.hold_out import hold_out
from fitdoctor.diagnosis.result import Diagnosis
from fitdoctor.models.given.code import NotWritable, code_for
from fitdoctor.results.call import Call
from fitdoctor.results.origin import Origin

UNWRITTEN = "improved = remedy.estimator"


def script_for(
    found: Diagnosis, diagnose: Callable[..., Any], arguments: Mapping[str, Any]
) -> Origin:
    answer = found.without_leaks or found
    is_own = answer.own_treatment and answer.own_treatment.estimator is answer.estimator
    is_rival = bool(answer.treatment and not is_own)  # which takes none of the fit parameters
    call = Call({**arguments, "train_size": answer.train_size})
    try:
        model = answer.treatment.code if answer.treatment else code_for(answer.estimator)
    except NotWritable:
        model = UNWRITTEN
    if model.startswith(UNWRITTEN):
        model = (
            "import fitdoctor as fd\n"
            "# The model holds objects that code cannot rebuild, so it is found again.\n"
            f"improved = {call.of(diagnose, 'fd.')}"
            f"{'.without_leaks' * (answer is not found)}.estimator"
        )
    if is_rival:
        call.arguments = {**call.arguments, "params": None}
    if arguments["candidates"] is not None:
        call.needs["candidates"] = None
    label = f"Test {answer.scale.familiar}:"
    return call.origin(
        f"{model}\n\n"
        f"from {hold_out.__module__} import hold_out\n"
        "# The report's own rows: split.train and split.test are their places in X.\n"
        f"split = {call.of(hold_out)}\n"
        "fitted = split.fit(improved)\n"
        f"print({label!a}, split.score(fitted))"
    )
