"""A finished forecast, and the questions that it answers."""

import warnings
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from fitdoctor.errors import InputError
from fitdoctor.forecasting.horizon import gain_margin
from fitdoctor.forecasting.observed import Array, as_numbers
from fitdoctor.stats.estimate import Estimate


class BeyondValidated(UserWarning):
    """The forecast reaches further than its intervals have been checked."""


@dataclass(frozen=True, eq=False)
class Outlook:
    """The error at any number of rows. It is plain data, so a stored one keeps its answers."""

    sizes: Array  # the observed sizes, distinct and rising
    errors: Array  # the mean validation error at each, with wild runs tamed
    bounds: tuple[float, float]
    floor: float  # just below the lowest possible error; doubts are shares of the error above it
    shape: str  # "falling", "flat", "rising" or "peaked"
    validated_rows: float
    knots: Array  # rows; the arrays below are interpolated between them, in log rows
    levels: Array  # [value, low or high; knot]
    drift: Array  # [below or above, knot]; with luck, the running doubt about a gain
    luck: Array

    def band(self, rows: ArrayLike) -> tuple[Array, Array, Array]:
        """The error and the ends of its 90% interval at each of ``rows``. It never warns."""
        value, low, high = self._read(self.levels, rows)
        return value, low, high

    def at(self, rows: float) -> Estimate:
        """The error on new data after training on ``rows`` rows."""
        rows = _number("rows", rows)
        self._warn_if_far(rows)
        return Estimate(*map(float, self.band(rows)))

    def gain(self, rows: float, start: float | None = None) -> Estimate:
        """The fall in error from ``start`` rows (by default the last size) to ``rows``.

        Whatever makes the whole curve look too high or too low cancels in a difference, so this
        interval is not the difference of two from ``at``.
        """
        rows = _number("rows", rows)
        start = self.sizes[-1] if start is None else _number("start", start)
        ends = np.sort([start, rows])
        self._warn_if_far(ends[1])
        (before, after), (low, _), (high, _) = self.band(ends)
        drift, luck = (np.diff(self._read(doubt, ends))[:, 0] for doubt in (self.drift, self.luck))
        below, above = (before - self.floor) * gain_margin(drift, luck.clip(min=0))
        fall = before - after
        lowest, highest = self.bounds
        least, most = max(fall - below, low - highest), min(fall + above, high - lowest)
        if rows < start:
            fall, least, most = -fall, -most, -least
        return Estimate(float(fall), float(least), float(most))

    def rows_for(self, error: float) -> Estimate | None:
        """The rows needed to reach ``error``, or None if this model is not expected to get there.

        The interval's upper end is infinite when the model may never get there.
        """
        error = _number("error", error)
        value, low, high = (self._crossing(level, error) for level in self.levels)
        return Estimate(value, low, high) if np.isfinite(value) else None

    def above(self, least: float) -> Self:
        """With nothing ahead below a known least error, or below the last if that is less."""
        lowest = min(least, float(self.band(self.sizes[-1])[0]))
        levels = np.where(self.knots > self.sizes[-1], self.levels.clip(min=lowest), self.levels)
        return replace(self, levels=levels, bounds=(max(lowest, self.bounds[0]), self.bounds[1]))

    def revised(self, rows: float, error: Estimate, later: float, gain: Estimate) -> Self:
        """Bent to a diagnosis's error at `rows`, and its gain from there to `later`."""
        last, knots = self.sizes[-1], np.union1d(self.knots, [rows, later])
        at, stops = np.log(knots), np.log([last / 2, rows, later, 4 * later])
        value = self._read(self.levels[:1], knots)[0] - self.floor
        wanted = np.array([error.value, error.value - gain.value]) - self.floor
        if not (value > 0).all() or not (wanted > 0).all():
            return self
        bends = np.log(wanted / np.interp(stops[1:3], at, value))
        value *= np.exp(np.interp(at, stops, [0, *bends, 1.5 * bends[1] - 0.5 * bends[0]]))
        # Doubt about a gain adds up from `rows`, as the square root of the doublings.
        ahead = (at - stops[1]) / (stops[2] - stops[1])
        margins = np.array([[gain.value - gain.low], [gain.high - gain.value]]) / wanted[0]
        ends = np.array([[error.low], [error.high]]) - self.floor
        own = np.log(ends.clip(min=1e-3 * wanted[0]) / wanted[0])
        spread = np.sign(own) * np.hypot(
            own, margins[::-1] * ahead.clip(min=0) ** 0.5 * wanted[0] / wanted[1]
        )
        levels = (self.floor + np.vstack([value, value * np.exp(spread)])).clip(*self.bounds)
        drift = np.zeros((2, len(knots)))
        return replace(self, knots=knots, levels=levels, drift=drift, luck=margins**2 * ahead)

    def _crossing(self, level: Array, error: float) -> float:
        # Search outwards from the last size: a dip before a peak is not an error reached.
        last = np.searchsorted(self.knots, self.sizes[-1])
        reached = last + np.flatnonzero(level[last:] <= error)
        if not reached.size:
            return np.inf
        short = np.flatnonzero(level[: reached[0]] > error)
        if not short.size:
            return float(self.knots[0])
        pair = [short[-1] + 1, short[-1]]
        return float(np.exp(np.interp(error, level[pair], np.log(self.knots[pair]))))

    def _read(self, curves: Array, rows: ArrayLike) -> Array:
        at, knots = np.log(_row_counts(rows)), np.log(self.knots)
        return np.array([np.interp(at, knots, curve) for curve in curves])

    def _warn_if_far(self, rows: float) -> None:
        if rows > self.validated_rows:
            message = (
                f"This forecast is validated up to {self.validated_rows:,.0f} rows; "
                f"at {rows:,.0f} it is a rough guide. Measure the curve at larger sizes."
            )
            warnings.warn(message, BeyondValidated, stacklevel=3)


def _number(name: str, value: object) -> float:
    number = as_numbers(name, value)
    if number.ndim or np.isnan(number):
        raise InputError(f"{name} must be one number; got {value!r}.")
    return float(number)


def _row_counts(rows: ArrayLike) -> Array:
    counts = as_numbers("rows", rows)
    if (wrong := counts[~(counts > 0)]).size:
        raise InputError(f"rows must be a positive number of training rows; got {wrong[0]:g}.")
    return counts
