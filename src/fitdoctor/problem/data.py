"""The checked data and its task."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Number
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fitdoctor.arrays import Floats, Index, count_rows, take, thin
from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.models.given.structure import check_model
from fitdoctor.models.given.traits import Task, declared_task, takes_kernel
from fitdoctor.models.roles import as_dates

MAX_CLASSES = 1000
MOST_CODES = 10  # whole numbers with no more values than this may stand for classes


@dataclass(frozen=True, eq=False)
class Problem:
    """X and y as the estimator gets them, and what is known about each row.

    Setting rows aside narrows `rows` and copies nothing, so every index refers to X.
    """

    X: Any
    y: Any
    task: Task
    rows: Index
    groups: Index | None = None  # a code per row
    time: Index | None = None  # the rank of each row's time; equal times share one
    weights: Floats | None = None
    copies: Index | None = None  # a code per row, shared by the copies of a row
    target_name: str = ""
    fit_params: dict[str, Any] = field(default_factory=dict)
    score_params: dict[str, Any] = field(default_factory=dict)
    column_y: Any = None  # the target as it was given, if that was as a column
    group_labels: Any = None  # as they were given, for a splitter

    @cached_property
    def classes(self) -> NDArray[Any]:
        if self.task != "classification":
            return np.empty(0)
        return np.sort(pd.unique(np.asarray(self.y)[self.rows]))

    @cached_property
    def truth(self) -> NDArray[Any]:
        """The target as floats, or as positions in `classes`."""
        if self.task == "classification":
            return class_codes(self.classes, self.y)
        return np.asarray(self.y, dtype=np.float64)

    @cached_property
    def class_counts(self) -> Index:
        return np.bincount(self.truth[self.rows])

    @property
    def units(self) -> Index | None:
        """A code per row; rows that share one stay on one side of every split."""
        return self.copies if self.groups is None else self.groups

    @cached_property
    def unit_count(self) -> int:
        return len(self.rows) if self.units is None else len(np.unique(self.units[self.rows]))

    def only(self, rows: Index) -> "Problem":
        return replace(self, rows=rows)

    @property
    def classifies(self) -> bool:
        return self.task == "classification"

    def sample(self, most: int = 5000) -> tuple[Any, Any]:
        """X and y of some of the rows."""
        rows = thin(self.rows, most)
        return take(self.X, rows), take(self.y, rows)


def class_codes(classes: NDArray[Any], labels: Any) -> Index:
    """Each label's position in the sorted `classes`, or -1."""
    labels = np.asarray(labels)
    codes = np.searchsorted(classes, labels).clip(max=len(classes) - 1)
    return np.asarray(np.where(classes[codes] == labels, codes, -1))


def check_problem(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    task: Task | None = None,
) -> Problem:
    """Check the arguments that every analysis shares."""
    X = check_features(X)
    total = count_rows(X)
    if not isinstance(estimator, str):
        check_model(estimator)
        if takes_kernel(estimator) and np.shape(X) != (total, total):
            raise InputError(
                f"The model takes a precomputed kernel, so X must be square, not {np.shape(X)}. "
                "Pass the kernel between all the rows."
            )
    per_row = {"y": y, "groups": groups, "time": time, "sample_weight": sample_weight}
    for name, values in per_row.items():
        if values is None:
            continue
        if isinstance(values, str) or np.isscalar(values):
            column = values if isinstance(values, str) else "column"
            raise ArgumentError(f"{name} needs a value per row, as in table[{column!r}].")
        if count_rows(values) != total:
            raise InputError(
                f"Inconsistent numbers of samples: X has {total:,} rows and {name} has "
                f"{count_rows(values):,}. They need a value per row."
            )
    target_name = str(getattr(y, "name", None) or "")
    column_y = y if y is not None and not sparse.issparse(y) and np.shape(y)[1:] == (1,) else None
    y, task = _check_target(estimator, y, task)
    if column_y is not None and (
        isinstance(column_y, list) or y.dtype != np.asarray(column_y).dtype
    ):
        column_y = y[:, None]
    problem = Problem(
        X,
        y,
        task,
        np.arange(total),
        target_name=target_name,
        column_y=column_y,
        group_labels=groups,
        groups=None if groups is None else group_codes(groups),
        time=None if time is None else time_ranks(time),
        weights=None if sample_weight is None else _check_weights(sample_weight),
    )
    if len(problem.classes) > MAX_CLASSES:
        raise InputError(
            f"The target has {len(problem.classes):,} classes; the limit is {MAX_CLASSES:,}. "
            "Check that it is the right column, or merge the rare classes."
        )
    return problem


def check_features(X: Any) -> Any:
    """X with rows that can be taken; one column of numbers becomes a matrix."""
    if isinstance(X, str) or not (hasattr(X, "shape") or hasattr(X, "__len__")):
        raise ArgumentError(f"X must be an array, a frame or a list; got {type(X).__name__}.")
    if sparse.issparse(X):
        return X.tocsr()
    if isinstance(X, dict):
        return pd.DataFrame(X)
    if nw.dependencies.is_into_series(X) and not isinstance(X, pd.Series):
        X = nw.from_native(X, series_only=True).to_list()
    if isinstance(X, pd.Series):
        return X.to_frame() if pd.api.types.is_numeric_dtype(X) else X
    if isinstance(X, list | tuple | range) and len(X):
        first = X[0]
        if isinstance(first, Number):
            X = np.asarray(X)
        elif isinstance(first, list | tuple | np.ndarray) and len({np.size(row) for row in X}) == 1:
            numeric = np.asarray(X)
            X = numeric if numeric.dtype.kind in "biuf" else X
    if isinstance(X, np.ndarray) and X.ndim == 1 and X.dtype.kind in "biuf":
        return X[:, None]
    return X


