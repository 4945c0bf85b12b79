"""Every sweep against refits, over options, dtypes, offsets, collinearity, ties, weights."""

import os
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, linear_model, neighbors, svm
from sklearn.base import is_classifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics import make_scorer, median_absolute_error
from sklearn.model_selection import KFold, ShuffleSplit, validation_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, PolynomialFeatures, StandardScaler, TargetEncoder

import fitdoctor as fd
from fitdoctor.engine.grid import Declined, Grid, SweepFault
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.sweeps.least_squares import CUTS_AT_TOL, LeastSquares
from fitdoctor.problem.data import check_problem
from fitdoctor.problem.scoring import resolve_metrics
from fitdoctor.problem.splits import make_folds


def pick(rng, *options):
    return options[rng.integers(len(options))]


def scaled(rng, *steps):
    return make_pipeline(*pick(rng, [], [], [StandardScaler()], [MinMaxScaler()]), *steps)


def ridge(rng):
    kind = pick(rng, linear_model.Ridge, linear_model.RidgeClassifier)
    model = scaled(rng, kind(fit_intercept=pick(rng, True, True, False)))
    return model, "alpha", [1e-7, 1e-3, 1.0, 1e4]


def powers(rng):
    last = pick(rng, linear_model.LinearRegression(), linear_model.Ridge(0.01))
    middle = pick(rng, [], [StandardScaler()])
    expansion = PolynomialFeatures(include_bias=pick(rng, True, False))
    return make_pipeline(expansion, *middle, last), "degree", [1, 2, 5, 11]


def plain_line(rng):
    return scaled(rng, linear_model.LinearRegression()), "fit_intercept", None


def lasso(rng):
    kind = pick(rng, linear_model.Lasso, linear_model.ElasticNet)
    model = kind(fit_intercept=pick(rng, True, True, False), positive=pick(rng, False, True))
    return scaled(rng, model), "alpha", [1e-3, 0.05, 0.5, 50.0]


def polynomial(rng):
    return make_pipeline(fd.PolynomialRegressor(alpha=pick(rng, 0.0, 0.1))), "degree", [0, 1, 3, 8]


def near(rng):
    kind = pick(rng, neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier)
    model = kind(
        weights=pick(rng, "uniform", "distance"),
        algorithm=pick(rng, "auto", "auto", "brute", "ball_tree"),
        p=pick(rng, 2, 2, 1),
    )
    return scaled(rng, model), "n_neighbors", [1, 2, 5, 16]


def forest(rng):
    kind = pick(rng, ensemble.RandomForestRegressor, ensemble.ExtraTreesClassifier)
    return (
        make_pipeline(kind(bootstrap=pick(rng, True, False), random_state=1)),
        "n_estimators",
        [1, 4],
    )


def boosting(rng):
    if pick(rng, True, False):
        kind = pick(rng, ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier)
        return (
            make_pipeline(kind(subsample=pick(rng, 1.0, 0.7), random_state=1)),
            "n_estimators",
            [1, 4],
        )
    kind = pick(
        rng, ensemble.HistGradientBoostingRegressor, ensemble.HistGradientBoostingClassifier
    )
    stops = pick(rng, True, False)
    model = kind(min_samples_leaf=3, early_stopping=stops, n_iter_no_change=1, random_state=1)
    return make_pipeline(model), "max_iter", [1, 3, 7]


def lightgbm(rng):
    library = pytest.importorskip("lightgbm")
    kind = pick(rng, library.LGBMRegressor, library.LGBMClassifier)
    model = kind(min_child_samples=3, colsample_bytree=0.7, verbose=-1, n_jobs=1, random_state=1)
    return make_pipeline(model), "n_estimators", [1, 4]


def xgboost(rng):
    library = pytest.importorskip("xgboost")
    kind = pick(rng, library.XGBRegressor, library.XGBClassifier)
    return make_pipeline(kind(subsample=0.8, n_jobs=1, random_state=1)), "n_estimators", [1, 4]


