"""Time our curves beside scikit-learn's, check that they agree, and print a table.

python -m benchmarks.curves [--only WORD] [--scale 1.0]

Both sides get five folds, and ten geometric sizes or twenty values. We are timed with our default
folds; scikit-learn is then given the very same subsets, so the scores must agree.
"""

import argparse
import time
import warnings

import numpy as np
import pandas as pd
from sklearn import ensemble, linear_model, model_selection, neighbors, svm, tree
from sklearn.base import clone, is_classifier
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_classification, make_regression
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from threadpoolctl import threadpool_limits

import fitdoctor as fd

ALPHAS = np.logspace(-3, 3, 20)
SIZES = np.arange(5, 101, 5)


def regression(rows, columns):
    return make_regression(rows, columns, n_informative=columns // 2, noise=20, random_state=0)


def classification(rows, columns):
    return make_classification(rows, columns, n_informative=columns // 2, random_state=0)


def houses(rows, _):
    return fd.datasets.HOUSES.sample(rows)


def mixed(rows, columns):
    X, y = regression(rows, columns)
    table = pd.DataFrame(X).add_prefix("x").mask(X > 2)
    for name in table.columns[::2]:
        table[name] = (table[name] * 3).round().astype(str).fillna("none")
    return table, y


def encoded(model):
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    names = [f"x{place}" for place in range(20)]
    return make_pipeline(
        make_column_transformer((words, names[::2]), (numbers, names[1::2])), model
    )


RIDGE = linear_model.Ridge()
POWERS = make_pipeline(PolynomialFeatures(), linear_model.LinearRegression())
FOREST = ensemble.RandomForestRegressor(random_state=0)
BOOSTING = ensemble.GradientBoostingRegressor(random_state=0)
TREE = tree.DecisionTreeRegressor(random_state=0)

SCALED = make_pipeline(StandardScaler(), RIDGE)
LASSO = linear_model.Lasso()
NEAR = neighbors.KNeighborsClassifier()

# The name, the goal, the curve, the model, the data and its shape, the parameter and its values.
WORKLOADS = [
    ("Ridge", 15, "learning", RIDGE, regression, 100_000, 100, None, None),
    ("Ridge", 80, "validation", RIDGE, regression, 100_000, 100, "alpha", ALPHAS),
    ("Ridge", 150, "surface", RIDGE, regression, 100_000, 100, "alpha", ALPHAS),
    ("Scaler + Ridge", 30, "validation", SCALED, regression, 1000, 20, "ridge__alpha", ALPHAS),
    (
        "Polynomial pipeline",
        40,
        "validation",
        POWERS,
        houses,
        200,
        1,
        "polynomialfeatures__degree",
        range(1, 21),
    ),
    ("Lasso", 25, "validation", LASSO, regression, 10_000, 100, "alpha", np.logspace(-3, 1, 20)),
    (
        "Neighbours",
        15,
        "validation",
        NEAR,
        classification,
        4000,
        30,
        "n_neighbors",
        range(1, 41, 2),
    ),
    ("Forest", 8, "validation", FOREST, regression, 1000, 10, "n_estimators", SIZES),
    ("Boosting", 6, "validation", BOOSTING, regression, 1000, 10, "n_estimators", SIZES),
    ("SVC", 4, "validation", svm.SVC(), classification, 1500, 20, "C", np.logspace(-2, 2, 20)),
    (
        "Mixed-column pipeline",
        4,
        "validation",
        encoded(RIDGE),
        mixed,
        3000,
        20,
        "ridge__alpha",
        ALPHAS,
    ),
    ("Tree (no shared work)", 1, "learning", TREE, regression, 5000, 20, None, None),
    ("Tree (a tiny job)", 1, "validation", TREE, regression, 50, 2, "max_depth", [1, 2]),
]


def timed(work, least_seconds=1.0):
    """The best of as many runs as fit into the time, and the result."""
    times = []
    while sum(times) < least_seconds:
        started = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - started)
    return min(times), result


def compare(curve, model, X, y, name, values, n_jobs=1):
    scoring = "accuracy" if is_classifier(model) else "neg_root_mean_squared_error"
    varied = {} if curve == "learning" else {"param_name": name, "param_range": values}
    ours = getattr(fd, curve if curve == "surface" else f"{curve}_curve")
    seconds, found = timed(lambda: ours(model, X, y, scoring=scoring, n_jobs=n_jobs, **varied))
    largest = found.source.cells.grid.splits[-found.source.folds :]
    shared = {"cv": [(s.train, s.validation) for s in largest], "scoring": scoring}

    def learning(estimator):
        return model_selection.learning_curve(estimator, X, y, train_sizes=found.sizes, **shared)[
            1:
        ]

    def theirs():
        if curve == "validation":
            return model_selection.validation_curve(model, X, y, **varied, **shared)
        if curve == "learning":
            return learning(model)
        return np.stack([learning(clone(model).set_params(**{name: v})) for v in values], axis=2)

    their_seconds, expected = timed(theirs)
    scores = np.array([found.train_scores, found.validation_scores])
    difference = np.max(np.abs(scores - expected) / np.maximum(np.abs(expected), 1e-9))
    if not difference < 1e-6:
        raise SystemExit(f"The scores differ by {difference:.1g}.")
    return their_seconds, seconds, difference


def print_row(label, curve, goal, theirs, ours, difference):
    cells = label, curve, f"{theirs:.3g}", f"{ours:.3g}", f"**{theirs / ours:.3g}**", goal
    print("|", " | ".join(map(str, cells)), f"| {difference:.0e} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="run the workloads with this in their names")
    parser.add_argument("--scale", type=float, default=1.0, help="multiply the rows by this")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print(
        "| Workload | Curve | scikit-learn (s) | fitdoctor (s) | Times faster | Goal | Difference |"
    )
    print("| --- " * 7 + "|")
    for label, goal, curve, model, make, rows, columns, name, values in WORKLOADS:
        if arguments.only.lower() in f"{label} {curve}".lower():
            rows = int(rows * arguments.scale)
            with threadpool_limits(1):
                measured = compare(curve, model, *make(rows, columns), name, values)
            print_row(f"{label}, {rows:,} x {columns}", curve, goal, *measured)
    if arguments.only.lower() in "default cores":
        model, data = clone(FOREST).set_params(n_estimators=60), regression(7000, 10)
        measured = compare("learning", model, *data, None, None, n_jobs=-1)
        print_row("Forest, 7,000 x 10, default cores, cold start", "learning", 1.7, *measured)


if __name__ == "__main__":
    main()
