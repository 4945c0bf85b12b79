"""A model's knobs, through any wrapper, with the values that suit the data."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import comb, inf
from numbers import Integral, Real
from typing import Any, Literal

import numpy as np
from scipy import sparse
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline

from fitdoctor.arrays import as_pandas, count_rows, take, thin
from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.models.given.libraries import library_of
from fitdoctor.models.given.libraries.base import Range, Setting, Unit, half_decades
from fitdoctor.models.given.libraries.sklearn import SIZE
from fitdoctor.models.given.searches import searched_names
from fitdoctor.models.given.structure import (
    children,
    copy_of,
    inner_models,
    is_estimator,
    parts,
    resolve_parameter,
    seeded,
)

MOST_TERMS = 600  # of a polynomial that is worth trying
MOST_GROWTH = 4  # times the rounds that are set, in a curve
SAMPLE_ROWS = 1000
WIDTHS = ("n_components", "max_features", "n_features_to_select")


@dataclass(frozen=True)
class Knob:
    """A parameter under its full name, with the values to try."""

    name: str
    values: tuple[Any, ...]
    flexibility: tuple[float, ...] | None  # of each value, where the direction is known
    kind: Literal["complexity", "regularization"] = "complexity"
    current: Any = None
    current_flexibility: float | None = None
    unit: Unit = "plain"

    @property
    def short_name(self) -> str:
        return self.name.rpartition("__")[2]

    @property
    def settings(self) -> list[Setting]:
        return [{self.name: value} for value in self.values]

    @property
    def titles(self) -> list[str]:
        return [f"{self.short_name} = {value}" for value in self.values]

    @property
    def place(self) -> int | None:
        """Of the current value."""
        same = (repr(value) == repr(self.current) for value in self.values)
        return next((at for at, found in enumerate(same) if found), None)

    def only(self, places: Sequence[int]) -> "Knob":
        known = self.flexibility and tuple(self.flexibility[at] for at in places)
        values = tuple(self.values[at] for at in places)
        return replace(self, values=values, flexibility=known)

    def as_fields(self) -> dict[str, Any]:
        values, flexibility = self.values, self.flexibility
        return {"param_name": self.name, "param_range": values, "flexibility": flexibility}


@dataclass(frozen=True)
class Shape:
    """Of the rows that reach one part of an estimator. The columns are looked at on demand."""

    estimator: Any
    prefix: str
    X: Any
    y: Any
    rows: int

    @cached_property
    def sample(self) -> Any:
        rows = thin(np.arange(count_rows(self.X)), SAMPLE_ROWS)
        X, y, part = take(self.X, rows), take(self.y, rows), self.estimator
        for name in self.prefix.split("__")[:-1]:
            if isinstance(part, Pipeline):
                X, y = _through(part.steps[: list(dict(part.steps)).index(name)], X, y)
            elif isinstance(part, ColumnTransformer):
                own = [(n, "passthrough", columns) for n, _, columns in part.transformers]
                X = ColumnTransformer([one for one in own if one[0] == name]).fit_transform(X)
            elif name == "final_estimator":
                X = np.eye(len(part.estimators))
            part = children(part)[name]
        return X

    @property
    def width(self) -> int:
        return int(np.prod(np.shape(self.sample)[1:]))

    @property
    def least_width(self) -> int:
        """That the parts after this one need."""
        found = dict(parts(self.estimator))
        later = list(found.values())[list(found).index(self.prefix) + 1 :]
        needs = [getattr(part, name, 1) for part in later for name in WIDTHS]
        return max([1, *(need for need in needs if isinstance(need, int))])

    @property
    def variance(self) -> float:
        X = self.sample
        if sparse.issparse(X):
            return float(X.multiply(X).mean() - X.mean() ** 2)
        return float(np.nanvar(as_pandas(X).to_numpy(float)))

    def size(self, unit: Unit, value: Any) -> float:
        """Where a value stands on its knob. A rule, such as "sqrt", is the number that it means."""
        if isinstance(value, tuple | list):
            return float(sum(value))
        if unit == "gamma" and not isinstance(value, Real):
            return 1 / self.width / ((self.variance or 1) if value == "scale" else 1)
        if unit == "columns" and not isinstance(value, float):
            counts = {"sqrt": self.width**0.5, "log2": np.log2(max(self.width, 2))}
            return float(counts.get(value, value or self.width)) / self.width
        if unit in ("leaf rows", "components") and isinstance(value, float):
            return value * (self.rows if unit == "leaf rows" else self.width)
        return inf if value is None or (unit == "depth" and value <= 0) else float(value)

    def suits(self, declared: Range, value: Any) -> bool:
        unit = declared.unit
        if declared.rows_each:
            return bool(value * declared.rows_each <= self.rows)
        if unit in ("neighbours", "leaf rows"):
            return bool(value <= self.rows / (2 if unit == "neighbours" else 4))
        if unit == "components" and value is not None:
            return bool(self.least_width <= value < min(self.width, self.rows))
        if unit == "degree" and value > 1:
            return comb(self.width + value, value) <= min(MOST_TERMS, self.rows)
        return True


def find_knobs(estimator: Any, X: Any, y: Any, rows: int, wanted: str = "") -> list[Knob]:
    """Each with its values from the simplest to the most flexible, for fits on so many rows."""
    knobs = []
    for name, declared, current, shape in _declared(estimator, X, y, rows, wanted):
        if not _is_number(declared.unit, current):
            continue
        values = [value for value in declared.values if shape.suits(declared, value)]
        if "penalty" in declared.unit and 0 < current < inf and not 1e-3 <= current <= 1e2:
            values += [float(f"{current * factor:.1g}") for factor in half_decades(-3, 3)]
        by_size = {shape.size(declared.unit, value): value for value in (*values, current)}
        knob = _knob(name, declared, current, shape, list(by_size.values()))
        knobs += [knob.only(np.argsort(knob.flexibility or ()).tolist())] * (len(by_size) > 1)
    # An expansion's degree says more than the penalty that follows it; a projection says less.
    return sorted(knobs, key=lambda knob: knob.unit == "components")


def choose_knob(
    estimator: Any, X: Any, y: Any, rows: int, name: str | None, values: Any, seed: int | None
) -> Knob:
    """What the user named, with the family's main knob and its range filling any gap."""
    name = None if name is None else resolve_parameter(estimator, name)
    if name is None or values is None:
        knobs = find_knobs(estimator, X, y, rows, name or "")
        if (knob := next((knob for knob in knobs if name in (None, knob.name)), None)) is None:
            raise InputError(
                "fitdoctor knows no parameter of this model. Name one and give its values "
                "(`param_name` and `param_range`)."
                if name is None
                else f"fitdoctor knows no range for {name!r}. Give one (`param_range`)."
            )
        if values is None:
            return for_a_curve(knob)
        name = knob.name
    if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
        raise ArgumentError(f"param_range must be a list of values; got {values!r}.")
    values = [value.item() if isinstance(value, np.generic) else value for value in values]
    values = [seeded(value, seed) if is_estimator(value) else value for value in values]
    for known, declared, current, shape in _declared(estimator, X, y, rows, name):
        if known == name and all(_is_number(declared.unit, value) for value in (*values, current)):
            return _knob(name, declared, current, shape, values)
    return Knob(name, tuple(values), None, current=estimator.get_params().get(name))


