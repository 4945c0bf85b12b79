"""Cross-validated curves from the product's own engine, each with what came next."""

import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.random import Generator
from sklearn.model_selection import RepeatedKFold, RepeatedStratifiedKFold

import fitdoctor
from fitdoctor.forecasting.observed import FEWEST_SIZES
from training.examples import GENERATED, Example, generated_group
from training.followup import GROWTH, errors_with_more_rows, scorings
from training.problems import SLOW_FAMILIES, Problem, draw_problem


def run_trials(tables: Path, folder: Path, count: int) -> None:
    """Write one file per seed. Those already there are kept, so a run can be resumed."""
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(count):
        if not (path := folder / f"{seed}.npz").exists():
            with warnings.catch_warnings(action="ignore"):
                try:
                    record = _trial(draw_problem(tables, seed), np.random.default_rng([seed, 1]))
                except ValueError as error:  # such as a sample that lacks a class
                    print(f"Trial {seed} is skipped: {error}")
                    record = {}
            np.savez(path, **record)


def _trial(problem: Problem, rng: Generator) -> dict[str, object]:
    """Split as `diagnose` does or, less often, as `learning_curve` does by default."""
    folds, count = (4, 8) if rng.random() < 0.75 else (5, 10)
    cheap = problem.family not in SLOW_FAMILIES and problem.rows < 1500
    repeats = 1 if folds == 5 else int(rng.choice([1, 2, 2, 3, 3] if cheap else [1, 1, 2]))
    largest = int(GROWTH[0] * problem.rows)
    used = int(np.ceil(largest * folds / (folds - 1))) + 1
    splitter = RepeatedStratifiedKFold if problem.classify else RepeatedKFold
    metrics = scorings(problem)
    later_errors = errors_with_more_rows(problem)
    first = fitdoctor.learning_curve(
        problem.model,
        problem.X[:used],
        problem.y[:used],
        cv=splitter(n_splits=folds, n_repeats=repeats, random_state=0),
        train_sizes=np.unique(np.geomspace(max(10, largest / 32), largest, count).astype(int)),
        scoring=metrics,
        n_jobs=1,
        random_state=0,
    )
    curves = [first, *(first.other[name] for name in metrics[1:])]
    return {
        "table": problem.table,
        "family": problem.family,
        "classify": problem.classify,
        "metrics": metrics,
        "sizes": first.sizes,
        "train": [curve.train_errors for curve in curves],
        "validation": [curve.validation_errors for curve in curves],
        "later_sizes": (GROWTH * problem.rows).astype(int),
        "later_errors": [later_errors[name] for name in metrics],
    }


def read_trials(folder: Path) -> Iterator[tuple[dict[str, object], Example]]:
    """An example per trial and metric, after the labels that say where it came from."""
    for path in sorted(folder.glob("*.npz")):
        with np.load(path) as file:
            trial = dict(file)
        for index, metric in enumerate(trial.get("metrics", [])):
            labels = {name: trial[name].item() for name in ("table", "family", "classify")}
            measured = np.isfinite(trial["validation"][index]).all(axis=1)
            if measured.sum() < FEWEST_SIZES or not measured[-1]:
                continue
            group = labels["table"]
            if group == GENERATED:
                group = generated_group(int(path.stem))
            seen = (trial[name][index][measured] for name in ("train", "validation"))
            later = trial["later_sizes"].astype(float), trial["later_errors"][index]
            weight = 2.0 if labels["family"] in (*SLOW_FAMILIES, "knn") else 1.0  # drawn less
            example = Example(group, trial["sizes"][measured].astype(float), *seen, *later, weight)
            yield labels | {"metric": str(metric)}, example
