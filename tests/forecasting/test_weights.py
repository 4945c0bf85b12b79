import numpy as np
import pytest

from fitdoctor.forecasting import extrapolate, using_weights
from fitdoctor.forecasting.network import PACKAGED_WEIGHTS, current_networks

CURVE = [100, 200, 400], None, [0.5, 0.4, 0.35]


def test_the_weights_are_small():
    assert PACKAGED_WEIGHTS.stat().st_size < 200_000


def test_other_weights_apply_only_inside_the_block(tmp_path):
    usual = extrapolate(*CURVE).gain(1600)
    current_networks().save(tmp_path / "copy.npz")
    with np.load(tmp_path / "copy.npz") as file:
        silenced = {name: file[name] * ("layer" not in name) for name in file}
    np.savez(tmp_path / "silenced.npz", **silenced)

    with using_weights(tmp_path / "copy.npz"):
        assert extrapolate(*CURVE).gain(1600) == usual
    with using_weights(tmp_path / "silenced.npz"):
        assert extrapolate(*CURVE).gain(1600).value == pytest.approx(0)
    assert extrapolate(*CURVE).gain(1600) == usual
