from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, StandardScaler
from sklearn.svm import SVR
from sklearn.utils.estimator_checks import parametrize_with_checks

import fitdoctor as fd
from fitdoctor.datasets import FRIEDMAN, HOUSES, RINGS
from fitdoctor.models import TableEncoder, catalogue
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.given.knobs import find_knobs
from fitdoctor.models.given.preparation import prepare


@parametrize_with_checks([fd.PolynomialRegressor(), fd.PolynomialRegressor(alpha=0.1)])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


def exact_fit(x, y, degree, at):
    """Least squares by elimination in rational arithmetic."""
    x, y = [Fraction(v) for v in x], [Fraction(v) for v in y]
    span = range(degree + 1)
    rows = [
        [sum(v ** (i + j) for v in x) for j in span]
        + [sum(v**i * w for v, w in zip(x, y, strict=True))]
        for i in span
    ]
    for i in span:
        rows[i] = [v / rows[i][i] for v in rows[i]]
        rows = [
            row if k == i else [a - row[i] * b for a, b in zip(row, rows[i], strict=True)]
            for k, row in enumerate(rows)
        ]
    return [float(sum(rows[i][-1] * Fraction(v) ** i for i in span)) for v in at]


def test_degree_twenty_is_exact_far_from_zero():
    x, y = np.arange(1000.0, 1060.0), np.random.default_rng(0).integers(100, size=60).astype(float)
    at = np.array([1000.5, 1030.25, 1058.5])
    found = fd.PolynomialRegressor(20).fit(x[:, None], y).predict(at[:, None])
    assert found == pytest.approx(exact_fit(x, y, 20, at), rel=1e-8)


def test_several_features_with_a_two_valued_one():
    X, y = FRIEDMAN.sample(200)
    X[:, 0] = X[:, 0] > 0.5
    theirs = make_pipeline(PolynomialFeatures(3), LinearRegression()).fit(X[:150], y[:150])
    ours = fd.PolynomialRegressor(3).fit(X[:150], y[:150])
    np.testing.assert_allclose(ours.predict(X[150:]), theirs.predict(X[150:]), rtol=1e-7)


def test_too_few_distinct_points_lower_the_degree():
    x = np.array([0.0, 1, 1, 2])[:, None]
    model = fd.PolynomialRegressor(9).fit(x, x[:, 0] ** 2)
    assert model.degree_ == 2
    assert model.predict([[5.0]]) == pytest.approx(25)


def test_a_vanishing_penalty_gives_the_exact_fit():
    X, y = HOUSES.sample(100)
    exact, damped = (fd.PolynomialRegressor(6, alpha).fit(X, y).predict(X) for alpha in (0, 1e-10))
    np.testing.assert_allclose(damped, exact, atol=1e-7)


def test_the_gaussian_process_finds_the_columns_that_matter():
    X, y = FRIEDMAN.sample(400)
    model = GaussianRegressor().fit(np.c_[X, np.random.default_rng(1).random((400, 5))], y)
    assert model.scales_[:3].min() > 2 * model.scales_[5:].max()
    X, y = RINGS.sample(800)
    chances = GaussianClassifier().fit(X, y).predict_proba(X)[:, 1]
    assert np.mean((chances - RINGS.truth(X)) ** 2) < 0.01


def mixed_table(rows=150):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": np.where(rng.random(rows) < 0.1, np.nan, rng.random(rows)),
            "kind": rng.choice(["flat", "house", None], rows),
            "street": [f"s{code}" for code in rng.integers(40, size=rows)],
            "sold": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(700, size=rows), "D"),
            "advert": [
                " ".join(rng.choice(["nice", "damp", "old", "big", "view"], 6)) for _ in range(rows)
            ],
            "garden": pd.array(rng.choice([True, False, None], rows), dtype="boolean"),
        }
    )
    return table, rng


