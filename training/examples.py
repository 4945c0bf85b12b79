"""A curve with what came next, and many of them as arrays to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from fitdoctor.forecasting.features import describe
from fitdoctor.forecasting.horizon import accumulation
from fitdoctor.forecasting.logcurve import to_log_curve
from fitdoctor.forecasting.observed import Array, observe

GENERATED = "generated"


def generated_group(number: int) -> str:
    """Generated curves are independent of each other, so any batches will do as groups."""
    return f"{GENERATED} {number % 12}"


@dataclass(frozen=True)
class Example:
    group: str  # examples of one group are never on both sides of a split
    sizes: Array
    train: Array | None
    validation: Array
    later_sizes: Array  # six, from the last size upwards
    later_errors: Array  # NaN where unknown
    weight: float = 1.0
    lowest: float = 0.0


def degrade(example: Example, rng: Generator) -> Example:
    """The same curve as a user with less to give might pass it."""
    count, repeats = example.validation.shape
    kept = np.arange(count)
    if rng.random() < 0.25:
        kept = kept[::-2][::-1] if count > 4 else kept
    if rng.random() < 0.3:
        kept = kept[-rng.integers(3, len(kept) + 1) :]
    runs = rng.permutation(repeats)[: rng.choice([1, 2, 3, repeats], p=[0.2, 0.05, 0.1, 0.65])]
    train = None if example.train is None or rng.random() < 0.25 else example.train[kept][:, runs]
    return replace(
        example,
        sizes=example.sizes[kept],
        train=train,
        validation=example.validation[kept][:, runs],
        lowest=-np.inf if rng.random() < 0.12 else 0.0,
    )


@dataclass(frozen=True)
class Lessons:
    """Examples in the networks' terms; every array has a row per example."""

    groups: NDArray[np.str_]
    features: Array
    built: Array  # the horizon's accumulation at each later size
    heights: Array  # the truth there
    weights: Array

    def __getitem__(self, rows: NDArray[np.bool_] | NDArray[np.intp]) -> "Lessons":
        return Lessons(*(array[rows] for array in vars(self).values()))


def to_lessons(examples: Sequence[Example]) -> Lessons:
    features, heights = [], []
    for e in examples:
        curve = to_log_curve(observe(e.sizes, e.train, e.validation, (e.lowest, np.inf)))
        features.append(describe(curve))
        shares = (e.later_errors - curve.floor) / (curve.unit or np.nan)
        heights.append(np.log(shares.clip(1e-6, 1e6)))
    built = accumulation(np.log2([e.later_sizes / e.sizes[-1] for e in examples]))
    arrays = features, built, heights, [e.weight for e in examples]
    return Lessons(np.array([e.group for e in examples]), *(np.float32(a) for a in arrays))
