"""What else a diagnosis knows about the gain from more rows, besides the model's own curve.

All gains here are shares of the error.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn import linear_model, neighbors, svm

from fitdoctor.curves.curve import typical
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.result import SIMPLER, Remedy
from fitdoctor.models.knobs import is_linear_fit
from fitdoctor.models.settings import final_step
from fitdoctor.problem.estimate import Estimate
from fitdoctor.problem.metrics import POWERS

# Each weighs a penalty against a sum over rows, so more rows act as a weaker penalty.
SUMMED = (
    linear_model.Ridge,
    linear_model.RidgeClassifier,
    linear_model.LogisticRegression,
    svm.LinearSVC,
)
NEAR = (neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier)

STIFF = 0.01  # the gain from a weaker penalty at which it, not variance, drives the curve
LEAST_NEIGHBOURS = 7
NEIGHBOURS_SAY, RIVAL_SAYS = 0.75, 0.5  # their weights against the forecast
FITS_ITS_ROWS = 0.7  # a training error below this share of the validation error
VANISHES = 0.7  # of a linear fit's variance, with four times the rows


def second_opinion(
    share: float,
    growth: Growth,
    rival: Growth | None,
    curve: ValidationCurve | None,
    size: int,
    rows: int,
    factor: int,
) -> float:
    """The gain from `rows` to `factor` times as many, given the forecast's `share`.

    `curve` is the validation curve, measured on `size` rows.
    """
    model = growth.top.base
    prefix, last = final_step(model)
    name = curve.param_name.removeprefix(prefix) if curve and curve.current is not None else None
    steps = np.array([rows, factor * rows]) / size
    if curve and isinstance(last, SUMMED) and name in ("alpha", "C"):
        weaker = _along(curve, steps if name == "C" else 1 / steps)
        return weaker if weaker > STIFF else share
    power = POWERS.get(growth.bench.metrics[0].formula)
    averages = isinstance(last, NEAR) and last.n_neighbors >= LEAST_NEIGHBOURS
    if curve and power and averages and name == "n_neighbors":
        # More rows bring k neighbours as near as fewer are now, without their variance, 1 / k.
        nearer = _along(curve, 1 / steps, (1 + 1 / np.array(curve.param_range)) ** power)
        return share if np.isnan(nearer) else share + NEIGHBOURS_SAY * (nearer - share)
    train, validation = (
        typical(e[-1]) for e in (growth.curve.train_errors, growth.curve.validation_errors)
    )
    if rival and not is_linear_fit(model) and train < FITS_ITS_ROWS * validation:
        # A flexible model's curve is noisy, and learns at much the pace of the best model's.
        theirs = rival.share(factor * rows, rows)
        return share if theirs is None else share + RIVAL_SAYS * (theirs.value - share)
    return share


def _along(curve: ValidationCurve, factors: Any, divisors: Any = 1.0) -> float:
    """The gain between two multiples of the parameter's current value."""
    values = np.array(curve.param_range, dtype=float)
    errors = typical(curve.validation_errors) / divisors
    known = np.isfinite(errors) & (values > 0) & np.isfinite(values)
    if curve.current is None or not known[curve.current]:
        return np.nan
    before, after = np.interp(
        np.log(values[curve.current] * factors), np.log(values[known]), errors[known]
    )
    return float(1 - after / before) if before > 0 else np.nan


def vanishing_variance(model: Any, tried: Sequence[Remedy]) -> Estimate | None:
    """What more rows gain at least, in the error's units, where a curve is too wild to show it.

    What a simpler setting gains is variance, and a linear fit's variance falls as 1 / rows.
    """
    simpler = [remedy.gain for remedy in tried if remedy.kind in SIMPLER and remedy.recommended]
    if not simpler or not is_linear_fit(model):
        return None
    return max(simpler, key=lambda gain: gain.value).times(VANISHES)
