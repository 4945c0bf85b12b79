"""Tables with one planted fault, and the small change that mends it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.metrics import root_mean_squared_error
from sklearn.neighbors import KNeighborsRegressor

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, plane


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def diagnose(*arguments, **options):
    return fd.diagnose(*arguments, n_jobs=1, **options)


def advised(diagnosis, words):
    return next(r for r in diagnosis.remedies if r.recommended and words in r.words)


def kinds(diagnosis):
    return [finding.kind for finding in diagnosis.findings]


def test_unequal_scales_are_evened_out(rng):
    X = rng.normal(size=(2520, 2))
    y = X.sum(axis=1) + rng.normal(0, 0.3, 2520)
    X[:, 0] *= 1000
    diagnosis = diagnose(KNeighborsRegressor(), X[:520], y[:520])
    fitted = advised(diagnosis, "Standardise").estimator.fit(X[:520], y[:520])
    assert root_mean_squared_error(y[520:], fitted.predict(X[520:])) < 0.4
    assert "one scale" in diagnosis.headline


def test_the_one_curved_column_is_named(rng):
    X = rng.normal(size=(300, 15))
    y = X.sum(axis=1) + np.abs(X[:, 7]) + rng.normal(0, 0.5, 300)
    assert diagnose(Ridge(), X, y).treatment.steps[0].words.endswith(": bends in x7")


def test_a_wide_table_is_cut_to_its_few_real_columns(rng):
    X = rng.normal(size=(1120, 300))
    y = 2 * X[:, :3].sum(axis=1) + rng.normal(size=1120)
    diagnosis = diagnose(Ridge(), X[:120], y[:120])
    for words in ("Keep the strongest", "on the strongest columns"):
        fitted = advised(diagnosis, words).estimator.fit(X[:120], y[:120])
        assert root_mean_squared_error(y[120:], fitted.predict(X[120:])) < 1.15


def test_a_text_column_is_read_down_to_its_rare_words(rng):
    y = rng.integers(3, size=600)
    words = [
        [*rng.integers(400, size=20), *(1000 * (c + 1) + rng.integers(120, size=3))] for c in y
    ]
    table = pd.DataFrame({"review": [" ".join(f"w{word}" for word in row) for row in words]})
    curve = fd.learning_curve("linear", table, y, scoring="accuracy", train_sizes=[2, 480])
    assert curve.validation_errors[-1].mean() < 0.05
    shuffled = fd.learning_curve("tree", table, rng.permutation(y), scoring="accuracy", cv=3)
    assert shuffled.validation_errors[-1].mean() == pytest.approx(2 / 3, abs=0.07)


def test_the_code_says_how_to_pass_the_weights(rng):
    (X, y), weights = HOUSES.sample(520), rng.random(520)
    pasted = {"model": LinearRegression(), "X": X, "y": y, "weights": weights}
    code = advised(diagnose(pasted["model"], X, y, sample_weight=weights), "bends").code
    exec(code.replace("# Its gain needs the weights: ", ""), pasted)
    misses = pasted["improved"].predict(X) - y
    assert misses @ weights == pytest.approx(0, abs=1e-6)  # as only a weighted fit leaves them


def test_mostly_zeros_are_blamed_on_the_metric(rng):
    X, y = plane(2).sample(520)
    diagnosis = diagnose(Ridge(), X, y * (rng.random(520) < 0.2), scoring="mae")
    assert "one_sided_metric" in kinds(diagnosis)


def test_a_noise_above_the_whole_error_is_not_believed():
    X, y = HOUSES.sample(520)
    parts = fd.bias_variance(fd.PolynomialRegressor(6), X, y, noise=4)
    assert parts.total.value == pytest.approx(1, abs=0.15)
    assert "noise_too_high" in kinds(diagnose(fd.PolynomialRegressor(6), X, y, noise=4))


def test_test_rows_from_elsewhere_are_pointed_out():
    X, y = HOUSES.sample(620)
    model, said = fd.PolynomialRegressor(6), "The test rows differ from the others"
    assert said in str(diagnose(model, X[:520], y[:520], test=(X[520:], y[520:] + 3)))
    assert said not in str(diagnose(model, X[:520], y[:520], test=(X[520:], y[520:])))


def test_a_test_target_in_another_order_is_refused():
    y = (X := fd.datasets.houses(100)).pop("price")
    with pytest.raises(fd.InputError, match="different orders"):
        diagnose(Ridge(), X[:80], y[:80], test=(X[80:], y[80:][::-1]))


def test_a_leaking_candidate_stays_out_of_the_combination(rng):
    X, hidden = rng.normal(size=(520, 1)), rng.normal(size=(520, 2))
    y = X[:, 0] + hidden.sum(axis=1) + rng.normal(0, 0.5, 520)
    candidates = pd.DataFrame(hidden, columns=["a", "b"]).assign(leak=y)
    diagnosis = diagnose(Ridge(), X, y, candidates=candidates)
    assert advised(diagnosis, "the columns").words == "Use the columns 'a', 'b'"


def test_degrees_suit_the_width_of_the_encoded_table(rng):
    table = pd.DataFrame(rng.choice(list("abcde"), (300, 2))).assign(size=rng.random(300))
    assert not fd.validation_curve("polynomial", table, table["size"] ** 2).run.failures
