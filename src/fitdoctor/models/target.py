"""Other scales for a skewed target, and the way back from them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import skew
from sklearn.compose import TransformedTargetRegressor

from fitdoctor.models.formula import Formula
from fitdoctor.models.scaling import Floats

SKEWED = 0.75
REACH = 4  # times the largest target, beyond which an exponential is not trusted


@dataclass(frozen=True)
class TargetScale:
    words: str
    there: str  # an expression in y
    back: str

    def moved(self, factor: float, shift: float, lowest: float | None) -> "TargetScale":
        """Going back gives a median. This makes of it what the metric asks for."""
        back = f"{factor!r} * " * (factor != 1) + self.back + f" + {shift!r}" * (shift != 0)
        back = back if lowest is None else f"np.maximum({back}, {lowest!r})"
        return TargetScale(self.words, self.there, back)

    def around(self, model: Any) -> Any:
        ways = {"func": f"lambda y: {self.there}", "inverse_func": f"lambda y: {self.back}"}
        formulas = {name: Formula(source) for name, source in ways.items()}
        return TransformedTargetRegressor(model, **formulas, check_inverse=False)


def least_positive(truth: Floats) -> float:
    """The least prediction where a metric allows only positive ones."""
    return _round(max(float(np.quantile(truth, 0.001)), float(truth.mean()) / 100))


def target_scales(truth: Floats, *, grows: bool) -> list[TargetScale]:
    """The log and the square root, if the target is skewed and has no negative value."""
    if truth.min() < 0 or not np.ptp(truth) or skew(truth) < SKEWED:
        return []
    small, least = _round(np.quantile(truth[truth > 0], 0.05)), least_positive(truth) / 2
    capped = "y" if grows else f"np.minimum(y, {np.log(REACH * truth.max()):.3f})"
    # Later rows may be smaller than any of these, and must not break the fit.
    log = f"np.log(np.maximum(y, {_round(truth.min() / 2)!r}))", f"np.exp({capped})"
    if not truth.min():
        log = (
            f"np.log(np.maximum(y, 0) + {small!r})",
            f"np.maximum(np.exp({capped}) - {small!r}, {least!r})",
        )
    root = "np.sqrt(np.maximum(y, 0))", f"np.maximum(y, {_round(least**0.5)!r}) ** 2"
    return [TargetScale("log", *log), TargetScale("square root", *root)]


def _round(value: Any) -> float:
    return float(f"{value:.3g}")