def _check_target(estimator: Any, y: Any, task: Task | None) -> tuple[Any, Task]:
    if y is None or sparse.issparse(y):
        return y, "other"
    values = np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        y = values = values[:, 0]
    if values.ndim != 1:
        return values, "other"
    if values.dtype.kind in "fO" and (gaps := int(pd.isna(values).sum())):
        raise InputError(f"The target is missing (NaN) in {gaps:,} rows. Leave those rows out.")
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError("The target has infinite values. Leave those rows out.")
    if values.dtype == object:
        if pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
            raise InputError("The target mixes numbers and words. Make it one or the other.")
        decimal = pd.api.types.infer_dtype(values) == "decimal"
        y = values = (
            values.astype(float) if decimal else pd.Series(values).infer_objects().to_numpy()
        )
    elif not (isinstance(y, pd.Series) and isinstance(y.dtype, np.dtype)):
        y = values
    task = task or (guess_task(values) if isinstance(estimator, str) else declared_task(estimator))
    if task == "regression" and values.dtype.kind not in "biuf":
        raise InputError(
            f"Regression needs a numeric target, but it has values such as {str(values[0])!r}. "
            "Use a classifier, or another target."
        )
    if task == "classification" and values.dtype.kind == "f" and (values % 1).any():
        raise InputError("The target is continuous, so it cannot be classified. Use a regressor.")
    return y, task


def guess_task(target: NDArray[Any]) -> Task:
    """Words are classes, and so are a few whole numbers that each repeat."""
    if target.dtype.kind not in "iuf":
        return "classification"
    distinct = len(pd.unique(target))
    few = distinct <= 2 or (distinct <= MOST_CODES and len(target) >= 10 * distinct)
    return "classification" if few and not (target % 1).any() else "regression"


def _codes(values: Any, what: str, *, sort: bool) -> Index:
    column = values if isinstance(values, pd.Series) else np.asarray(values)
    if column.ndim != 1:
        raise InputError(f"The {what} needs one value per row, not shape {column.shape}.")
    codes = pd.factorize(column, sort=sort)[0]
    if gaps := int((codes < 0).sum()):
        raise InputError(f"The {what} is missing in {gaps:,} rows. Fill it in or leave them out.")
    return codes


def group_codes(groups: Any) -> Index:
    return _codes(groups, "group", sort=False)


def time_ranks(time: Any) -> Index:
    column: Any = time if isinstance(time, pd.Series) else np.asarray(time)
    if column.ndim == 1 and pd.api.types.infer_dtype(np.asarray(column)) == "string":
        # As text, "10/1/2020" would sort before "9/1/2020".
        texts = pd.Series(np.asarray(column))
        column = pd.to_datetime(texts, format="ISO8601", utc=True, errors="coerce")
        if column.isna().sum() > texts.isna().sum() and (column := as_dates(texts)) is None:
            raise InputError(
                f"The time has text such as {str(texts[0])!r}, whose order is unknown. "
                "Give dates or numbers."
            )
    return _codes(column, "time", sort=True)


def _check_weights(sample_weight: Any) -> Floats:
    try:
        weights = np.asarray(sample_weight, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError("The weights must be numbers.") from None
    if weights.ndim != 1 or not np.isfinite(weights).all() or (weights < 0).any():
        raise InputError("The weights must be one number per row, none negative or missing.")
    if not weights.any():
        raise InputError("Every weight is zero. Give some rows a positive weight.")
    return weights


def require_target(problem: Problem, least_rows: int) -> None:
    """Refuse data about which nothing can be said."""
    if problem.y is None:
        raise InputError("This needs a target: y is None.")
    if problem.task == "other":
        raise InputError(
            f"y has {problem.y.shape[1]} target columns. Analyse one at a time: y[:, 0], y[:, 1]."
            if problem.y.ndim > 1
            else "The estimator is neither a regressor nor a classifier. Derive it from "
            "scikit-learn's RegressorMixin or ClassifierMixin, and BaseEstimator."
        )
    if len(problem.rows) < least_rows:
        raise InputError(
            f"Too few rows: {len(problem.rows)} can be used, and at least {least_rows} are needed."
        )
    truth = problem.truth[problem.rows]
    if (truth == truth[0]).all():
        value = np.asarray(problem.y)[problem.rows[0]]
        raise InputError(
            f"The target is constant (always {value}), so there is nothing to predict. "
            "Check that it is the right column."
        )
    if problem.task == "classification" and len(problem.classes) > max(len(truth) / 2, 2):
        raise InputError(
            f"The target has {len(problem.classes):,} different labels in {len(truth):,} rows, "
            "too many to be classes. Check that it is the right column."
        )
