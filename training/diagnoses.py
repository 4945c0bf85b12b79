"""Diagnoses whose tables had the further rows: the evidence, and what really followed."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from cloudpickle import dumps, loads
from sklearn.base import clone
from sklearn.metrics import get_scorer

from fitdoctor.curves.of_trials import grow
from fitdoctor.diagnosis.evidence import Evidence
from fitdoctor.diagnosis.infer import infer
from fitdoctor.diagnosis.measure import Asked, measure
from fitdoctor.diagnosis.more_rows import MORE_ROWS
from fitdoctor.problem.holdout import Holdout
from fitdoctor.study import open_study
from training.followup import TEST_ROWS, scorings
from training.problems import Problem, draw_problem

FIRST_SEED = 10_000  # the networks saw none of these problems
MOST_ROWS, MOST_CLASSES = 1500, 4  # for the sake of time


@dataclass(frozen=True)
class Followed:
    """Errors on new rows: with the curve's last size, all the rows, and `MORE_ROWS` as many."""

    table: str
    evidence: Evidence
    given: np.ndarray
    improved: np.ndarray | None


def follow(problem: Problem, seed: int) -> Followed | None:
    rows, X, y = min(problem.rows, MOST_ROWS), problem.X, problem.y
    y = y % MOST_CLASSES if problem.classify else y
    rng, choices = np.random.default_rng(seed), scorings(problem)
    scoring = choices[0] if rng.random() < 0.6 else str(rng.choice(choices))
    if MORE_ROWS * rows > len(y) - TEST_ROWS:
        return None
    with open_study(
        problem.model, X[:rows], y[:rows], care="clean", test=Holdout(0.2, None),
        scoring=scoring, n_jobs=1, random_state=seed,
    ) as study:  # fmt: skip
        evidence = measure(study, grow(study), Asked(rows)).evidence

    def errors(model) -> np.ndarray:
        sizes = (evidence.size, rows, MORE_ROWS * rows)
        fits = (clone(model).fit(X[:size], y[:size]) for size in sizes)
        scores = [get_scorer(scoring)(fit, X[-TEST_ROWS:], y[-TEST_ROWS:]) for fit in fits]
        return evidence.curve.scale.error(np.array(scores))

    chosen = infer(evidence).chosen
    improved = errors(chosen.estimator) if chosen and rows <= 500 else None
    return Followed(problem.table, evidence, errors(problem.model), improved)


def followed(tables: Path, work: Path, count: int) -> Iterator[Followed]:
    """`work` keeps them between runs."""
    work.mkdir(parents=True, exist_ok=True)
    for seed in range(FIRST_SEED, FIRST_SEED + count):
        if not (path := work / f"{seed}.pickle").exists():
            with warnings.catch_warnings(action="ignore"):
                path.write_bytes(dumps(follow(draw_problem(tables, seed, mixed=True), seed)))
        if found := loads(path.read_bytes()):
            yield found
