"""The classic experiments, through the public interface."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import ShuffleSplit, train_test_split

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, house_price


@pytest.mark.parametrize(
    ("model", "mean", "sd"), [(LinearRegression(), 1.2459, 0.5311), (Ridge(0.1), 0.5236, 0.0398)]
)
def test_two_points_under_measurement_noise(model, mean, sd):
    parts = fd.bias_variance(
        model, [[0.5], [1.0]], [0.5, 1.0], input_noise=0.1, rounds=6, x_range=(0, 2)
    )
    assert parts.fan.x[[0, -1]].tolist() == [0, 2]
    assert parts.fan.slopes.shape == (1, 6)
    assert (parts.fan.slopes.mean(), parts.fan.slopes.std()) == pytest.approx((mean, sd), abs=5e-5)


def test_the_fixed_sample():
    rng = np.random.RandomState(1)
    x = rng.random_sample(200)
    y = rng.normal(house_price(x), 1)
    split = train_test_split(np.arange(200), test_size=0.4, random_state=rng)
    curve = fd.validation_curve(
        fd.PolynomialRegressor(), x, y, param_name="degree", param_range=range(21), cv=[split]
    )
    degrees = [0, 1, 2, 4, 6, 10, 16, 19, 20]
    training = [2.0970, 1.3890, 1.1802, 0.9898, 0.9726, 0.9703, 0.9362, 0.9206, 0.9205]
    validation = [2.7883, 1.8399, 1.4877, 1.0802, 1.0668, 1.0816, 1.0827, 1.3820, 1.4505]
    assert curve.train_errors[degrees, 0] == pytest.approx(training, abs=5e-5)
    assert curve.validation_errors[degrees, 0] == pytest.approx(validation, abs=5e-5)
    assert curve.best == 6


def test_eight_points():
    degrees, misses = {"param_name": "degree", "param_range": [1, 2, 6], "x_range": (0, 1)}, []
    for seed in range(9):
        fan = fd.fitted_curves(fd.PolynomialRegressor(), *HOUSES.sample(8, seed), **degrees)
        misses.append(((fan.fits[:, 0] - house_price(fan.x)) ** 2).mean(axis=1))
    line, parabola, wild = np.median(misses, axis=0)
    assert parabola < line < wild / 10


@pytest.mark.parametrize(
    ("rows", "degree", "bias", "variance"),
    [
        (120, 1, 1.04, 0.046),
        (120, 2, 0.31, 0.042),
        (120, 6, 0.002, 0.069),
        (1000, 1, 1.04, 0.005),
        (1000, 20, 0.0, 0.024),
    ],
)
def test_the_true_decomposition_and_its_estimate(rows, degree, bias, variance):
    model = fd.PolynomialRegressor(degree)
    true = HOUSES.decompose(model, rows, samples=400)
    assert true.bias == pytest.approx(bias, rel=0.08, abs=0.003)
    assert true.variance == pytest.approx(variance, rel=0.2)
    found = [
        fd.bias_variance(model, *HOUSES.sample(rows, seed), noise=1.0, rounds=45, n_jobs=1)
        for seed in range(12)
    ]
    leeway = 0.06 * true.total
    assert np.median([parts.bias.value for parts in found]) == pytest.approx(
        bias, rel=0.2, abs=leeway
    )
    assert np.median([parts.variance.value for parts in found]) == pytest.approx(
        variance, rel=0.2, abs=leeway
    )


def test_learning_curves_from_two_rows_up():
    sizes = np.unique(np.linspace(2, 80, 50).astype(int))
    runs = ShuffleSplit(10, test_size=0.2, random_state=0)
    curve = fd.learning_curve(
        fd.PolynomialRegressor(20), *HOUSES.sample(100), train_sizes=sizes, cv=runs, noise=1.0
    )
    assert curve.floor == 1.0
    assert curve.train_errors[sizes <= 15].max() < 1e-4
    assert curve.validation_errors.mean(axis=1).max() > 1e4
    assert curve.to_dict()["validation"]["value"][-1] < 10
    with pytest.raises(ValueError, match=r"within \(0, 80\]"):
        fd.learning_curve(
            fd.PolynomialRegressor(20), *HOUSES.sample(100), train_sizes=[50, 81], cv=runs
        )


def remedies(diagnosis):
    return {r.kind: r for r in diagnosis.remedies if r.kind != "more_rows" or r.estimator is None}


def test_a_line_has_high_bias():
    diagnosis = fd.diagnose(fd.PolynomialRegressor(1), *HOUSES.sample(200), n_jobs=1)
    found = remedies(diagnosis)
    assert diagnosis.verdict == "high_bias"
    assert diagnosis.error.low < 1.43 < diagnosis.error.high
    assert found["more_complex"].recommended
    assert found["more_features"].recommended
    assert not found["more_rows"].recommended
    assert found["fewer_rows"].rows <= 100
    assert -found["fewer_rows"].gain.value < 0.03 * diagnosis.error.value


def test_degree_twenty_has_high_variance():
    diagnosis = fd.diagnose(fd.PolynomialRegressor(20), *HOUSES.sample(100), n_jobs=1)
    found = remedies(diagnosis)
    assert diagnosis.verdict == "high_variance"
    assert all(found[kind].recommended for kind in ("simpler", "more_regularization", "more_rows"))
    assert "more_features" not in found


def test_degree_six_is_at_the_floor():
    diagnosis = fd.diagnose(fd.PolynomialRegressor(6), *HOUSES.sample(2000), n_jobs=1)
    assert diagnosis.verdict == "at_floor"
    assert diagnosis.error.value == pytest.approx(1, abs=0.04)
    assert not any(remedy.recommended for remedy in diagnosis.remedies)
    assert (diagnosis.remedies[0].kind, diagnosis.remedies[0].basis) == (
        "more_features",
        "inferred",
    )


def test_three_sets():
    diagnosis = fd.diagnose(fd.PolynomialRegressor(2), *HOUSES.sample(1000), n_jobs=1)
    assert len(diagnosis.test_rows) == 200
    assert diagnosis.learning_curve.sizes[-1] == 600
    assert diagnosis.validation_curve.validation_scores.shape[1] == 4
    assert diagnosis.optimism.value == pytest.approx(
        diagnosis.test.value - diagnosis.chosen_validation
    )
