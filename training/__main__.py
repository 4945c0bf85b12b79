"""Retrain the forecaster: make curves, fit the networks, and write the packaged weights.

WORK/trials keeps the engine's curves between runs. WORK/folds receives networks that each left
some data out, and index.json, which maps a table or LCDB family to the file that never saw it.
"""

import argparse
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from fitdoctor.forecasting.network import PACKAGED_WEIGHTS
from training.examples import Example, degrade, generated_group, to_lessons
from training.fit import fit_networks
from training.formulas import formula_example
from training.lcdb import lcdb_examples
from training.trials import read_trials, run_trials

FOLDS = 6
FORMULAS = 4000
TWINS = {"magictelescope": "magic"}  # an LCDB family that is also a table, by another name


def gather_examples(lcdb: Path, trials: Path) -> list[Example]:
    """Each source gets a fixed share of the weight, however many curves it has."""
    rng = np.random.default_rng(0)
    published = list(lcdb_examples(lcdb, rng))
    own = [example for _, example in read_trials(trials)]
    formulas = [formula_example(rng, generated_group(number)) for number in range(FORMULAS)]
    sources = [
        (0.55, published + [degrade(example, rng) for example in published]),
        (0.39, own * 2 + [degrade(example, rng) for example in own * 2]),
        (0.06, [degrade(example, rng) for example in formulas]),
    ]
    weighted = []
    for share, examples in sources:
        total = sum(example.weight for example in examples)
        weighted += [replace(e, weight=e.weight * share / total) for e in examples]
    return weighted


def assign_folds(groups: set[str], tables: Path) -> dict[str, int]:
    """Deal the tables out by task, so that no fold takes much of one; then everything else."""
    names = pd.read_csv(tables / "tables.csv").sort_values(["task", "name"])["name"].tolist()
    dealt = names + sorted(groups - set(names) - set(TWINS))
    folds = {name: place % FOLDS for place, name in enumerate(dealt)}
    return folds | {twin: folds.get(table, 0) for twin, table in TWINS.items()}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    parser.add_argument("lcdb", type=Path, help="LCDB's curves, as a Parquet file")
    parser.add_argument("tables", type=Path, help="a folder of Parquet tables, with tables.csv")
    parser.add_argument("work", type=Path, help="a folder for what is made on the way")
    parser.add_argument("--trials", type=int, default=1800, help="problems to cross-validate")
    parser.add_argument("--steps", type=int, default=5000, help="batches for each network")
    arguments = parser.parse_args()

    run_trials(arguments.tables, arguments.work / "trials", arguments.trials)
    lessons = to_lessons(gather_examples(arguments.lcdb, arguments.work / "trials"))
    fold_of = assign_folds(set(lessons.groups), arguments.tables)
    folds = np.array([fold_of[group] for group in lessons.groups])
    *partial, complete = fit_networks(lessons, folds, arguments.steps)

    complete.save(PACKAGED_WEIGHTS)
    (folder := arguments.work / "folds").mkdir(exist_ok=True)
    for fold, networks in enumerate(partial):
        networks.save(folder / f"fold{fold}.npz")
    index = {group: f"fold{fold}.npz" for group, fold in fold_of.items()}
    (folder / "index.json").write_text(json.dumps(index, indent=1))


if __name__ == "__main__":
    main()