def kernel(rng):
    if pick(rng, True, False, False):
        return (
            scaled(rng, KernelRidge(kernel=pick(rng, "rbf", "linear", "poly"))),
            "alpha",
            [1e-4, 1.0],
        )
    model = pick(rng, svm.SVC, svm.SVR)(gamma=pick(rng, "scale", "auto", 0.3))
    return scaled(rng, model), "C", [0.1, 10.0]


FAMILIES = {
    ridge: "least squares",
    powers: "least squares",
    plain_line: "least squares",
    lasso: "lasso",
    polynomial: "polynomial",
    near: "neighbours",
    forest: "ensemble prefixes",
    boosting: "ensemble prefixes",
    lightgbm: "ensemble prefixes",
    xgboost: "ensemble prefixes",
    kernel: "shared kernel",
}
HARD_SEEDS = {powers: (21, 35)}  # high powers of columns far from zero


def awkward_table(rng, narrow, classify):
    rows, width = pick(rng, 60, 150, 600), pick(rng, 1, 2) if narrow else pick(rng, 2, 6, 20, 70)
    X = rng.normal(size=(rows, width))
    y = X[:, 0] - np.sin(2 * X[:, -1]) + pick(rng, 0.5, 0.5, 1e-4) * rng.normal(size=rows)
    for flaw in rng.choice(8, 2, replace=False):
        if flaw == 0:
            X = X + pick(rng, 10, 1e6)
        elif flaw == 1:
            X[:, -1] = X[:, 0] + pick(rng, 0, 1e-7, 1e-3) * rng.normal(size=rows)
        elif flaw == 2:
            X = X.round()
        elif flaw == 3:
            X = X * np.geomspace(1e-3, 1e3, width)
        elif flaw == 4 and width > 1:
            X[:, 1] = pick(rng, 0.1, rng.random(rows) < 0.04)
    X = pick(rng, X, X, np.asfortranarray(X), pd.DataFrame(X), X.astype(np.float32), X.astype(int))
    if classify:
        y = np.searchsorted(np.quantile(y, pick(rng, [0.5], [0.3, 0.7])), y)
    return X, y, pick(rng, None, None, rng.integers(1, 4, rows) / 2)


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.__name__)
def test_a_sweep_gives_the_numbers_of_refits(family):
    shared_cells = 0
    for seed in [*range(int(os.environ.get("SWEEP_SEEDS", 10))), *HARD_SEEDS.get(family, ())]:
        rng = np.random.default_rng(seed)
        model, name, values = family(rng)
        classify = is_classifier(model)
        X, y, weights = awkward_table(rng, family in (powers, polynomial), classify)
        problem = check_problem(model, X, y, sample_weight=weights)
        names = [None, "accuracy", "f1_macro"] if classify else [None, "r2", "mae"]
        names += ["roc_auc"] if len(problem.classes) == 2 else []
        names += [] if classify else [make_scorer(median_absolute_error, greater_is_better=False)]
        metrics = resolve_metrics(names, model, problem)
        folds = make_folds(problem, pick(rng, 3, KFold(3), ShuffleSplit(2, random_state=0)), seed)
        splits = [*folds.at(24), *folds.at(folds.largest // 2 + 8), *folds.splits]
        full = next(key for key in model.get_params() if key.endswith(f"__{name}"))
        settings = [{full: value} for value in values] if values else [{}]
        grids = [Grid(model, splits, metrics, settings, refit=refit) for refit in (False, True)]
        with Engine(n_jobs=1) as engine, warnings.catch_warnings(action="ignore"):
            ours, refits = engine.run(problem, *grids)
        assert set(refits.sweeps) == {"plain"}
        assert np.isfinite(refits.validation).any()
        for side in ("train", "validation"):
            np.testing.assert_allclose(
                getattr(ours, side),
                getattr(refits, side),
                1e-6,
                1e-8,
                err_msg=f"seed {seed}: {model}",
            )
        shared_cells += ours.sweeps[FAMILIES[family]]
    assert shared_cells > 20


class ShiftedRidge(linear_model.Ridge):
    def predict(self, X):
        return super().predict(X) + 1


@pytest.mark.parametrize(
    "model", [ShiftedRidge(), linear_model.Ridge(positive=True), linear_model.Ridge(solver="lsqr")]
)
def test_subclasses_and_unusual_options_are_refitted(model):
    X, y = fd.datasets.FRIEDMAN.sample(60)
    curve = fd.validation_curve(model, X, y, param_name="alpha", param_range=[1, 2])
    assert curve.run.sweeps == {"plain": 10}


@pytest.mark.parametrize("error", [Declined, ValueError, np.linalg.LinAlgError])
def test_a_sweep_declines_quietly_only_by_its_own_exception(monkeypatch, error):
    def solve(*_):
        raise error

    monkeypatch.setattr(LeastSquares, "solve", solve)
    X, y = fd.datasets.FRIEDMAN.sample(60)
    with warnings.catch_warnings(record=True, action="always") as heard:
        curve = fd.validation_curve(linear_model.Ridge(), X, y, param_range=[1, 2], n_jobs=1)
    assert curve.run.sweeps == {"plain": 10}
    assert {one.category for one in heard} == (set() if error is Declined else {SweepFault})


def test_lost_rank_is_reported():
    X, y = fd.datasets.HOUSES.sample(200)
    model = make_pipeline(PolynomialFeatures(), linear_model.LinearRegression())
    for degree, kinds in [(3, []), (20, ["lost_rank"] if CUTS_AT_TOL else [])]:
        curve = fd.validation_curve(model, X, y, param_name="degree", param_range=[1, degree])
        assert [finding.kind for finding in curve.findings] == kinds


class CountingScaler(StandardScaler):
    fits = 0

    def fit(self, X, y=None):
        CountingScaler.fits += 1
        return super().fit(X)


def test_steps_before_the_varied_one_are_fitted_once_per_subset():
    X, y = fd.datasets.FRIEDMAN.sample(100)
    model = make_pipeline(CountingScaler(), linear_model.HuberRegressor())
    CountingScaler.fits = 0
    fd.validation_curve(model, X, y, param_name="alpha", param_range=[0.1, 1, 10], n_jobs=1)
    assert CountingScaler.fits == 5


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("last", [linear_model.Ridge(), linear_model.Ridge(copy_X=False)])
def test_shared_steps_score_training_rows_as_a_pipeline_does(last):
    rng = np.random.default_rng(0)
    X = rng.integers(40, size=(200, 2))
    y = X[:, 0] % 3 + rng.normal(size=200)
    model = make_pipeline(TargetEncoder(random_state=0), last)
    options = {
        "param_name": "ridge__alpha",
        "param_range": [0.1, 10],
        "cv": KFold(3),
        "scoring": "r2",
    }
    np.testing.assert_allclose(
        fd.validation_curve(model, X, y, **options), validation_curve(model, X, y, **options)
    )


@pytest.mark.parametrize("kind", [ensemble.RandomForestRegressor, ensemble.ExtraTreesRegressor])
def test_a_forest_with_native_categories_gives_the_numbers_of_refits(kind):
    rng = np.random.default_rng(0)
    X = np.c_[rng.random(120), rng.choice([10, 20, 30, 50], 120)]
    y, model = X[:, 0] + np.sin(X[:, 1]), kind(categorical_features=[1], random_state=0)
    over = {"param_name": "n_estimators", "param_range": [2, 5], "cv": KFold(3), "scoring": "r2"}
    found = fd.validation_curve(model, X, y, n_jobs=1, **over)
    np.testing.assert_allclose(found[:], validation_curve(model, X, y, **over))
