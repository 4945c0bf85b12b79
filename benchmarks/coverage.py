"""How often the 90% intervals hold the truth, where fresh rows can be generated.

python -m benchmarks.coverage [--trials 40] [--first 0]
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.signal import lfilter
from sklearn import linear_model, neighbors, tree
from sklearn.base import clone
from sklearn.metrics import get_scorer

import fitdoctor as fd
from fitdoctor.datasets import WAVES

NEW_ROWS, REFITS = 8000, 20
RMSE = "neg_root_mean_squared_error"
REGRESSORS = (
    linear_model.Ridge(),
    tree.DecisionTreeRegressor(max_depth=4, random_state=0),
    neighbors.KNeighborsRegressor(3),
)
CLASSIFIERS = (
    linear_model.LogisticRegression(),
    tree.DecisionTreeClassifier(max_depth=4, random_state=0),
    neighbors.KNeighborsClassifier(15),
)


# Each gives X, y, the mean of y, and the arguments that say how the rows are related.
def plain(rows, rng):
    X, y = WAVES.sample(rows, rng)
    return X, y, WAVES.truth(X), {}


def grouped(rows, rng):
    groups = np.arange(rows) // 5
    X = 0.7 * rng.random((rows // 5, 3))[groups] + 0.3 * rng.random((rows, 3))
    noise = rng.normal(0, 0.3, rows // 5)[groups] + rng.normal(0, 0.4, rows)
    return X, WAVES.truth(X) + noise, WAVES.truth(X), {"groups": groups}


def series(rows, rng):
    X, noise = rng.random((rows, 3)), lfilter([0.4], [1, -0.6], rng.normal(size=rows))
    return X, WAVES.truth(X) + noise, WAVES.truth(X), {"time": np.arange(rows)}


def rare(rows, rng):
    X = rng.normal(size=(rows, 4))
    chance = 1 / (1 + np.exp(4.5 - 1.3 * X[:, 0] - X[:, 1] * X[:, 2]))
    return X, (rng.random(rows) < chance).astype(int), chance, {}


WORLDS = {
    "Independent rows": (plain, 520, REGRESSORS, RMSE),
    "Groups": (grouped, 600, REGRESSORS, RMSE),
    "Time": (series, 600, REGRESSORS, RMSE),
    "Average precision, a class of 3%": (rare, 1500, CLASSIFIERS, "average_precision"),
}


def trial(draw, rows, models, scoring, seed):
    warnings.simplefilter("ignore")
    rng, model = np.random.default_rng(seed), models[seed % len(models)]
    (X, y, _, related), (X_new, y_new, mean, _) = draw(rows, rng), draw(NEW_ROWS, rng)
    found = fd.diagnose(model, X, y, scoring=scoring, n_jobs=1, random_state=seed, **related)

    def error(estimator):
        return found.scale.error(get_scorer(scoring)(clone(estimator).fit(X, y), X_new, y_new))

    def refit():
        fitted = clone(model).fit(*draw(rows, rng)[:2])
        return fitted.predict(X_new) if scoring == RMSE else fitted.predict_proba(X_new)[:, 1]

    fits, parts = np.array([refit() for _ in range(REFITS)]), found.decomposition
    variance = fits.var(axis=0, ddof=1).mean()
    pairs = {
        "Error now": (found.error, error(model)),
        "Bias": (parts.bias, max(np.mean((fits.mean(axis=0) - mean) ** 2) - variance / REFITS, 0)),
        "Variance": (parts.variance, variance),
        "Noise": (parts.noise, np.mean((y_new - mean) ** 2)),
    }
    if found.treatment:
        pairs["Treatment's gain"] = found.treatment.gain, error(model) - error(found.estimator)
    return pairs


def covered(pairs):
    return {name: said.low <= truth <= said.high for name, (said, truth) in pairs.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--trials", type=int, default=40)
    parser.add_argument("--first", type=int, default=0)
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.trials)
    for name, world in WORLDS.items():
        trials = Parallel(-1)(delayed(trial)(*world, seed) for seed in seeds)
        shares = pd.DataFrame(map(covered, trials)).astype(float).mean()
        print(name, shares.round(2).to_dict(), flush=True)


if __name__ == "__main__":
    main()
