import json
import re
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator
from spies import HERE

import fitdoctor as fd
from fitdoctor import models
from fitdoctor.datasets import FRIEDMAN, HOUSES, RINGS
from fitdoctor.models import TableEncoder, catalogue
from fitdoctor.models.gaussian import GaussianClassifier, GaussianRegressor
from fitdoctor.models.given.knobs import find_knobs
from fitdoctor.models.given.preparation import prepare

CODE = r'"code": ?("(?:[^"\\]|\\.)+")'
EXPORTED = [kind() for name in models.__all__ if isinstance(kind := getattr(models, name), type)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "estimator", [fd.PolynomialRegressor(), fd.PolynomialRegressor(alpha=0.1), *EXPORTED], ids=repr
)
def test_scikit_learns_estimator_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 30
    failed = [one for one in results if one["status"] == "failed"]
    assert not {one["check_name"]: one["exception"] for one in failed}


def test_the_names_that_pasted_code_has_imported_stay():
    names = """AverageClassifier AverageRegressor Densify DerivedFeatures GaussianClassifier
    GaussianRegressor SoftScaler TableEncoder association class_association"""
    assert all(callable(getattr(models, name)) for name in names.split())


def test_stored_code_still_runs():
    stored = [path.read_text() for path in (HERE / "stored").glob("*.json")]
    codes = {json.loads(code) for text in stored for code in re.findall(CODE, text)}
    assert codes
    X, y = HOUSES.sample(60)
    for code in codes:
        pasted = {"model": fd.PolynomialRegressor(1)}
        exec(code, pasted)
        assert pasted["improved"].fit(X, y).predict(X).shape == y.shape


def test_a_diagnosis_needs_no_lightgbm():
    """Without the system's OpenMP, importing it raises an OSError."""
    program = """
import sys

class NoOpenMP:
    def find_spec(self, name, *_):
        if name == "lightgbm":
            raise OSError("libgomp.so.1: cannot open shared object file")

sys.meta_path.insert(0, NoOpenMP())
import fitdoctor as fd
found = fd.diagnose("linear", *fd.datasets.FRIEDMAN.sample(300), n_jobs=1)
assert not found.run.failures and "ensemble prefixes" in found.run.sweeps
print(found.verdict)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout.strip() == "high_bias", done.stderr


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
    model = curve.source.study.model
    knobs = find_knobs(model, table, y, 100)
    assert knobs
    assert all(knob.name in model.get_params() and knob.current in knob.values for knob in knobs)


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
