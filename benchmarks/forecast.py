"""Score the forecaster out of fold: on LCDB by family, and on the engine's curves by table.

    python -m benchmarks.forecast LCDB.parquet WORK

WORK is the folder that ``python -m training`` filled.
"""

import argparse
import json
import warnings
from contextlib import AbstractContextManager
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import score_forecast
from fitdoctor.forecasting import BeyondValidated, Outlook, extrapolate, using_weights
from training.examples import GENERATED
from training.trials import read_trials

MATERIAL = 0.05


def never_having_seen(name: str, folds: Path) -> AbstractContextManager[None]:
    """Forecast with the networks that left out this table or LCDB family."""
    return using_weights(folds / json.loads((folds / "index.json").read_text())[name])


def score_lcdb(path: Path, folds: Path) -> pd.DataFrame:
    tasks = score_forecast.load_tasks(path)
    rival = score_forecast.predict(score_forecast.pow3_tuned, tasks)[:, 0]
    records = []
    for task, rival_values in zip(tasks, rival, strict=True):
        with never_having_seen(task.family, folds):
            outlook = extrapolate(task.sizes, task.train_errors, task.validation_errors)
        for rows, truth, other in zip(task.target_sizes, task.truth, rival_values, strict=True):
            level, gain = outlook.at(rows), outlook.gain(rows)
            records.append(
                {
                    "growth": f"{rows / task.sizes[-1]:.0f}x",
                    "shape": outlook.shape,
                    "error": abs(level.value - truth),
                    "pow3_tuned": abs(other - truth),
                    "coverage": level.low <= truth <= level.high,
                    "width": level.high - level.low,
                    "gain_coverage": gain.low <= task.truth_at_cut - truth <= gain.high,
                    "gain_width": gain.high - gain.low,
                }
            )
    table = _means(pd.DataFrame(records).assign(all="all"), ["all", "growth", "shape"])
    return table.assign(ratio=table["error"] / table["pow3_tuned"])


def score_trials(trials: Path, folds: Path) -> pd.DataFrame:
    records = []
    for labels, example in read_trials(trials):
        with never_having_seen(example.group, folds):
            outlook = extrapolate(example.sizes, example.train, example.validation)
        task = "classification" if labels.pop("classify") else "regression"
        scores = _judge(outlook, example.later_sizes, example.later_errors)
        records.append(labels | {"task": task} | scores)
    table = pd.DataFrame(records).assign(all="all real")
    generated = table["table"] == GENERATED
    real = _means(table[~generated], ["all", "task", "metric", "family", "table"])
    return pd.concat([real, _means(table[generated], ["table"])])


def _judge(outlook: Outlook, sizes: np.ndarray, errors: np.ndarray) -> dict[str, float]:
    """The owner of n rows asks about 4n; sizes run from 0.6n, the last observed, to 32 times it."""
    _, low, high = outlook.band(sizes)
    covered = np.where(np.isnan(errors), np.nan, (low <= errors) & (errors <= high))
    scores = {"at_n": covered[1], "at_4n": covered[3], "at_32x": covered[5]}
    if np.isfinite(realised := errors[1] - errors[3]):
        gain, error = outlook.gain(sizes[3], start=sizes[1]), outlook.at(sizes[1]).value
        scores["gain_coverage"] = gain.low <= realised <= gain.high
        helps = gain.value >= MATERIAL * error
        scores["call_wrong"] = helps != (realised >= MATERIAL * errors[1])
    return {name: float(score) for name, score in scores.items()}


def _means(table: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    groups = (table.groupby(key) for key in keys)
    return pd.concat(group.mean(numeric_only=True).assign(count=group.size()) for group in groups)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score the forecaster out of fold.")
    parser.add_argument("lcdb", type=Path)
    parser.add_argument("work", type=Path)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", BeyondValidated)
    folds = arguments.work / "folds"
    print(score_lcdb(arguments.lcdb, folds).round(4).to_string(), end="\n\n")
    print(score_trials(arguments.work / "trials", folds).round(3).to_string())


if __name__ == "__main__":
    main()
