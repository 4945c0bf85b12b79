"""A curve without its units: the log of the error above a floor, against doublings of the rows."""

from dataclasses import dataclass

import numpy as np

from fitdoctor.forecasting.observed import Array, Observed
from fitdoctor.stats.folds import lower_medians, tamed

CUSHION = 0.05  # the floor lies this share of the smallest error below the bound, so 0 has a log
NARROW = 0.2  # in doublings: averages crowded sizes and leaves a geometric grid as it is
WIDE = 0.6


@dataclass(frozen=True)
class LogCurve:
    """Heights are ``log((error - floor) / unit)``, which makes the last mean error about 0."""

    last_size: float
    doublings: Array  # of each size, counted from the last, so none is positive
    runs: Array  # validation heights, [size, repeat]
    heights: Array  # of the mean validation error
    train_heights: Array  # of the mean training error; NaN where there is none
    floor: float
    unit: float
    bounded: bool  # whether the floor comes from a bound rather than a guess

    def errors(self, heights: Array) -> Array:
        return np.asarray(self.floor + self.unit * np.exp(heights.clip(max=50)))

    def smoothed(self, at: Array, bandwidth: float) -> Array:
        return smooth(self.doublings, self.heights, at, bandwidth)

    @property
    def roughness(self) -> float:
        """How far the mean curve typically strays from a smooth one."""
        probes = self.doublings[:: 1 + len(self.doublings) // 32]
        own = np.interp(probes, self.doublings, self.heights)
        return float(np.median(np.abs(own - self.smoothed(probes, WIDE))))


def to_log_curve(observed: Observed) -> LogCurve:
    bounded = bool(np.isfinite(observed.bounds[0]))
    lowest = observed.bounds[0] if bounded else _guess_lowest(observed)
    runs, train = (tamed((e - lowest).clip(min=0)) for e in (observed.validation, observed.train))
    means = row_means(runs)
    has_scale = bool(means.any())  # if it never leaves its bound, a unit of 0 keeps it there
    cushion = CUSHION * means[means > 0].min() if has_scale else 1.0
    doublings = np.log2(observed.sizes / observed.sizes[-1])
    unit = float(np.exp(smooth(doublings, np.log(means + cushion), np.zeros(1), NARROW)[0]))
    runs, means, train = (np.log((e + cushion) / unit) for e in (runs, means, row_means(train)))
    floor, unit = (lowest - cushion, unit) if has_scale else (lowest, 0.0)
    return LogCurve(float(observed.sizes[-1]), doublings, runs, means, train, floor, unit, bounded)


def smooth(x: Array, y: Array, at: Array, bandwidth: float) -> Array:
    """Local lines at the sizes around ``at``, joined up, so that wide gaps need no special care."""
    after = np.searchsorted(x, at)
    centres = x[np.unique(np.concatenate([after - 1, after]).clip(0, len(x) - 1))]
    offsets = x - centres[:, None]
    weights = np.exp(-0.5 * (offsets / bandwidth) ** 2)
    weights /= weights.sum(axis=1, keepdims=True)
    middle = (weights * offsets).sum(axis=1)
    offsets -= middle[:, None]
    slopes = (weights * offsets) @ y / ((weights * offsets**2).sum(axis=1) + 1e-6)
    return np.asarray(np.interp(at, centres, weights @ y - slopes * middle))


def row_means(cells: Array) -> Array:
    """Like ``nanmean``, but silent about empty rows."""
    counts = (~np.isnan(cells)).sum(axis=1)
    return np.asarray(np.nansum(cells, axis=1) / np.where(counts, counts, np.nan))


def _guess_lowest(observed: Observed) -> float:
    """A stand-in for a missing lower bound: well below anywhere the curve seems to be heading."""
    typical = lower_medians(observed.validation)
    last = typical[-1]
    earlier = np.interp(observed.sizes[-1] / 2, observed.sizes, typical)
    gap = last - lower_medians(observed.train)[-1]
    scatter = np.nanmedian(np.abs(observed.validation[-1] - last))
    reach = np.nansum(np.abs([earlier - last, gap, scatter])) or np.ptp(typical)
    return float(typical.min() - 4 * reach)
