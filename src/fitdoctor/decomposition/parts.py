"""Squared bias, variance and noise, from out-of-fold predictions.

The variance is that of a fresh sample. Models fitted on disjoint rows are independent, so half
their squared disagreement is the variance at that size, without bias. It is measured at a quarter
and at half of the training rows, and carried to the full size along that trend.

Small subsets can be far wilder than the trend says. The disagreement of the largest fits, scaled
up for the rows that they share, caps the result (Efron and Stein 1981).
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index
from fitdoctor.decomposition.fan import Fan
from fitdoctor.engine.record import Run
from fitdoctor.models.given.traits import offers
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import PREDICT, PROBA
from fitdoctor.results.base import Audited
from fitdoctor.results.summary import unsaved
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.jackknife import DRAWS, Means, luck, normal_draws, standard_error

PARTS = ("bias", "variance", "noise", "total")
UPPER_BOUND = (
    "The noise is estimated from the best flexible models and from near neighbours. It tends to be "
    "an upper bound: what no model here can learn counts as noise."
)
NOISE_TOO_HIGH = (
    "The given noise exceeds the model's whole error, so it cannot be right. It is a variance, not "
    "a standard deviation. The split takes the most that it could be."
)
TRUSTED = 0.3  # where the variance is more of the loss than this, its trend may be a peak's
TREND_DOUBT = 0.2  # the standard error of the variance's exponent
WIDER = 1.1  # for the training rows that folds share


@dataclass(frozen=True)
class Loss:
    """All three losses are squared distances; 0-1 loss is one between class indicators."""

    name: str
    method: str
    classes: int = 0
    factor: float = 1.0
    limits: tuple[float, float] = (-np.inf, np.inf)  # on a regression's predictions

    @classmethod
    def for_model(cls, estimator: Any, problem: Problem, *, zero_one: bool = False) -> "Loss":
        if problem.task == "regression":
            # One wild extrapolation would otherwise be the whole of the picture.
            low, high = np.quantile(problem.truth[problem.rows], [0, 1])
            return cls(
                "squared error", PREDICT, limits=(1.5 * low - high / 2, 1.5 * high - low / 2)
            )
        classes = len(problem.classes)
        if offers(estimator, PROBA) and not zero_one:
            return cls("Brier score", PROBA, classes, 0.5 if classes == 2 else 1.0)
        return cls("0-1 loss", PREDICT, classes, 0.5)

    @property
    def is_zero_one(self) -> bool:
        return self.classes > 0 and self.method == PREDICT

    def known_noise(self, variance: float) -> "Noise":
        """The user's noise is the least Brier score, twice this loss's for many classes."""
        halved = self.classes > 2 and self.is_zero_one
        variance /= 1 + halved
        return Noise(variance, np.full(DRAWS, variance), is_known=True)

    def by_chances(self) -> "Loss":
        """The same distance on predicted chances, which bound the noise more tightly."""
        return replace(self, method=PROBA) if self.classes else self

    def points(self, values: Any, method: str | None = None) -> Floats:
        """Targets or predictions [..., row] as points [..., row, output]."""
        if (method or self.method) == PROBA:
            return np.asarray(values, dtype=np.float64)
        if self.classes:
            return np.asarray(values[..., None] == np.arange(self.classes), dtype=np.float64)
        return np.asarray(values[..., None], dtype=np.float64).clip(*self.limits)

    def between(self, first: Floats, second: Floats) -> Floats:
        gaps = first - second
        return np.asarray(self.factor * np.einsum("...k,...k->...", gaps, gaps))


@dataclass(frozen=True)
class Spread:
    """For each validated row: the loss, and the variance at each smaller training size."""

    rows: Index
    size: float  # the training rows behind `losses`
    losses: Floats
    variances: dict[float, Floats]
    ceiling: Floats | None = None  # on the variance at `size`, where rows were validated again
    doubt: float = 0.0  # of the log of the variance, from the luck of the rows that were trained on

    def variance_at(self, size: float, mean: Any) -> Any:
        sizes = sorted(self.variances)
        larger, exponent = mean(self.variances[sizes[-1]]), 0.6
        if len(sizes) > 1:
            with np.errstate(divide="ignore", invalid="ignore"):
                ratio = np.nan_to_num(mean(self.variances[sizes[0]]) / larger, nan=1.0)
                exponent = np.log(ratio) / np.log(sizes[-1] / sizes[0])
            # Past small-sample effects, no variance falls much faster than 1 / rows.
            exponent = np.clip(exponent, -0.2, 1.2)
            # A slow fall has a part that stays for good, so it goes on slowing.
            exponent = exponent * (0.7 + 0.3 * np.clip(exponent, 0, 1))
        at_own_size = larger * (sizes[-1] / self.size) ** exponent
        if self.ceiling is not None:
            at_own_size = np.minimum(at_own_size, mean(self.ceiling))
        return at_own_size * (self.size / size) ** exponent


@dataclass(frozen=True, eq=False)
class Decomposition(Audited):
    """`bias` (squared), `variance` and `noise`, whose values add up to `total`."""

    KIND = "decomposition"

    bias: Estimate
    variance: Estimate
    noise: Estimate
    total: Estimate
    loss: str
    rows: int
    note: str = ""
    model: str = ""
    target: str = ""
    fan: Fan | None = field(default=None, repr=False)
    run: Run = field(default_factory=Run, repr=False)
    source: Any = unsaved()

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame([{"part": part, **vars(getattr(self, part))} for part in PARTS])


@dataclass(frozen=True, eq=False)
class Tradeoff(Audited):
    """A decomposition for each value of a parameter."""

    KIND = "tradeoff"

    param_name: str
    param_range: tuple[Any, ...]
    decompositions: tuple[Decomposition, ...]
    run: Run = field(default_factory=Run, repr=False)
    source: Any = unsaved()

    @property
    def best(self) -> Any:
        """The value with the least total."""
        return self.param_range[self._best_place()]

    def _best_place(self) -> int:
        return int(np.nanargmin([parts.total.value for parts in self.decompositions]))

    def to_frame(self) -> pd.DataFrame:
        pairs = zip(self.param_range, self.decompositions, strict=True)
        frames = [parts.to_frame().assign(setting=[value] * len(PARTS)) for value, parts in pairs]
        return pd.concat(frames, ignore_index=True)

    def _for_readers(self) -> dict[str, Any]:
        return {"best": self.best, "best_place": self._best_place()}


def lasting_error(spread: Spread, means: Means) -> Floats:
    """A bound on the noise: the loss without its variance, as far as that can be trusted."""
    loss = means(spread.losses)
    return np.asarray(loss - np.minimum(spread.variance_at(spread.size, means), TRUSTED * loss))


@dataclass(frozen=True)
class Noise:
    value: float
    draws: Floats
    is_known: bool = False


def decompose(spread: Spread, means: Means, loss: Loss, rows: int, noise: Noise) -> Decomposition:
    """The parts for a model trained on `rows` rows. An estimated noise only bounds the real one."""
    measured, at_size = means(spread.losses), spread.variance_at(spread.size, means)
    note = "" if noise.is_known else UPPER_BOUND
    if noise.is_known and noise.value > 1.25 * (measured[0] + 3 * standard_error(measured)):
        most = lasting_error(spread, means)
        noise, note = Noise(most[0], most[0] + luck(most)), NOISE_TOO_HIGH
    # A large variance cannot exceed what the noise leaves of the loss.
    fitting = np.minimum(at_size, np.maximum(measured - noise.value, TRUSTED * measured))
    variance = fitting * spread.variance_at(rows, means) / at_size.clip(min=1e-300)
    bias = max(measured[0] - fitting[0] - noise.value, 0.0)
    doubt = np.hypot(TREND_DOUBT * np.log(rows / max(spread.variances)), spread.doubt)
    trend = np.exp(doubt * normal_draws(0))
    variances = (variance[0] + luck(variance)).clip(min=0) * trend
    lasting = measured[0] + WIDER * luck(measured - fitting) - fitting[0] * trend**0.5
    totals = (
        bias + variance[0] + noise.value + WIDER * luck(measured) + (variances - variance[0]) / 2
    )
    parts = [
        Estimate.of_draws(bias, lasting - noise.draws),
        Estimate.of_draws(variance[0], variances),
        Estimate.of_draws(noise.value, noise.draws),
        Estimate.of_draws(bias + variance[0] + noise.value, totals),
    ]
    bias_part, variance_part, noise_part, total = (part.clip(0, np.inf) for part in parts)
    return Decomposition(bias_part, variance_part, noise_part, total, loss.name, rows, note)
