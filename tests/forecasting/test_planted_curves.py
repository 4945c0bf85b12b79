"""Curves whose continuation is known."""

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebvander

from fitdoctor.forecasting import extrapolate
from fitdoctor.stats.estimate import MATERIAL

SIZES = np.array([25, 50, 100, 200, 400, 800, 1600])


def power_law(rows):
    return 0.1 + 2 / np.sqrt(rows)


def noisy(errors, noise=0.01, seed=0):
    return errors[:, None] * np.random.default_rng(seed).lognormal(0, noise, (len(errors), 5))


@pytest.mark.parametrize(
    "sizes",
    [
        SIZES,
        np.linspace(160, 1600, 10),
        np.arange(10, 1601),
        np.array([16, 160, 1600]),
    ],
    ids=["geometric", "linear", "dense", "sparse"],
)
def test_a_power_law_is_continued_from_any_spacing(sizes):
    outlook = extrapolate(sizes, None, noisy(power_law(sizes)))
    error, gain = outlook.at(6400), outlook.gain(6400)
    assert outlook.shape == "falling"
    assert error.value == pytest.approx(power_law(6400), rel=0.1)
    assert error.low < power_law(6400) < error.high
    assert 0 < gain.low < power_law(1600) - power_law(6400) < gain.high


def test_three_close_sizes_hide_the_floor_and_widen_the_interval():
    def ahead(sizes):
        curves = (noisy(power_law(sizes), seed=seed) for seed in range(20))
        return [extrapolate(sizes, None, errors).at(6400) for errors in curves]

    few, many = ahead(SIZES[-3:]), ahead(SIZES)
    assert np.mean([one.low < power_law(6400) < one.high for one in few]) >= 0.9
    assert np.mean([a.high - a.low for a in few]) > np.mean([a.high - a.low for a in many])


def test_inside_the_data_the_forecast_is_the_curve():
    outlook = extrapolate(SIZES, None, noisy(power_law(SIZES)))
    for rows in (25, 70, 300, 1600):
        assert outlook.at(rows).value == pytest.approx(power_law(rows), rel=0.03)
    assert outlook.gain(400, start=100).value == pytest.approx(0.1, rel=0.1)


@pytest.mark.parametrize(
    ("errors", "shape"),
    [
        ([0.3] * 7, "flat"),
        ([0.20, 0.21, 0.22, 0.24, 0.26, 0.28, 0.30], "rising"),
        ([0.40, 0.35, 0.60, 1.50, 0.50, 0.30, 0.25], "peaked"),
    ],
)
def test_shapes(errors, shape):
    assert extrapolate(SIZES, None, noisy(np.array(errors))).shape == shape


def test_a_rising_curve_is_promised_no_gain():
    assert extrapolate(SIZES, None, noisy(0.1 * SIZES**0.1)).gain(6400).value < 0


def least_squares_gain(X, y, rng):
    """The forecast gain from four times the rows as a share of the RMSE, asked as diagnose asks."""
    rows = len(y)
    sizes = np.geomspace(max(10, 0.6 * rows / 32), 0.6 * rows, 8).astype(int)
    train, validation = np.empty((2, len(sizes), 8))
    for repeat in range(2):
        parts = np.array_split(rng.permutation(int(0.8 * rows)), 4)
        for fold, held in enumerate(parts):
            rest = np.concatenate(parts[:fold] + parts[fold + 1 :])
            for step, size in enumerate(sizes):
                squares = (X @ np.linalg.lstsq(X[rest[:size]], y[rest[:size]])[0] - y) ** 2
                train[step, 4 * repeat + fold] = np.sqrt(squares[rest[:size]].mean())
                validation[step, 4 * repeat + fold] = np.sqrt(squares[held].mean())
    outlook = extrapolate(sizes, train, validation)
    gain = outlook.gain(4 * rows, start=rows)
    return np.array([gain.value, gain.low, gain.high]) / outlook.at(rows).value


def house_price_gain(rows, degree, seed, signal=1):
    rng = np.random.default_rng(seed)
    x = rng.random(rows)
    y = rng.normal(signal * (10 - 1 / (x + 0.1)))
    return least_squares_gain(chebvander(2 * x - 1, degree), y, rng)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("rows", "degree"), [(1000, 1), (2000, 6)], ids=["line on a curve", "at the noise floor"]
)
def test_a_flat_curve_surely_gains_nothing(rows, degree, seed):
    value, low, high = house_price_gain(rows, degree, seed)
    assert abs(value) < 0.01
    assert -0.03 < low < high < 0.03


@pytest.mark.parametrize("seed", range(5))
def test_on_pure_noise_the_interval_holds_zero_and_no_material_gain(seed):
    value, low, high = house_price_gain(1000, 1, seed, signal=0)
    assert abs(value) < 0.01
    assert -0.03 < low < 0 < high < MATERIAL


@pytest.mark.parametrize("seed", range(5))
def test_an_exploding_polynomial_gains_much(seed):
    assert house_price_gain(100, 20, seed)[0] > 0.1


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rows", [120, 150])
def test_least_squares_just_past_its_peak_gains_much(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 60))
    value, low, high = least_squares_gain(X, X[:, :5].sum(axis=1) + rng.normal(size=rows), rng)
    expected = 1 - np.sqrt((1 + 60 / (4 * rows - 61)) / (1 + 60 / (rows - 61)))
    assert value > 0.1
    assert low < expected < high
    # The curve of 120 rows ends almost on the peak, so its interval is wide, and may hold zero.
    assert low > 0 if rows == 150 else high - low > 0.3
