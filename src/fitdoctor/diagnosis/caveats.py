"""Findings about the model and the metric, rather than about the table."""

from collections.abc import Iterator, Sequence

import numpy as np

from fitdoctor.decomposition.parts import NOISE_TOO_HIGH
from fitdoctor.diagnosis.measure import Measurement
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.models.given.searches import is_search
from fitdoctor.models.given.structure import parts
from fitdoctor.models.objective import ABSOLUTE
from fitdoctor.remedies.knobs import edges
from fitdoctor.results.finding import Finding

MOST_WARNINGS = 2
UNKNOWN_KNOBS = (
    "No setting of this model was tried, because fitdoctor knows none. "
    "To try one, give `param_name` and `param_range`."
)


def caveats(measured: Measurement, steps: Sequence[Trial]) -> Iterator[Finding]:
    start, trials, decomposition = measured.start, measured.start.trials, measured.evidence.parts
    notes = {
        one.message: None for step in steps for one in trials.troubles(step) if one.stage == "note"
    }
    yield from (Finding("lost_rank", (), note) for note in notes)
    searches = any(is_search(part) for _, part in parts(start.model))
    if measured.tried.contests and not measured.drawn and not searches:
        yield Finding("unknown_knobs", (), UNKNOWN_KNOBS)
    for _, _, searched, upper in edges(start):
        name, edge = searched.name.rpartition("__")[2], searched.values[-1 if upper else 0]
        end = "upper" if upper else "lower"
        message = f"The model's search picks {name}={edge:g}, at the {end} edge of its range."
        yield Finding(
            "edge_of_range",
            (),
            f"{message} A wider range was tried, where there is one.",
            harmless=True,
        )
    if trap := _trap(trials):
        yield Finding("one_sided_metric", (), trap)
    if decomposition is not None and decomposition.note == NOISE_TOO_HIGH:
        yield Finding("noise_too_high", (), decomposition.note)
    warned = [one.message.strip() for one in trials.troubles(steps[-1]) if one.stage == "warning"]
    for line in list(dict.fromkeys(message.splitlines()[0] for message in warned if message))[
        :MOST_WARNINGS
    ]:
        yield Finding("model_warning", (), f"The model warned: {line}")


def _trap(trials: Trials) -> str:
    """How a useless model does well by this metric, if it does."""
    metric, problem = trials.metric, trials.problem
    if metric.trap:
        trap = metric.trap.format(metric.scale.positive_class)
        return f"{trap}, so a gain may be no real one. The metric 'f1' weighs both sides."
    truth = problem.truth[problem.rows]
    if (
        metric.objective != ABSOLUTE
        or (share := np.mean(truth == (usual := np.median(truth)))) <= 0.5
    ):
        return ""
    return (
        f"The target is {usual:g} in {share:.0%} of the rows. By the {metric.scale.label}, always "
        "saying so is hard to beat, however much the columns tell. The metric 'rmse' would show it."
    )
