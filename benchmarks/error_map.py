"""Plant faults in real tables, and count how often the error map finds them.

OMP_NUM_THREADS=1 python -m benchmarks.error_map TABLES [--faults flips noise ...] [--seeds K]

Each case has 2,000 rows and LightGBM's defaults. A spoiled segment is a tenth of the rows: an end
of a column, or one of ten sites. Segments are planted in the tables whose target is a number.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import norm
from sklearn.base import clone
from sklearn.model_selection import cross_val_predict

import fitdoctor as fd
from benchmarks.score_treatment import cases

ROWS = 2000
CAUSES = ("noise", "missed_pattern", "few_rows")


def spoiled(case, cause, rng):
    """All the case's rows with the fault in them, and where it is."""
    X, y = pd.concat([case.X, case.X_test], ignore_index=True), np.r_[case.y, case.y_test]
    numbers = X.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 15]
    ranks = numbers.fillna(numbers.median()).rank() / (len(X) + 1)
    ranks = ranks[rng.permutation(ranks.columns)]
    low = ranks.iloc[:, 0] <= ranks.iloc[:, 0].quantile(0.1)
    if rng.random() < 0.5 and low.mean() < 0.12 and ranks.shape[1] > 3:
        inside, ranks = low.to_numpy(), ranks.iloc[:, 1:]
    else:
        X["site"] = pd.Categorical(rng.choice(list("ABCDEFGHIJ"), len(X)))
        inside = (X["site"] == "E").to_numpy()
    if cause == "noise":
        fault = rng.normal(size=len(X))
    elif cause == "missed_pattern":  # a slope across several columns, which trees find hard
        fault = norm.ppf(ranks.iloc[:, :5]) @ rng.choice([-1, 1], min(5, ranks.shape[1]))
    else:  # many steps, each of which takes rows of its own
        fault = sum(
            rng.normal(size=12)[(12 * ranks[name]).astype(int)] for name in ranks.columns[:2]
        )
    fault = (fault - fault[inside].mean()) / fault[inside].std()
    size = case.error_of(case.model) * rng.uniform(3, 8) * (1 if cause == "noise" else 1.5)
    return X, y + inside * fault * size, inside


def segment_trial(case, cause, rng, cache):
    X, y, inside = spoiled(case, cause, rng)
    found = fd.error_map(case.model, X[:ROWS], y[:ROWS], n_jobs=1, cache=cache).segments
    if not found:
        return {"first": False, "cause": False}
    named, truth = np.isin(np.arange(ROWS), found[0].rows), inside[:ROWS]
    first = (named & truth).sum() >= 0.8 * (named | truth).sum()
    row = {"first": first, "cause": first and found[0].cause == cause}
    if cause == "few_rows" and first:
        pool = np.arange(ROWS, len(X) - 2000)
        advised = pool[inside[pool]]

        def error_with(more):
            train = np.r_[np.arange(ROWS), more]
            fitted = clone(case.model).fit(X.iloc[train], y[train])
            return np.mean((fitted.predict(X[-2000:]) - y[-2000:]) ** 2)

        row["beats random rows"] = error_with(advised) < error_with(pool[: len(advised)])
    return row | {"said": f"{found[0].cause}: {found[0].words}"}


def flips_trial(case, rng, cache):
    from cleanlab.filter import find_label_issues

    X, y = case.X[:ROWS], case.y[:ROWS].copy()
    wrong, classes = rng.random(ROWS) < 0.1, y.max() + 1
    y[wrong] = (y[wrong] + rng.integers(1, classes, wrong.sum())) % classes
    ours = fd.error_map(case.model, X, y, n_jobs=1, cache=cache).suspect_rows
    chances = cross_val_predict(case.model, X, y, method="predict_proba")
    row = {}
    for name, rows in (("", ours), ("cleanlab ", find_label_issues(y, chances, n_jobs=1))):
        hits, named = wrong[rows].sum(), len(wrong[rows])
        row[f"{name}F1"] = 2 * hits / (named + wrong.sum())
        row[f"{name}precision"] = hits / named if named else np.nan
    return row


def clean_trial(case, rng, cache):
    """The target is a small model's own prediction, plus even noise."""
    X = case.X[:ROWS]
    smooth = clone(case.model).set_params(num_leaves=4).fit(case.X_test, case.y_test).predict(X)
    y = smooth + rng.normal(0, smooth.std() / 2, ROWS)
    found = fd.error_map(case.model, X, y, n_jobs=1, cache=cache)
    return {"false alarm": bool(found.segments) or len(found.suspect_rows) > 2}


def main():
    parser = argparse.ArgumentParser(description="Score the error map on planted faults.")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--faults", nargs="+", default=("flips", *CAUSES, "none"))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--cache")
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    for fault in arguments.faults:
        rows = {}
        for at, case in enumerate(cases(arguments.folder, (5000,))):
            for seed in range(arguments.seeds if case.classify == (fault == "flips") else 0):
                rng = np.random.default_rng([at, seed])
                if fault in CAUSES:
                    rows[case.table, seed] = segment_trial(case, fault, rng, arguments.cache)
                else:
                    trial = flips_trial if fault == "flips" else clean_trial
                    rows[case.table, seed] = trial(case, rng, arguments.cache)
        table = pd.DataFrame(rows).T
        if arguments.verbose:
            print(table.to_string())
        means = table.drop(columns="said", errors="ignore").astype(float).mean().round(2)
        print(f"{fault}, {len(table)} cases: {means.to_dict()}", flush=True)


if __name__ == "__main__":
    main()
