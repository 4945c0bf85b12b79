import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

import fitdoctor as fd
from fitdoctor.datasets import HOUSES, WAVES, plane


@pytest.mark.parametrize(
    "model",
    [LinearRegression(), KNeighborsRegressor(1), KNeighborsRegressor(20), DecisionTreeRegressor()],
)
def test_planted_parts_are_recovered(model):
    true = WAVES.decompose(model, 500, samples=60)
    found = [
        fd.bias_variance(model, *WAVES.sample(500, seed), rounds=90, n_jobs=1) for seed in range(3)
    ]
    for part in ("bias", "variance", "noise"):
        mean = np.mean([getattr(parts, part).value for parts in found])
        assert mean == pytest.approx(getattr(true, part), rel=0.2, abs=0.06 * true.total)


def test_one_neighbours_variance_is_the_noise():
    world = fd.datasets.World(HOUSES.truth, 1, noise_sd=0.5)
    parts = fd.bias_variance(
        KNeighborsRegressor(1), *world.sample(3000), noise=0.25, rounds=45, n_jobs=1
    )
    assert parts.variance.value == pytest.approx(0.25, rel=0.12)


class RefittedRidge(Ridge):
    """A subclass, which no shared sweep claims."""


@pytest.mark.parametrize("steps", [[], [StandardScaler()]])
def test_batched_resamples_give_the_numbers_of_refits(steps):
    X, y = plane(4).sample(200)
    weights = None if steps else np.linspace(1, 3, 200)
    batched, refitted = (
        fd.bias_variance(
            make_pipeline(*steps, kind(3.0)),
            X + 1e4,
            y,
            noise=0.5,
            sample_weight=weights,
            rounds=90,
            n_jobs=1,
        )
        for kind in (Ridge, RefittedRidge)
    )
    assert (batched.run.sweeps, refitted.run.sweeps) == ({"least squares": 90}, {"plain": 90})
    for part in ("bias", "variance", "total"):
        assert getattr(batched, part).value == pytest.approx(
            getattr(refitted, part).value, rel=1e-6
        )


def test_the_trade_off():
    X, y = HOUSES.sample(300)
    parts = fd.bias_variance(
        fd.PolynomialRegressor(), X, y, param_range=[0, 1, 2, 5, 14], noise=1.0, n_jobs=1
    )
    table = parts.to_frame().pivot(index="setting", columns="part", values="value")
    assert table["bias"][:4].is_monotonic_decreasing
    assert table["variance"][14] > table["variance"][5] > table["variance"][1]
    assert parts.best == 5