@pytest.mark.parametrize(
    "planted",
    [
        lambda t: t["size"].isna(),
        lambda t: t["kind"] == "flat",
        lambda t: t["street"].str[1:].astype(int) % 2,
        lambda t: t["sold"].dt.day_of_week > 4,
        lambda t: t["advert"].str.count("damp") / 2,
    ],
)
def test_each_role_carries_its_signal(planted):
    table, _ = mixed_table(800)
    y = planted(table).astype(float)
    model = prepare(table, classify=False).before(Ridge(0.1)).fit(table[:600], y[:600])
    assert model.score(table[600:], y[600:]) > 0.8


def test_the_encoder_agrees_with_scikit_learns_steps():
    table = mixed_table(400)[0][["size", "kind", "street"]]
    table.loc[300:310, ["kind", "street"]] = "unseen"
    levels = OneHotEncoder(handle_unknown="infrequent_if_exist", max_categories=30)
    gaps = SimpleImputer(strategy="median", add_indicator=True)
    theirs = make_column_transformer(
        (gaps, ["size"]), (levels, ["kind", "street"]), sparse_threshold=0
    )
    filled = table.fillna({"kind": ""})
    expected = theirs.fit(filled[:300]).transform(filled)
    np.testing.assert_array_equal(TableEncoder().fit(table[:300]).transform(table), expected)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classify", [False, True])
@pytest.mark.parametrize("name", catalogue.NAMES)
def test_every_family_takes_mixed_columns_and_has_a_knob(name, classify):
    table, rng = mixed_table(60)
    y = rng.choice(["a", "b", "c"], 60) if classify else rng.normal(size=60)
    curve = fd.learning_curve(name, table, y, train_sizes=[10, 30], cv=2, time=False, n_jobs=1)
    assert np.isfinite(curve.validation_scores).all()
    model = curve.source.estimator
    knobs = find_knobs(model, 100, 5)
    assert knobs
    assert all(knob.name in model.get_params() and knob.current in knob.values for knob in knobs)


def test_knobs_are_found_inside_wrappers_and_run_from_simple_to_flexible():
    model = make_pipeline(StandardScaler(), TransformedTargetRegressor(SVR()))
    assert find_knobs(model)[0].name == "transformedtargetregressor__regressor__C"
    assert find_knobs(Ridge())[0].values[0] > find_knobs(Ridge())[0].values[-1]
    depth, leaf, _ = find_knobs(RandomForestRegressor(), rows=100)
    assert (depth.values[-1], leaf.values[0], leaf.values[-1]) == (None, 20, 1)


@pytest.mark.parametrize(
    ("library", "kind", "main"),
    [
        ("lightgbm", "LGBMRegressor", "n_estimators"),
        ("xgboost", "XGBRegressor", "n_estimators"),
        ("catboost", "CatBoostRegressor", "iterations"),
    ],
)
def test_other_libraries_knobs(library, kind, main):
    knobs = find_knobs(getattr(pytest.importorskip(library), kind)())
    assert knobs[0].name == main
    assert {knob.kind for knob in knobs} == {"complexity", "regularization"}
    assert all(knob.current is not None for knob in knobs)


@pytest.mark.parametrize(
    "written",
    [
        lambda k: pd.to_timedelta(k, unit="D"),
        lambda k: pd.period_range("2000-01", periods=900, freq="M")[200 * k + np.arange(200) // 4],
        lambda k: pd.Series(k, dtype=object).mask(np.arange(200) % 50 == 0, "unknown"),
    ],
    ids=["durations", "periods", "numbers and words"],
)
def test_odd_columns_carry_their_signal(written):
    rng = np.random.default_rng(0)
    k, other = rng.integers(0, 4, 200), rng.normal(size=200)
    table = pd.DataFrame({"odd": written(k), "other": other})
    curve = fd.learning_curve("linear", table, k + other, time=False, n_jobs=1)
    assert "fits failed" not in str(curve)
    assert curve.validation_errors[-1].mean() < 0.3
