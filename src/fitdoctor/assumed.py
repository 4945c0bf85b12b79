"""Describe a study's table and folds."""

from collections import defaultdict

from fitdoctor.arrays import column_names, thin
from fitdoctor.models.roles import find_roles
from fitdoctor.problem.scoring import positive_code
from fitdoctor.results.data import Data
from fitdoctor.study import Study

MOST_LISTED = 2000
SAMPLE_ROWS = 20_000


def describe_data(study: Study) -> Data:
    table, problem = study.table, study.problem
    frame, names = table.frame, column_names(problem.X)
    reasons = dict.fromkeys(study.structure.subject, "subject id")
    reasons |= dict.fromkeys(table.constants, "constant") | dict.fromkeys(
        table.identifiers, "identifier"
    )
    left_out = {
        table.name(one): reasons.get(one, "not selected by the model") for one in study.unused
    }
    roles: dict[str, list[str]] = defaultdict(list)
    sample = frame if frame.empty else frame.take(thin(table.problem.rows, SAMPLE_ROWS))
    for name, role in zip(names, find_roles(sample).values(), strict=False):
        roles[role] += [] if name in left_out else [name]
    classes = tuple(map(str, problem.classes))
    return Data(
        rows=len(table.problem.rows),
        task=problem.task,
        features=tuple(name for name in names[:MOST_LISTED] if name not in left_out),
        test_rows=len(study.held),
        target=problem.target_name,
        classes=classes,
        class_shares=tuple((problem.class_counts / len(problem.rows)).tolist()) if classes else (),
        positive_class=classes[positive_code(problem)] if len(classes) == 2 else None,
        roles={role: tuple(columns) for role, columns in roles.items() if columns},
        left_out=left_out,
        validation=study.trials.layout.description + "; weighted" * (problem.weights is not None),
        width=len(names) - len(left_out),
    )
