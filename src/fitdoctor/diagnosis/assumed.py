"""What was assumed about the data, for the reader of a result."""

from collections import defaultdict
from typing import Any

from sklearn.compose import ColumnTransformer

from fitdoctor.curves.checkup import Checkup
from fitdoctor.diagnosis.result import Data
from fitdoctor.models.encoding import find_roles
from fitdoctor.models.frames import column_names
from fitdoctor.models.preparation import flat_steps
from fitdoctor.problem.data import Problem

MOST_LISTED = 2000
SAMPLE_ROWS = 20_000


def describe_data(
    checkup: Checkup, problem: Problem, model: Any, test_rows: int, validation: str
) -> Data:
    frame, names = checkup.frame, column_names(problem.X)
    reasons = {checkup.subject_column: "subject id"} | dict.fromkeys(checkup.constants, "constant")
    reasons |= dict.fromkeys(checkup.identifiers, "identifier")
    left_out = {checkup.name(column): reasons[column] for column in checkup.left_out}
    left_out |= dict.fromkeys(_unselected(model, names), "not selected by the model")
    roles: dict[str, list[str]] = defaultdict(list)
    for name, role in zip(
        names, find_roles(frame.iloc[:: -(-len(frame) // SAMPLE_ROWS) or 1]).values(), strict=False
    ):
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
        validation=validation,
    )


def describe_folds(problem: Problem, folds: int, repeats: int, *, own: bool) -> str:
    if not own:
        return f"{folds} folds of your splitter"
    how = "forward in time" if problem.time is not None else "shuffled"
    how += ", by whole groups" if problem.groups is not None else ""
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
    return (
        [name for name in names if name not in listed]
        if all(isinstance(n, str) for n in listed)
        else []
    )
