"""Single rows: those whose target looks wrong, and the pictures of all."""

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index, take, thin
from fitdoctor.decomposition.parts import Loss
from fitdoctor.errormap.result import Pictures, Suspects
from fitdoctor.problem.data import Problem
from fitdoctor.problem.scoring import positive_code
from fitdoctor.stats.mislabels import doubt_classes, doubt_numbers
from fitdoctor.study import Study

DRAWN_ROWS = 400
MOST_CONFUSIONS = 6
GROUPS = 10


def find_suspects(study: Study, rows: Index, strong: Floats) -> Suspects:
    """Targets that the audit set aside as wild come first, and no value is expected of them."""
    problem, truth = study.problem, study.problem.truth[rows]
    if problem.classifies:
        doubts = doubt_classes(strong, truth, problem.unit_count)
        others = np.where(truth[:, None] == np.arange(strong.shape[1]), -1, strong)
        expected = problem.classes[others.argmax(axis=1)]
    else:
        doubts, expected = doubt_numbers(strong[:, 0], truth, problem.unit_count), strong[:, 0]
    named = np.argsort(-doubts, kind="stable")[: np.sum(doubts > 0.5)]
    wild = [int(row) for one in study.wild or () if one.column is None for row in one.rows]
    places = np.array([*wild, *rows[named]], dtype=np.intp)
    return Suspects(
        places,
        tuple(_plain(study.table.index[places])),
        tuple(_plain(np.ravel(take(problem.y, places)))),
        (*[None] * len(wild), *_plain(expected[named])),
        (*[1.0] * len(wild), *doubts[named].tolist()),
        float(doubts.sum()) + len(wild),
        len(rows) + len(wild),
    )


def _plain(values: object) -> list[object]:
    listed = pd.Series(list(values)).tolist()  # type: ignore[call-overload]
    return [one if isinstance(one, int | float | str) else str(one) for one in listed]


def pictures_of(problem: Problem, rows: Index, given: Floats, loss: Loss) -> Pictures:
    truth = problem.truth[rows]
    if not problem.classifies:
        some = thin(np.argsort(given[:, 0], kind="stable"), DRAWN_ROWS)
        return Pictures(actual=truth[some], predicted=given[some, 0])
    called, names = given.argmax(axis=1), problem.classes.astype(str).tolist()
    pairs, counts = np.unique(np.c_[truth, called][truth != called], axis=0, return_counts=True)
    confusions = tuple(
        (names[pairs[at, 0]], names[pairs[at, 1]], float(counts[at] / len(rows)))
        for at in np.argsort(-counts, kind="stable")[:MOST_CONFUSIONS]
    )
    if loss.is_zero_one:
        return Pictures(confusions=confusions)
    about = called if len(names) > 2 else np.full(len(rows), positive_code(problem))
    chances, came_true = given[np.arange(len(rows)), about], truth == about
    group = (chances * GROUPS).astype(int).clip(max=GROUPS - 1)
    calibration = tuple(
        (float(chances[own].mean()), float(came_true[own].mean()), int(own.sum()))
        for own in (group == one for one in np.unique(group))
    )
    return Pictures(confusions=confusions, calibration=calibration)
