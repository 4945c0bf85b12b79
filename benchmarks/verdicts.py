"""How often the verdict is right where the truth is planted.

python -m benchmarks.verdicts [--seeds 30] [--first 0]
"""

import argparse
from collections import Counter

from joblib import Parallel, delayed
from sklearn.linear_model import LinearRegression, LogisticRegression

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, NOISE, RINGS, plane

CASES = [
    ("A line on a curve", fd.PolynomialRegressor(1), HOUSES, 200, "high_bias"),
    ("A linear classifier on rings", LogisticRegression(), RINGS, 500, "high_bias"),
    ("Degree 20", fd.PolynomialRegressor(20), HOUSES, 100, "high_variance"),
    ("60 columns", LinearRegression(), plane(60), 150, "high_variance"),
    ("The right model", fd.PolynomialRegressor(6), HOUSES, 2000, "at_floor"),
    ("Pure noise", LinearRegression(), NOISE, 300, "no_signal"),
]


def verdict(model, world, rows, seed):
    return fd.diagnose(model, *world.sample(rows, seed), random_state=seed, n_jobs=1).verdict


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seeds", type=int, default=30)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.seeds)
    print("| Case | Rows | Truth | Right | Otherwise |")
    print("| --- " * 5 + "|")
    for name, model, world, rows, truth in CASES:
        found = Counter(Parallel(-1)(delayed(verdict)(model, world, rows, seed) for seed in seeds))
        right = found.pop(truth, 0)
        others = ", ".join(f"{count} `{other}`" for other, count in found.items())
        print(f"| {name} | {rows:,} | `{truth}` | {right} of {len(seeds)} | {others} |", flush=True)


if __name__ == "__main__":
    main()
