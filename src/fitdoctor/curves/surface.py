"""The error against both the training rows and one parameter."""

import os
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from fitdoctor.arrays import Floats, Index
from fitdoctor.curves.curve import Curve
from fitdoctor.curves.fits import open_curve
from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.models.given.traits import least_rows
from fitdoctor.stats.folds import best_place


@dataclass(frozen=True, eq=False, kw_only=True)
class Surface(Curve):
    """Scores [size, value, fold]."""

    KIND = "surface"

    sizes: Index
    param_name: str
    param_range: tuple[Any, ...]
    flexibility: tuple[float, ...] | None = field(default=None, repr=False)
    current: int | None = None  # the place of the given model's own value
    other: "dict[str, Surface]" = field(default_factory=dict, repr=False)

    def learning_curve(self, value: Any) -> LearningCurve:
        """The slice at one value of the parameter."""
        return LearningCurve(
            sizes=self.sizes, **self._slice(np.s_[:, self.param_range.index(value)])
        )

    def validation_curve(self, size: int | None = None) -> ValidationCurve:
        """The slice at the nearest size; by default the last."""
        return ValidationCurve(
            param_name=self.param_name,
            param_range=self.param_range,
            flexibility=self.flexibility,
            **self._slice(np.abs(self.sizes - (size or self.sizes[-1])).argmin()),
        )

    def _slice(self, at: Any) -> dict[str, Any]:
        scores = {
            "train_scores": self.train_scores[at],
            "validation_scores": self.validation_scores[at],
        }
        return {**scores, "scale": self.scale, "floor": self.floor, "model": self.model}

    def _axes(self) -> dict[str, Any]:
        return {"size": self.sizes, "value": self.param_range}

    def _for_readers(self) -> dict[str, Any]:
        best = [best_place(errors) for errors in self.validation_errors]
        return super()._for_readers() | {"best_places": best}


def by_size(values: Floats, sizes: int) -> Floats:
    """[setting, split] as [size, setting, fold]."""
    return values.reshape(len(values), sizes, -1).swapaxes(0, 1)


def surface(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    param_name: str | None = None,
    param_range: Any = None,
    train_sizes: Any = None,
    cv: Any = None,
    scoring: Any = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    noise: float | None = None,
    shuffle: bool | None = None,
    error_score: float | str = np.nan,
    params: dict[str, Any] | None = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Surface:
    """A learning curve for every value of one parameter, on the same subsets.

    Parameters
    ----------
    estimator, X, y, train_sizes, cv, scoring, groups, time, sample_weight, noise, shuffle
        As for `learning_curve`.
    param_name, param_range : str and sequence, optional
        As for `validation_curve`.
    error_score, params, time_budget, cache, n_jobs, random_state
        As for `learning_curve`.

    Returns
    -------
    Surface
        Scores [size, value, fold], from which either kind of curve can be cut.

    Notes
    -----
    It is one grid of fits, so work is shared across both the sizes and the values.

    Examples
    --------
    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> X, y = datasets.HOUSES.sample(200)
    >>> surface(PolynomialRegressor(), X, y, param_range=[1, 2, 6]).validation_scores.shape
    (10, 3, 5)
    """
    with open_curve(
        "surface", estimator, X, y,
        cv=cv, scoring=scoring, groups=groups, time=time, sample_weight=sample_weight,
        random_state=random_state, shuffle=shuffle, params=params,
        n_jobs=n_jobs, time_budget=time_budget, cache=cache,
    ) as plan:  # fmt: skip
        knob = plan.knob(param_name, param_range)
        least = max(knob.values) if knob.unit == "neighbours" else least_rows(plan.study.model)
        sizes, splits = plan.sized_splits(train_sizes, least)
        fits, shape = (
            plan.compute(splits, knob.settings, error_score),
            partial(by_size, sizes=len(sizes)),
        )
        return fits.curve(Surface, shape, noise, sizes=sizes, **knob.as_fields())
