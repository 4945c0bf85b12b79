"""Check a learning curve from anywhere and put it in one tidy form."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fitdoctor.errors import InputError

Array = NDArray[np.float64]

FEWEST_SIZES = 3


@dataclass(frozen=True)
class Observed:
    """Rising, distinct sizes, each with an error. Errors are [size, repeat]; NaN is missing."""

    sizes: Array
    train: Array
    validation: Array
    bounds: tuple[float, float]


def observe(
    sizes: ArrayLike,
    train_errors: ArrayLike | None,
    validation_errors: ArrayLike,
    bounds: tuple[float, float],
) -> Observed:
    limits = as_numbers("bounds", bounds)
    if limits.shape != (2,) or not limits[0] < limits[1]:
        raise InputError(f"bounds must be (lowest, highest), such as (0, 1); got {bounds!r}.")
    bounds = float(limits[0]), float(limits[1])

    rows = as_numbers("sizes", sizes)
    if rows.ndim != 1 or not (np.isfinite(rows) & (rows >= 1)).all():
        raise InputError(
            "sizes must be a flat list of row counts, each 1 or more. "
            "If yours are fractions, multiply them by the number of rows."
        )
    validation = _errors("validation_errors", validation_errors, len(rows), bounds)
    if train_errors is None:
        train_errors = np.full(len(rows), np.nan)
    train = _errors("train_errors", train_errors, len(rows), bounds)

    usable = ~np.isnan(validation).all(axis=1)
    distinct, position = np.unique(rows[usable], return_inverse=True)
    if len(distinct) < FEWEST_SIZES:
        raise InputError(
            f"A forecast needs a validation error at {FEWEST_SIZES} or more different sizes; "
            f"got {len(distinct)}. Measure the curve at more sizes."
        )
    train, validation = (_gather(errors[usable], position) for errors in (train, validation))
    return Observed(distinct, train, validation, bounds)


def as_numbers(name: str, values: object) -> Array:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{name} must hold only numbers, in rows of equal length. Write NaN for a gap."
        ) from error


def _errors(name: str, values: ArrayLike, sizes: int, bounds: tuple[float, float]) -> Array:
    errors = as_numbers(name, values)
    if errors.ndim not in (1, 2) or len(errors) != sizes:
        raise InputError(
            f"{name} has shape {errors.shape}, but there are {sizes} sizes. "
            "Give one row per size and one column per repeat."
        )
    errors = errors[:, None] if errors.ndim == 1 else errors
    errors = np.where(np.isfinite(errors), errors, np.nan)  # an overflow is a failed run
    inside = errors.clip(*bounds)
    rounding = 1e-9 * np.nanmax(np.abs(errors), initial=0)
    if (outside := errors[np.abs(errors - inside) > rounding]).size:
        raise InputError(
            f"{name} holds {outside[0]:g}, outside the bounds {bounds}. Pass errors (lower is "
            "better) rather than scores, or widen the bounds, for example to (-inf, inf)."
        )
    return inside


def _gather(errors: Array, position: NDArray[np.intp]) -> Array:
    """One row per distinct size: a size that is given twice gains repeats."""
    order = np.argsort(position, kind="stable")
    position = position[order]
    occurrence = np.arange(len(position)) - np.searchsorted(position, position)
    gathered = np.full((position[-1] + 1, occurrence.max() + 1, errors.shape[1]), np.nan)
    gathered[position, occurrence] = errors[order]
    return gathered.reshape(len(gathered), -1)
