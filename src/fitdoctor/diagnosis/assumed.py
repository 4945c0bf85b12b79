"""What was assumed about the data and the model, for the reader of a result."""

from collections import defaultdict
from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer

from fitdoctor.curves import record
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.decomposition import NOISE_TOO_HIGH, Decomposition
from fitdoctor.diagnosis.bench import Bench
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.result import Data
from fitdoctor.diagnosis.trying import Tried
from fitdoctor.models.frames import column_names
from fitdoctor.models.preparation import flat_steps
from fitdoctor.models.roles import find_roles
from fitdoctor.models.settings import final_step, is_tuner
from fitdoctor.problem.arrays import thin
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import MAE
from fitdoctor.problem.splits import is_fold_count

MOST_LISTED = 2000
SAMPLE_ROWS = 20_000
MOST_WARNINGS = 2
UNKNOWN_KNOBS = (
    "No setting of this model was tried, because fitdoctor knows none. "
    "To try one, give param_name and param_range (--param and --values)."
)
OWN_SEARCH = (
    "No setting was tried, because this model searches its own. "
    "To see whether its ranges are wide enough, diagnose its best_estimator_."
)
ONE_SIDED = {
    "recall": "Recall alone is perfect for a model that always predicts {!r}",
    "precision": "Precision alone is best for a model that hardly ever predicts {!r}",
}


def describe_data(checkup: Checkup, bench: Bench, model: Any, test_rows: int, cv: Any) -> Data:
    problem = bench.problem
    frame, names = checkup.frame, column_names(problem.X)
    reasons = {checkup.subject_column: "subject id"} | dict.fromkeys(checkup.constants, "constant")
    reasons |= dict.fromkeys(checkup.identifiers, "identifier")
    left_out = {checkup.name(column): reasons[column] for column in checkup.left_out}
    left_out |= dict.fromkeys(_unselected(model, names), "not selected by the model")
    roles: dict[str, list[str]] = defaultdict(list)
    sample = frame if frame.empty else frame.take(thin(checkup.problem.rows, SAMPLE_ROWS))
    for name, role in zip(names, find_roles(sample).values(), strict=False):
        roles[role] += [] if name in left_out else [name]
    return Data(
        rows=len(checkup.problem.rows),
        task=problem.task,
        features=tuple(name for name in names[:MOST_LISTED] if name not in left_out),
        test_rows=test_rows,
        target=problem.target_name,
        classes=tuple(map(str, problem.classes)),
        roles={role: tuple(columns) for role, columns in roles.items() if columns},
        left_out=left_out,
        validation=_describe_folds(bench, cv) + "; weighted" * (problem.weights is not None),
        width=len(names) - len(left_out),
    )


def about_the_model(growth: Growth, tried: Tried, parts: Decomposition | None) -> list[Finding]:
    findings = list(record.notes(growth.bench.results[: len(growth.trials)]))
    if tried.main_knob is None:
        searches = is_tuner(final_step(growth.top.base)[1])
        findings.append(Finding("unknown_knobs", (), OWN_SEARCH if searches else UNKNOWN_KNOBS))
    if trap := _trap(growth.bench):
        findings.append(Finding("one_sided_metric", (), trap))
    if parts is not None and parts.note == NOISE_TOO_HIGH:
        findings.append(Finding("noise_too_high", (), parts.note))
    troubles = [t for cells, _, _ in growth.top.cells.values() for t, _, _ in cells.troubles]
    warned = [t.message.strip() for t in troubles if t.stage == "warning"]
    heard = list(dict.fromkeys(message.splitlines()[0] for message in warned if message))
    return findings + [
        Finding("model_warning", (), f"The model warned: {line}") for line in heard[:MOST_WARNINGS]
    ]


def _trap(bench: Bench) -> str:
    """How a useless model does well by this metric, if it does."""
    scale, problem = bench.scale, bench.problem
    if scale.name in ONE_SIDED and scale.positive_class is not None:
        trap = ONE_SIDED[scale.name].format(scale.positive_class)
        return f"{trap}, so a gain may be no real one. The metric 'f1' weighs both sides."
    if scale.name not in (MAE, "neg_median_absolute_error") or problem.task != "regression":
        return ""
    truth = problem.truth[problem.rows]
    if (share := np.mean(truth == (usual := np.median(truth)))) <= 0.5:
        return ""
    return (
        f"The target is {usual:g} in {share:.0%} of the rows. By the {scale.label}, always saying "
        "so is hard to beat, however much the columns tell. The metric 'rmse' would show it."
    )


def _describe_folds(bench: Bench, cv: Any) -> str:
    problem, folds = bench.problem, len(bench.first_repeat)
    repeats = len(bench.every_fold) // folds
    if cv is not None and not is_fold_count(cv):
        late = ", those with at least half of the longest history" * bench.folds.latest_last
        return f"{folds} folds of your splitter{late}"
    how = "forward in time" if problem.time is not None else "shuffled"
    how += f", by {problem.unit_count:,} whole groups" if problem.groups is not None else ""
    return f"{folds} folds, {how}" + (f", {repeats} times over" if repeats > 1 else "")


def _unselected(model: Any, names: list[str]) -> list[str]:
    """The columns that a leading ColumnTransformer drops, where it lists the others by name."""
    first = flat_steps(model)[0]
    if not isinstance(first, ColumnTransformer) or first.remainder != "drop":
        return []
    chosen = [columns for _, step, columns in first.transformers if step != "drop"]
    listed = [
        name for columns in chosen for name in (columns if isinstance(columns, list) else [columns])
    ]
    by_name = all(isinstance(name, str) for name in listed)
    return [name for name in names if name not in listed] if by_name else []
