"""What the sweeps of linear models share: the design matrix, its moments, and the answers."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import comb
from typing import Any

import numpy as np
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from fitdoctor.arrays import Floats, Index, as_float64, take
from fitdoctor.engine.grid import Declined, declining
from fitdoctor.engine.scoring import Answers
from fitdoctor.engine.subset import Side, Subset
from fitdoctor.engine.sweeps.base import Steps, Sweep, is_count, is_ordinary, values_of
from fitdoctor.engine.sweeps.moments import CHUNK_CELLS, Moments, MomentTable
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.data import Problem
from fitdoctor.problem.metric import DECISION, PREDICT

SIDES: tuple[Side, ...] = ("fit", "train", "validation")
MOST_EXPANDED_CELLS = 5 * 10**7
EPSILON = float(np.finfo(np.float64).eps)
CANCELLED = 1e-7  # a sum of squares below this share of its terms needs real residuals


@dataclass(frozen=True)
class Lead:
    """The steps before a linear model that moments can stand in for: powers, then a scaler."""

    powers: Any = None
    degrees: Sequence[int] = ()
    scaler: Any = None
    parameters: tuple[str, ...] = ()

    @classmethod
    def of(cls, steps: Steps, settings: Sequence[Setting], problem: Problem) -> "Lead | None":
        steps, model, scaler = steps[:-1], steps[-1][1], None
        # A pipeline's scaler does not see the weights, so it needs moments of its own.
        if steps and type(steps[-1][1]) is StandardScaler and problem.weights is None:
            scaler = steps.pop()[1]
            if not is_ordinary(scaler) or not model.fit_intercept:
                return None
        if not steps:
            return cls(scaler=scaler)
        name, powers = steps[0]
        if len(steps) > 1 or type(powers) is not PolynomialFeatures or powers.interaction_only:
            return None
        degrees = values_of(settings, steps[0], "degree")
        if not all(is_count(degree, 0 if powers.include_bias else 1) for degree in degrees):
            return None
        return cls(powers, degrees, scaler, (f"{name}__degree",))


@dataclass
class Design:
    """One subset's rows of the matrix that the linear model sees, before scaling."""

    table: MomentTable
    rows: dict[Side, Index]
    intercept: bool
    scaled: bool

    @property
    def features(self) -> int:
        return int(self.table.X.shape[1])

    @property
    def is_tall(self) -> bool:
        return len(self.rows["fit"]) > self.features

    @cached_property
    def moments(self) -> Moments:
        return self.table.of(self.rows["fit"])

    @cached_property
    def _mean_and_variance(self) -> tuple[Floats, Floats]:
        rows, table = self.rows["fit"], self.table
        if self.is_tall:
            return self.moments.mean, self.moments.scatter.diagonal() / self.moments.weight
        both = np.c_[take(table.X, rows), table.targets[rows]]
        mean = np.average(both, axis=0, weights=take(table.weights, rows))
        if not np.isfinite(mean).all():
            raise Declined("The rows have values that are not finite.")
        return mean, both.var(axis=0) if self.scaled else np.ones(len(mean))

    @cached_property
    def scale(self) -> Floats:
        """StandardScaler's, which leaves a column alone that is constant but for rounding."""
        if not self.scaled:
            return np.ones(self.features)
        mean, variance = (part[: self.features] for part in self._mean_and_variance)
        rounding = len(self.rows["fit"]) * EPSILON
        constant = variance <= rounding * variance + (rounding * mean) ** 2
        return np.sqrt(np.where(constant, 1.0, variance))

    @cached_property
    def centre(self) -> Floats:
        """What is taken off the features and the targets before the fit."""
        return self._mean_and_variance[0] if self.intercept else np.zeros(self.table.width)

    def normal_equations(self) -> tuple[Floats, Floats, Floats]:
        """X'X, X'y and y'y of the centred, scaled and weighted training rows."""
        products = self.moments.scatter if self.intercept else self.moments.raw
        end = self.features
        gram, right = products[:end, :end], products[:end, end:]
        if self.scaled:
            gram, right = gram / np.outer(self.scale, self.scale), right / self.scale[:, None]
        return gram, right, products.diagonal()[end:]

    def matrices(self) -> tuple[Floats, Floats]:
        """The centred, scaled and weighted training rows themselves, and their targets."""
        rows, table = self.rows["fit"], self.table
        X = take(table.X, rows) - self.centre[: self.features]
        targets = table.targets[rows] - self.centre[self.features :]
        if self.scaled:
            X /= self.scale
        if table.weights is None:
            return X, targets
        root = np.sqrt(table.weights[rows])[:, None]
        return X * root, targets * root

    def predict(self, slopes: Floats, side: Side) -> Floats:
        """[setting, row, target], from slopes [setting, feature, target] on unscaled features."""
        rows, end = self.rows[side], self.features
        flat = slopes.transpose(0, 2, 1).reshape(-1, end)
        result = np.empty((len(flat), len(rows)))
        step = max(CHUNK_CELLS // end, 256)
        for start in range(0, len(rows), step):
            block = take(self.table.X, rows[start : start + step])
            block -= self.centre[:end]
            result[:, start : start + step] = flat @ block.T
        return result.reshape(len(slopes), -1, len(rows)).transpose(0, 2, 1) + self.centre[end:]

    def mean_squared_error(self, slopes: Floats, side: Side) -> Floats | None:
        """From moments alone, where they are at hand and enough digits survive."""
        rows = self.rows[side]
        if not self.is_tall or not self.table.has(rows):
            return None
        moments = self.moments if rows is self.rows["fit"] else self.table.of(rows)
        residual = np.concatenate([slopes[..., 0], np.full((len(slopes), 1), -1.0)], axis=1)
        squares = np.einsum("sf,sf->s", residual @ moments.scatter, residual)
        terms = (np.abs(residual) @ np.sqrt(moments.scatter.diagonal())) ** 2
        if not (squares > CANCELLED * terms).all():
            return None
        return np.asarray(squares / moments.weight + (residual @ (moments.mean - self.centre)) ** 2)


class LinearSweep(Sweep):
    """Subclasses say how to get slopes from a design."""

    scope = "grid"

    def __init__(self, lead: Lead, model: Any, count: int) -> None:
        self.lead, self.model, self.count = lead, model, count

    @abstractmethod
    def solve(self, design: Design, wanted: list[int]) -> tuple[dict[int, Floats], str | None]:
        """Slopes [feature, target] on the scaled features for each sure setting, and a note."""

    def prepare(self, subsets: list[Subset]) -> None:
        first = subsets[0]
        problem = first.problem
        rows: Any = slice(None)
        if first.prefix is None:
            X = _dense(problem.X)
            self.places = {
                subset: {side: subset.rows(side) for side in SIDES} for subset in subsets
            }
        else:  # a task of one subset, whose transformed sides are stacked into a table of their own
            X = np.concatenate([_dense(first.X(side)) for side in SIDES])
            rows = np.concatenate([first.rows(side) for side in SIDES])
            ends = np.cumsum([len(first.rows(side)) for side in SIDES])[:-1]
            self.places = {first: dict(zip(SIDES, np.split(np.arange(len(X)), ends), strict=True))}
        X = self._expanded(X)
        weights = None if problem.weights is None else problem.weights[rows]
        self.table = MomentTable(X, self._targets(problem)[rows], weights)
        tall = [subset.split for subset in subsets if len(subset.split.train) > X.shape[1]]
        if tall and first.prefix is None:
            self.table.share(tall)

    def _expanded(self, X: Floats) -> Floats:
        """The highest degree's columns; each lower degree uses the first `widths` of them."""
        powers, features = self.lead.powers, X.shape[1]
        self.widths = [features] * self.count
        if powers is None:
            return X
        self.widths = [comb(features + d, d) - (not powers.include_bias) for d in self.lead.degrees]
        if len(X) * max(self.widths) > MOST_EXPANDED_CELLS:
            raise Declined("The expansion of all rows is too large to hold.")
        expansion = PolynomialFeatures(max(self.lead.degrees), include_bias=powers.include_bias)
        with declining():
            return np.asarray(expansion.fit(X[:1]).transform(X))

    @staticmethod
    def _targets(problem: Problem) -> Floats:
        if problem.task == "regression":
            return problem.truth[:, None]
        signs: Floats = 2.0 * (problem.truth[:, None] == np.arange(len(problem.classes))) - 1
        return signs[:, 1:] if len(problem.classes) == 2 else signs

    def answers(self, subset: Subset, wanted: list[int]) -> Iterator[Answers]:
        classify = subset.problem.task == "classification"
        if classify and len(subset.classes) < max(len(subset.problem.classes), 2):
            return
        scaled = self.lead.scaler is not None
        design = Design(self.table, self.places.pop(subset), self.model.fit_intercept, scaled)
        solved, note = self.solve(design, wanted)
        if not solved:
            return
        slopes = np.zeros((len(solved), design.features, self.table.targets.shape[1]))
        for place, slope in enumerate(solved.values()):
            slopes[place, : len(slope)] = slope
        slopes /= design.scale[:, None]

        def respond(method: str, side: Side) -> Any:
            values = design.predict(slopes, side)
            values = values[..., 0] if values.shape[2] == 1 else values
            if not classify or method == DECISION:
                return values
            return subset.classes[_clear_winners(values)]

        if classify:
            yield Answers(list(solved), (PREDICT, DECISION), respond, subset.classes, note=note)
        else:
            shortcut = partial(design.mean_squared_error, slopes)
            yield Answers(list(solved), (PREDICT,), respond, None, shortcut, note=note)


def _dense(X: Any) -> Floats:
    if (matrix := as_float64(X)) is None:
        raise Declined("Only dense numbers in double precision give a refit's digits.")
    return matrix


def _clear_winners(decisions: Floats) -> Index:
    if decisions.ndim == 2:
        decisions = np.stack([-decisions, decisions], axis=-1)
    if (np.diff(np.sort(decisions)[..., -2:]) < 1e-11).any():
        raise Declined("Rounding would decide a tied row's class.")
    return np.asarray(decisions.argmax(axis=-1))
