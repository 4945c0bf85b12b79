"""Seeded generators that know their truth, so that the exact decomposition can be simulated."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone

Floats = NDArray[np.float64]

TEST_POINTS = 4000


@dataclass(frozen=True)
class TrueParts:
    bias: float  # squared
    variance: float
    noise: float

    @property
    def total(self) -> float:
        return self.bias + self.variance + self.noise


@dataclass(frozen=True)
class World:
    """Features uniform on 0 to 1, and a target whose mean is `truth(X)`.

    With `noise_sd=None` the target is 0 or 1, and `truth` is the chance of a 1.
    """

    truth: Callable[[Floats], Floats]
    features: int
    noise_sd: float | None = 1.0

    def sample(self, rows: int, random_state: Any = 0) -> tuple[Floats, NDArray[Any]]:
        rng = np.random.default_rng(random_state)
        X = rng.random((rows, self.features))
        if self.noise_sd is None:
            return X, (rng.random(rows) < self.truth(X)).astype(int)
        return X, rng.normal(self.truth(X), self.noise_sd)

    def decompose(
        self, estimator: Any, rows: int, samples: int = 200, random_state: Any = 0
    ) -> TrueParts:
        """The parts of the squared error (or Brier score), from many fresh samples of this size."""
        rng = np.random.default_rng(random_state)
        points = rng.random((TEST_POINTS, self.features))
        truth = self.truth(points)
        models = (clone(estimator).fit(*self.sample(rows, rng)) for _ in range(samples))
        if self.noise_sd is None:
            fits = np.array([model.predict_proba(points)[:, 1] for model in models])
            noise = float((truth * (1 - truth)).mean())
        else:
            fits, noise = np.array([model.predict(points) for model in models]), self.noise_sd**2
        variance = float(fits.var(axis=0, ddof=1).mean())
        bias = float(((fits.mean(axis=0) - truth) ** 2).mean()) - variance / samples
        return TrueParts(max(bias, 0.0), variance, noise)


def house_price(size: Any) -> Floats:
    return np.asarray(10 - 1 / (size + 0.1))


def _friedman(X: Floats) -> Floats:
    """Friedman 1991, "Multivariate adaptive regression splines"."""
    a, b, c, d, e = X.T[:5]
    return np.asarray(10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e)


def _ring(X: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(30 * (np.linalg.norm(X - 0.5, axis=1) - 0.38))))


HOUSES = World(lambda X: house_price(X[:, 0]), 1)
WAVES = World(lambda X: np.sin(5 * X[:, 0]) + 2 * X[:, 1] * X[:, 2], 3, 0.5)
FRIEDMAN = World(_friedman, 5)
RINGS = World(_ring, 2, None)
NOISE = World(lambda X: np.zeros(len(X)), 5)


def plane(features: int, noise_sd: float = 1.0) -> World:
    """A linear truth in which every feature counts alike, with a signal variance of 3."""
    return World(lambda X: 6 * X.sum(axis=1) / np.sqrt(features), features, noise_sd)


def houses(rows: int = 200, random_state: Any = 0) -> pd.DataFrame:
    """`price` is 10 - 1 / (`size` + 0.1), plus normal noise of standard deviation 1."""
    X, y = HOUSES.sample(rows, random_state)
    return pd.DataFrame({"size": X[:, 0], "price": y})


BANDS = {"u": 355.0, "g": 477.0, "r": 623.0, "i": 762.0, "z": 913.0}  # nanometres
BAND_NOISE = np.array([0.12, 0.025, 0.015, 0.015, 0.035])  # magnitudes


def survey(rows: int = 2000, random_state: Any = 0) -> pd.DataFrame:
    """A simulated five-band survey of galaxies: magnitudes `u g r i z`, and `redshift`.

    Each spectrum is a slope with a break at 400 nm. Redshift moves the break through the bands,
    so the differences between bands carry most of the signal.
    """
    rng = np.random.default_rng(random_state)
    redshift = rng.gamma(5, 0.035, rows).clip(0.01, 0.6)
    age = rng.beta(2, 1.2, rows)[:, None]
    emitted = np.array(list(BANDS.values())) / (1 + redshift[:, None])
    slope = -(1.0 + 2.2 * age + rng.normal(0, 0.25, (rows, 1))) * np.log10(emitted / 550)
    step = (0.5 + 1.1 * age) / (1 + np.exp((emitted - 400) / 28))
    brightness = 19.0 + 2.2 * np.log10(redshift) + rng.normal(0, 0.7, rows)
    magnitudes = brightness[:, None] + slope + step + BAND_NOISE * rng.normal(size=emitted.shape)
    return pd.DataFrame(magnitudes, columns=list(BANDS)).assign(redshift=redshift)
