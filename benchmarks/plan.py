"""Follow plans made from 600-row pilots, and measure their real errors.

python -m benchmarks.plan SDSS.csv TABLES_FOLDER [--trials 10] [--first 0]

A design's real error is that of the model trained on that many rows and those columns, on unseen
rows, averaged over a few samples. Every affordable design is measured, to know the best.
"""

import argparse
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import clone, is_classifier
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import fitdoctor as fd

PILOT_ROWS, TEST_ROWS, SAMPLES = 600, 3000, 5
NEAR = 1.03


def studies(sdss, folder):
    """The table, its model, its free columns, the priced ones, and budgets. A row costs 1."""

    def table(name):
        return pd.read_parquet(folder / f"{name}.parquet").dropna()

    return {
        "SDSS": (
            pd.read_csv(sdss).rename(columns={"redshift": "target"}),
            make_pipeline(StandardScaler(), KNeighborsRegressor(8, weights="distance")),
            ["r"],
            {"u": 12, "g": 2, "i": 2, "z": 8},
            [1200, 6000],
        ),
        "California housing": (
            table("california_housing"),
            ExtraTreesRegressor(20, min_samples_leaf=2, random_state=0),
            ["housing_median_age"],
            {"median_income": 5, ("longitude", "latitude"): 1, "total_rooms": 6, "population": 6},
            [1000, 6000],
        ),
        "Bike sharing": (
            table("bike_sharing"),
            HistGradientBoostingRegressor(max_iter=40, min_samples_leaf=8, random_state=0),
            ["hr", "workingday"],
            {"temp": 2, "hum": 6, "windspeed": 6, "yr": 1},
            [400, 4000],
        ),
        "MAGIC telescope": (
            table("magic"),
            make_pipeline(StandardScaler(), LogisticRegression()),
            ["Size"],
            {"Alpha": 4, "Length": 2, "Conc": 6, "M3Long": 6},
            [500, 20_000],
        ),
    }


def columns_of(keys):
    return [name for key in keys for name in (key if isinstance(key, tuple) else [key])]


def real_error(table, model, columns, rows):
    test, errors = table[:TEST_ROWS], []
    for sample in range(SAMPLES):
        train = table[TEST_ROWS:].sample(rows, random_state=1000 + sample)
        fitted = clone(model).fit(train[columns], train["target"])
        if is_classifier(model):
            chances = fitted.predict_proba(test[columns])[:, 1]
            errors.append(brier_score_loss(test["target"] == fitted.classes_[1], chances))
        else:
            errors.append(root_mean_squared_error(test["target"], fitted.predict(test[columns])))
    return np.mean(errors)


def chosen(table, model, columns, costs, budget, seed):
    pilot = table[TEST_ROWS:].sample(PILOT_ROWS, random_state=seed)
    prices = {"budget": budget, "row_cost": 1, "feature_costs": costs}
    return frozenset(
        fd.plan(model, pilot[columns], pilot["target"], **prices, n_jobs=1).best.features
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sdss", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--trials", type=int, default=10)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.trials)
    print(
        "| Table | Budget | Plans within 3% | Plans, mean excess | All features | Cheapest only |"
    )
    print("| --- " * 6 + "|")
    for name, (table, model, free, costs, budgets) in studies(
        arguments.sdss, arguments.folder
    ).items():
        table, everything = table.sample(frac=1, random_state=0), free + columns_of(costs)
        subsets = [keys for count in range(len(costs) + 1) for keys in combinations(costs, count)]
        for budget in budgets:
            rows = [
                min(budget // (1 + sum(map(costs.get, k))), len(table) - TEST_ROWS) for k in subsets
            ]
            designs = [
                (free + columns_of(keys), count) for keys, count in zip(subsets, rows, strict=True)
            ]
            errors = Parallel(-1)(delayed(real_error)(table, model, *design) for design in designs)
            ratio = {frozenset(d[0]): e / min(errors) for d, e in zip(designs, errors, strict=True)}
            plans = Parallel(-1)(
                delayed(chosen)(table, model, everything, costs, budget, s) for s in seeds
            )
            ratios = np.array([ratio[plan] for plan in plans])
            excess = [ratios.mean(), ratio[frozenset(everything)], ratio[frozenset(free)]]
            cells = " | ".join(f"{value - 1:.1%}" for value in excess)
            print(
                f"| {name} | {budget:,} | {(ratios <= NEAR).sum()} of {len(ratios)} | {cells} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
