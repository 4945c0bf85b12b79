"""The training sizes of a learning curve."""

import warnings
from typing import Any

import numpy as np

from fitdoctor.arrays import Index
from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.problem.data import Problem
from fitdoctor.problem.splits import Folds

SPAN = 50  # the largest size over the smallest
SMALLEST = 10


def geometric_sizes(
    problem: Problem, folds: Folds, count: int = 10, *, span: float = SPAN, least: int = 2
) -> Index:
    """Sizes at equal ratios, from where every class is present and the model can be fitted."""
    largest = folds.largest
    smallest = max(largest / span, min(SMALLEST, largest / 4), 2)
    if problem.task == "classification":
        smallest = max(smallest, min(_rows_for_every_class(problem, folds), largest / 2))
    smallest = min(max(smallest, least), largest)
    return np.unique(np.geomspace(smallest, largest, count).round().astype(np.intp))


def _rows_for_every_class(problem: Problem, folds: Folds) -> int:
    step = -1 if folds.latest_last else 1
    return 1 + max(
        int(np.unique(problem.truth[split.train[::step]], return_index=True)[1].max())
        for split in folds.splits
    )


def requested_sizes(train_sizes: Any, largest: int) -> Index:
    """scikit-learn's reading: floats are shares of `largest`, rounded down; integers are rows."""
    given = np.asarray(train_sizes)
    if given.ndim != 1 or not given.size or given.dtype.kind not in "iuf":
        raise ArgumentError(f"train_sizes must be a list of numbers; got {train_sizes!r}.")
    shares = given.dtype.kind == "f"
    limit = 1 if shares else largest
    if not 0 < given.min() <= given.max() <= limit:
        meaning = "shares of the training rows" if shares else "numbers of training rows"
        raise InputError(
            f"train_sizes are {meaning}, so they must lie within (0, {limit}]; "
            f"got {given.min()} to {given.max()}."
        )
    sizes = np.unique((given * largest).astype(np.intp).clip(min=1) if shares else given)
    if len(sizes) < len(given):
        # scikit-learn's wording, so that warning filters written for it still apply.
        warnings.warn(
            "Removed duplicate entries from 'train_sizes'. Number of ticks will be less than "
            f"the size of 'train_sizes': {len(sizes)} instead of {len(given)}.",
            RuntimeWarning,
            stacklevel=4,
        )
    return sizes.astype(np.intp)
