"""What holds for every forecast, however odd the curve."""

import dataclasses
import json
import warnings

import numpy as np
import pytest

from fitdoctor.errors import InputError
from fitdoctor.forecasting import BeyondValidated, Outlook, extrapolate

pytestmark = pytest.mark.filterwarnings("error")

SIZES = np.array([25, 50, 100, 200, 400, 800])
NOISE = np.random.default_rng(0).lognormal(0, 0.03, (6, 5))
VALIDATION = (0.1 + 2 / np.sqrt(SIZES))[:, None] * NOISE
TRAIN = (0.1 - 0.4 / np.sqrt(SIZES))[:, None] * NOISE[::-1]
ROWS = np.geomspace(2, 25_000, 300)


@pytest.fixture(scope="module")
def outlook():
    return extrapolate(SIZES, TRAIN, VALIDATION)


def odd_curve(seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 15), rng.integers(1, 6)
    sizes = np.cumsum(rng.integers(1, 10 ** rng.integers(1, 7), shape[0]))
    train, validation = rng.lognormal(-2, rng.choice([0, 0.01, 1, 8]), (2, *shape))
    validation *= rng.random(shape) < rng.choice([0, 0.5, 1, 1])
    validation[:, 1:][rng.random(shape)[:, 1:] < 0.2] = np.nan
    bounds = [(0, np.inf), (0, 1), (-np.inf, np.inf), (-np.inf, 1)][seed % 4]
    return extrapolate(sizes, train.clip(*bounds), validation.clip(*bounds), bounds=bounds)


@pytest.mark.parametrize("seed", range(100))
def test_any_curve_gets_finite_ordered_answers_inside_its_bounds(seed):
    found = odd_curve(seed)
    value, low, high = found.band(np.geomspace(1, 1e15, 200))
    assert np.isfinite([value, low, high]).all()
    assert ((found.bounds[0] <= low) & (low <= value) & (value <= high)).all()
    assert (high <= found.bounds[1]).all()
    for growth in (0.1, 1, 4, 30):
        gain = found.gain(growth * found.sizes[-1])
        assert -np.inf < gain.low <= gain.value <= gain.high < np.inf
    if rows := found.rows_for(value[100]):
        assert rows.low <= rows.value <= rows.high


@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_units_do_not_matter(outlook, unit):
    scaled = extrapolate(SIZES, TRAIN * unit, VALIDATION * unit)
    np.testing.assert_allclose(np.array(scaled.band(ROWS)) / unit, outlook.band(ROWS))
    assert scaled.gain(3200).high / unit == pytest.approx(outlook.gain(3200).high)


def test_without_a_lower_bound_the_origin_does_not_matter():
    near, far = (
        extrapolate(SIZES, TRAIN - shift, VALIDATION - shift, bounds=(-np.inf, np.inf))
        for shift in (1, 100)
    )
    np.testing.assert_allclose(np.array(far.band(ROWS)) + 99, near.band(ROWS))
    assert near.at(3200).value == pytest.approx(0.1 + 2 / np.sqrt(3200) - 1, abs=0.015)


def test_order_and_layout_do_not_matter(outlook):
    order = np.random.default_rng(0).permutation(VALIDATION.size)
    columns = np.repeat(SIZES, 5), TRAIN.ravel(), VALIDATION.ravel()
    long = extrapolate(*(column[order] for column in columns))
    assert long.sizes.tolist() == SIZES.tolist()
    assert long.at(3200).value == pytest.approx(outlook.at(3200).value, rel=0.03)


def test_one_wild_run_at_a_small_size_changes_little(outlook):
    wild = VALIDATION.copy()
    wild[0, 0] *= 1e6
    found = extrapolate(SIZES, TRAIN, wild)
    assert found.at(3200).value == pytest.approx(outlook.at(3200).value, rel=0.1)


def test_the_band_is_smooth(outlook):
    assert np.abs(np.diff(np.log(outlook.band(ROWS[ROWS > 25])), n=2)).max() < 0.003


def test_intervals_widen_with_distance(outlook):
    rows = np.geomspace(800, 25_000, 30)
    for ask in (outlook.at, outlook.gain):
        assert (np.diff([ask(n).high - ask(n).low for n in rows]) > 0).all()


def test_gains_agree_with_levels(outlook):
    gain = outlook.gain(6400, start=1600)
    assert gain.value == pytest.approx(outlook.at(1600).value - outlook.at(6400).value)
    assert dataclasses.astuple(outlook.gain(800)) == (0, 0, 0)
    assert outlook.gain(1600, start=6400).high == -gain.low


def test_rows_for_undoes_at(outlook):
    for rows in (100, 800, 3000):
        needed = outlook.rows_for(outlook.at(rows).value)
        assert needed.value == pytest.approx(rows)
        assert needed.low < rows < needed.high
    assert outlook.rows_for(0.01) is None
    assert outlook.rows_for(outlook.at(25_000).value).high == np.inf


def test_a_perfect_model_stays_perfect():
    perfect = extrapolate(SIZES, np.zeros(6), np.zeros(6))
    assert perfect.shape == "flat"
    assert dataclasses.astuple(perfect.at(3200)) == (0, 0, 0)


def test_only_single_answers_warn_beyond_the_validated_rows(outlook):
    assert outlook.validated_rows == 32 * 800
    for ask in (outlook.at, outlook.gain):
        with pytest.warns(BeyondValidated, match="25,600 rows"):
            ask(30_000)
    with warnings.catch_warnings(action="error"):
        outlook.band([30_000])


def test_a_stored_outlook_gives_the_same_answers(outlook):
    text = json.dumps(dataclasses.asdict(outlook), default=np.ndarray.tolist)
    fields = {k: np.array(v) if isinstance(v, list) else v for k, v in json.loads(text).items()}
    assert Outlook(**fields).gain(3200) == outlook.gain(3200)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"sizes": [100] * 6}, "3 or more different sizes; got 1"),
        ({"sizes": SIZES / 1000}, "fractions"),
        ({"validation_errors": VALIDATION.T}, "one row per size"),
        ({"validation_errors": VALIDATION * np.nan}, "got 0"),
        ({"validation_errors": -VALIDATION}, "rather than scores"),
        ({"train_errors": ["low"] * 6}, "train_errors must hold only numbers"),
        ({"bounds": (1, 0)}, "bounds must be"),
    ],
)
def test_bad_input_names_the_fix(change, message):
    arguments = {"sizes": SIZES, "train_errors": TRAIN, "validation_errors": VALIDATION}
    with pytest.raises(InputError, match=message):
        extrapolate(**arguments | change)


@pytest.mark.parametrize("rows", [0, -5, np.nan, "many", [100, 200]])
def test_bad_rows_are_refused(outlook, rows):
    for ask in (outlook.at, outlook.gain):
        with pytest.raises(InputError, match="rows must"):
            ask(rows)
