"""Time budgets, a million rows, and a local Dask cluster.

python -m benchmarks.long_runs budget|million|surface|cluster|features

Run each in a process of its own: memory is the peak of the whole process, interpreter included.
"""

import resource
import sys
import time

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.svm import SVR

import fitdoctor as fd


def table(rows, columns):
    rng = np.random.default_rng(0)
    X = rng.random((rows, columns))
    return X, rng.normal(fd.datasets.FRIEDMAN.truth(X))


def seconds(work):
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def peak_memory(X):
    peak = 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{peak / X.nbytes:.2f} times the data's memory"


def budget():
    X, y = table(100_000, 20)
    print("| Analysis | Model | Budget (s) | Taken (s) |")
    print("| --- " * 4 + "|")
    for analysis, model, allowed in [
        (fd.diagnose, RandomForestRegressor(), 10),
        (fd.diagnose, RandomForestRegressor(), 30),
        (fd.diagnose, SVR(), 15),
        (fd.diagnose, "auto", 5),
        (fd.learning_curve, SVR(), 10),
    ]:
        taken, _ = seconds(lambda a=analysis, m=model, s=allowed: a(m, X, y, time_budget=s))
        print(f"| `{analysis.__name__}` | {model} | {allowed} | {taken:.1f} |", flush=True)


def million():
    X, y = table(1_000_000, 50)
    taken, diagnosis = seconds(lambda: fd.diagnose("auto", X, y))
    memory = peak_memory(X)
    fit, _ = seconds(lambda: HistGradientBoostingRegressor(early_stopping=False).fit(X, y))
    print(diagnosis)
    print(f"{taken:.0f} s, which is {taken / fit:.1f} full fits of {fit:.1f} s; {memory}")


def surface():
    for rows in (100_000, 1_000_000):
        X, y = table(rows, 100)
        taken, _ = seconds(
            lambda X=X, y=y: fd.surface(Ridge(), X, y, param_range=np.logspace(-3, 3, 20))
        )
        print(f"{rows:,} x 100: {taken:.2f} s; {peak_memory(X)}")


def cluster():
    from distributed import Client, LocalCluster
    from joblib import parallel_config

    X, y = table(2500, 10)
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    taken = []
    for workers in (1, 2):
        with (
            LocalCluster(n_workers=workers, **options) as local,
            Client(local),
            parallel_config("dask"),
        ):
            taken.append(seconds(lambda: fd.learning_curve(RandomForestRegressor(150), X, y))[0])
    print(f"One worker {taken[0]:.1f} s, two {taken[1]:.1f} s: {taken[0] / taken[1]:.2f} times")


def features():
    X, y = table(600, 30)
    costs = dict(enumerate(np.random.default_rng(0).uniform(0.5, 5, 30)))
    for name in ("linear", "knn", "boosting", "forest"):
        one, _ = seconds(lambda name=name: fd.diagnose(name, X, y))
        taken, plan = seconds(
            lambda name=name: fd.plan(name, X, y, budget=20_000, row_cost=2, feature_costs=costs)
        )
        print(f"{name}: {taken:.1f} s, or {taken / one:.1f} diagnoses. {plan.headline}", flush=True)


if __name__ == "__main__":
    {work.__name__: work for work in (budget, million, surface, cluster, features)}[sys.argv[1]]()
