"""Follow the advice on series with lag columns, and compare with the naive forecast on later rows.

python -m benchmarks.series [--real FILE COLUMN SEASON] [--seed K]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.base import clone

import fitdoctor as fd
from fitdoctor.stats.jackknife import BLOCKS, Means, interval

ROWS, SEEN = 1200, 0.7


def generated(rng):
    """A name, the values and the length of a season."""
    step, noise = np.arange(ROWS), rng.normal(size=(4, ROWS))
    yield "Trend", 0.05 * step + noise[0], 7
    yield "Random walk", noise[1].cumsum(), 7
    yield "Seasons", (5 + step / 100) * np.sin(2 * np.pi * step / 24) + noise[2], 24
    yield "Drift", (noise[3] + 0.4 * (step > 0.55 * ROWS)).cumsum(), 7


def follow(values, season):
    level = pd.Series(values, dtype=float)
    X = pd.DataFrame({f"lag{k}": level.shift(k) for k in (1, 2, 3, season)})[season:]
    y, seen = level[season:], int(SEEN * len(X))
    model = LGBMRegressor(n_jobs=1, verbose=-1)
    found = fd.diagnose(model, X[:seen], y[:seen], time=np.arange(seen), n_jobs=1)
    naive = (X[:seen].sub(y[:seen], axis=0) ** 2).mean().idxmin()
    later = Means(np.arange(len(X) - seen) * BLOCKS // (len(X) - seen))

    def error(predicted):
        return np.sqrt(later((predicted - y[seen:]).to_numpy() ** 2))

    given, advised = (
        error(clone(one).fit(X[:seen], y[:seen]).predict(X[seen:])) / error(X[naive][seen:])
        for one in (model, found.estimator)
    )
    ratio = interval(advised)
    return f"{given[0]:.2f} | {ratio.value:.2f} ({ratio.low:.2f} to {ratio.high:.2f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--real", nargs=3, action="append", default=[])
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    real = [(name, fd.read_table(path)[name].dropna(), int(k)) for path, name, k in arguments.real]
    print("| Series | Given model, times the naive error | Advised model |\n| --- | --- | --- |")
    for name, values, season in (*generated(np.random.default_rng(arguments.seed)), *real):
        print(f"| {name} | {follow(values, season)} |", flush=True)


if __name__ == "__main__":
    main()