def for_a_curve(knob: Knob) -> Knob:
    """Ascending; and as a fit's time grows with its rounds, not too many of those."""
    assert knob.flexibility is not None
    most = MOST_GROWTH * max(knob.current, 100) if knob.unit == "rounds" else inf
    sizes = np.abs(knob.flexibility)
    return knob.only([at for at in np.argsort(sizes).tolist() if sizes[at] <= most])


def _declared(
    estimator: Any, X: Any, y: Any, rows: int, wanted: str = ""
) -> list[tuple[str, Range, Any, Shape]]:
    found, searched, shrunk = [], set[str](), list[str]()
    for prefix, part in parts(estimator):
        searched |= {f"{prefix}estimator__{name}" for name in searched_names(part)}
        library = library_of(part)
        part = library.tuned_by(part, {name.removeprefix(prefix) for name in (wanted, *searched)})
        # Inner folds, and pairs of classes, leave the models inside fewer rows.
        share = 0.5 ** sum(prefix.startswith(start) for start in shrunk)
        if inner_models(part) and (hasattr(part, "cv") or type(part).__name__.startswith("OneVsO")):
            shrunk.append(prefix)
        ranges = library.ranges(part) + (SIZE,) * (wanted == prefix + SIZE.name)
        for declared in ranges:
            name = prefix + library.spelling(part, declared.name)
            names = {name, *(prefix + alias for alias in library.aliases(declared.name))}
            if not any(one in names or name.startswith(f"{one}__") for one in searched):
                current = library.value(part, declared.name, declared.default)
                shape = Shape(estimator, prefix, X, y, int(rows * share))
                found.append((name, declared, current, shape))
    return found


def _knob(name: str, declared: Range, current: Any, shape: Shape, values: list[Any]) -> Knob:
    first, last = (shape.size(declared.unit, declared.values[at]) for at in (0, -1))
    own, *others = (
        shape.size(declared.unit, value) * (1 if first < last else -1)
        for value in (current, *values)
    )
    return Knob(name, tuple(values), tuple(others), declared.kind, current, own, declared.unit)


def _is_number(unit: Unit, value: Any) -> bool:
    """Or something that stands for one."""
    rules = {"gamma": ("scale", "auto"), "columns": ("sqrt", "log2")}.get(unit, ())
    if value is None or isinstance(value, str):
        return value in rules or (value is None and unit in ("depth", "gamma", "columns"))
    sizes = isinstance(value, tuple | list) and all(isinstance(one, Integral) for one in value)
    return isinstance(value, Real) or (sizes and unit == "plain")


def _through(steps: list[tuple[str, Any]], X: Any, y: Any) -> tuple[Any, Any]:
    with warnings.catch_warnings(action="ignore"):
        for _, step in steps:
            if is_estimator(step) and not hasattr(step, "fit_resample"):
                X = copy_of(step).fit(X, y).transform(X)
    return X, y
