"""The trained networks and their file."""

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fitdoctor.forecasting.observed import Array

PACKAGED_WEIGHTS = Path(__file__).with_name("weights.npz")
_weights = ContextVar("weights", default=PACKAGED_WEIGHTS)


@dataclass(frozen=True)
class Ensemble:
    """Small ReLU networks of one shape, whose outputs are averaged."""

    scaling: Array  # the features' lowest and highest values, means and standard deviations
    layers: list[Array]  # each [member, inputs + 1, outputs]; the extra row is the bias

    def standardize(self, features: Array) -> Array:
        lowest, highest, mean, deviation = self.scaling
        # A curve unlike any seen in training gets the answer for the nearest one.
        return np.asarray((features.clip(lowest, highest) - mean) / deviation)

    def activations(self, inputs: Array) -> list[Array]:
        """The standardized inputs [curve, feature], then each layer's [member, curve, unit]."""
        values = [inputs]
        for layer in self.layers:
            output = values[-1] @ layer[:, :-1] + layer[:, -1:]
            values.append(output if layer is self.layers[-1] else np.maximum(output, 0))
        return values

    def __call__(self, features: Array) -> Array:
        return np.asarray(self.activations(self.standardize(features))[-1].mean(axis=0))


@dataclass(frozen=True)
class Networks:
    """One ensemble forecasts the curve, the other how far off that forecast may be."""

    centre: Ensemble
    spread: Ensemble

    def save(self, path: Path) -> None:
        arrays = {}
        for name, ensemble in vars(self).items():
            arrays[f"{name}_scaling"] = ensemble.scaling
            for depth, layer in enumerate(ensemble.layers):
                arrays[f"{name}_layer{depth}"] = layer.astype(np.float16)
        np.savez_compressed(path, allow_pickle=False, **arrays)


@functools.cache
def _load(path: Path) -> Networks:
    with np.load(path, allow_pickle=False) as file:
        arrays = {name: file[name].astype(np.float64) for name in sorted(file)}

    def ensemble(name: str) -> Ensemble:
        layers = [array for key, array in arrays.items() if key.startswith(f"{name}_layer")]
        return Ensemble(arrays[f"{name}_scaling"], layers)

    return Networks(ensemble("centre"), ensemble("spread"))


def current_networks() -> Networks:
    return _load(_weights.get())


@contextmanager
def using_weights(path: str | Path) -> Iterator[None]:
    """Forecast with other weights in this thread, such as those that never saw a test table."""
    token = _weights.set(Path(path))
    try:
        yield
    finally:
        _weights.reset(token)
