"""Learn the boosters' portfolio: few settings, of which one is near the best on any table.

    python -m training.portfolio TABLES_FOLDER

Random settings are scored on each table, and added greedily by how much they lower the least
error so far (Feurer, Eggensperger, Falkner, Lindauer and Hutter 2022, "Auto-Sklearn 2.0").
"""

import argparse
from pathlib import Path

import numpy as np

from benchmarks.score_treatment import cases

SETTINGS = 100
ROUNDS = (15, 30, 60, 120, 240)
SIZES = (400, 1000, 4000)


def draw(rng):
    return {
        "learning_rate": rng.choice([0.05, 0.08, 0.12, 0.18]).item(),
        "num_leaves": rng.choice([3, 4, 6, 8, 12, 16, 24, 40, 64]).item(),
        "min_child_samples": rng.choice([2, 3, 5, 10, 20]).item(),
        "colsample_bytree": rng.choice([0.4, 0.6, 0.8, 1.0]).item(),
        "subsample": rng.choice([0.6, 0.8, 1.0]).item(),
        "reg_lambda": rng.choice([0.1, 1.0, 3.0, 10.0]).item(),
        "extra_trees": bool(rng.integers(2)),
    }


def least_error(case, setting):
    """With the best number of rounds."""
    model = case.model.set_params(**setting, subsample_freq=1, n_estimators=ROUNDS[-1])
    model.fit(case.X, case.y)
    predict = model.predict_proba if case.classify else model.predict
    classes = model.classes_ if case.classify else None
    return min(case.error(predict(case.X_test, num_iteration=n), classes) for n in ROUNDS)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    rng = np.random.default_rng(0)
    settings = [draw(rng) for _ in range(SETTINGS)]
    tables = [c for c in cases(parser.parse_args().folder, SIZES) if len(set(c.y)) != 26]
    gains = np.array(
        [
            1 - np.array([least_error(c, one) for one in settings]) / c.error_of(c.model)
            for c in tables
        ]
    )
    reached = np.zeros((len(tables), 1))
    for _ in range(6):
        best = np.maximum(gains, reached).mean(axis=0).argmax()
        reached = np.maximum(reached, gains[:, [best]])
        print(f"{reached.mean():.4f} of {gains.max(axis=1).mean():.4f}", settings[best])


if __name__ == "__main__":
    main()
