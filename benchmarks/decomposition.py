"""Hold the decomposition against planted truth, and time it beside mlxtend's.

python -m benchmarks.decomposition [accuracy|speed] [--samples 12]
"""

import argparse

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor
from threadpoolctl import threadpool_limits

import fitdoctor as fd
from benchmarks.curves import regression, timed

ROWS = 500
WORLDS = {
    "houses": fd.datasets.HOUSES,
    "waves": fd.datasets.WAVES,
    "Friedman": fd.datasets.FRIEDMAN,
}
MODELS = {
    "line": LinearRegression(),
    "1 neighbour": KNeighborsRegressor(1),
    "20 neighbours": KNeighborsRegressor(20),
    "full tree": DecisionTreeRegressor(random_state=0),
}
PARTS = ("bias", "variance", "noise")


def accuracy(samples):
    print("| World | Model | Squared bias | Variance | Noise | Worst miss, of the allowance |")
    print("| --- " * 6 + "|")
    for world_name, world in WORLDS.items():
        for name, model in MODELS.items():
            true = world.decompose(model, ROWS)
            found = [
                fd.bias_variance(model, *world.sample(ROWS, seed + 1)) for seed in range(samples)
            ]
            pairs = [
                (np.mean([getattr(f, part).value for f in found]), getattr(true, part))
                for part in PARTS
            ]
            worst = max(
                abs(mean - truth) / max(0.2 * truth, 0.06 * true.total) for mean, truth in pairs
            )
            cells = " | ".join(f"{mean:.3f} ({truth:.3f})" for mean, truth in pairs)
            print(f"| {world_name} | {name} | {cells} | {worst:.0%} |", flush=True)


def speed():
    from mlxtend.evaluate import bias_variance_decomp

    print("| Data | mlxtend (s) | fitdoctor (s) | Times faster | Goal |")
    print("| --- " * 5 + "|")
    for rows, columns, goal in [(500, 10, 20), (20_000, 20, 6)]:
        X, y = regression(rows, columns)
        X_train, X_test, y_train, y_test = train_test_split(X, y, random_state=0)
        halves = X_train, y_train, X_test, y_test
        with threadpool_limits(1):
            theirs, _ = timed(
                lambda h=halves: bias_variance_decomp(LinearRegression(), *h, "mse", 200, 0)
            )
            ours, _ = timed(lambda X=X, y=y: fd.bias_variance(LinearRegression(), X, y, n_jobs=1))
        print(
            f"| {rows:,} x {columns} | {theirs:.3g} | {ours:.3g} |",
            f"**{theirs / ours:.3g}** | {goal} |",
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("what", choices=["accuracy", "speed"])
    parser.add_argument("--samples", type=int, default=12)
    arguments = parser.parse_args()
    accuracy(arguments.samples) if arguments.what == "accuracy" else speed()
