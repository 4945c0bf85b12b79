"""The error against one parameter."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.curves.curve import Curve
from fitdoctor.curves.fits import open_curve
from fitdoctor.stats.folds import best_place, simplest_place, typical


@dataclass(frozen=True, eq=False, kw_only=True)
class ValidationCurve(Curve):
    """Scores [value, fold]. It unpacks as scikit-learn's `train_scores, test_scores`."""

    KIND = "validation_curve"

    param_name: str
    param_range: tuple[Any, ...]
    flexibility: tuple[float, ...] | None = field(default=None, repr=False)  # if it is known
    current: int | None = None  # the place of the given model's own value
    rows: int | None = None  # that each fit trained on, in a diagnosis
    other: "dict[str, ValidationCurve]" = field(default_factory=dict, repr=False)

    @property
    def best(self) -> Any:
        """The value with the best mean score."""
        return self.param_range[best_place(self.validation_errors)]

    @property
    def simplest(self) -> Any:
        """The simplest value that is within one standard error of the best, fold by fold."""
        return self.param_range[self._simplest_place()]

    def _simplest_place(self) -> int:
        # Where the direction is unknown, the simpler model is the one that fits its rows worse.
        return simplest_place(
            self.validation_errors, self.flexibility or -typical(self.train_errors)
        )

    def predictions(self, value: Any) -> pd.DataFrame:
        """Each validation row's out-of-fold prediction at this value of the parameter."""
        return self._predictions(self.param_range.index(value), 0)

    def _axes(self) -> dict[str, Any]:
        return {"value": self.param_range}

    def _for_readers(self) -> dict[str, Any]:
        places = {"best": best_place(self.validation_errors), "simplest": self._simplest_place()}
        return super()._for_readers() | {
            "places": places,
            "best": self.best,
            "simplest": self.simplest,
        }

    def __iter__(self) -> Iterator[Any]:
        yield from (self.train_scores, self.validation_scores)

    def __getitem__(self, place: Any) -> Any:
        return (self.train_scores, self.validation_scores)[place]

    def __len__(self) -> int:
        return 2


def validation_curve(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    param_name: str | None = None,
    param_range: Any = None,
    groups: Any = None,
    cv: Any = None,
    scoring: Any = None,
    n_jobs: int | None = -1,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    error_score: float | str = np.nan,
    params: dict[str, Any] | None = None,
    fit_params: dict[str, Any] | None = None,
    shuffle: bool | None = None,
    random_state: Any = 0,
    time: Any = None,
    sample_weight: Any = None,
    noise: float | None = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> ValidationCurve:
    """Training and validation scores over the values of one parameter.

    Parameters
    ----------
    estimator, X, y, time, sample_weight, time_budget, cache
        As for `diagnose`.
    param_name, param_range : str and sequence, optional
        The parameter and its values. By default the family's main knob, over its usual range.
    groups, cv, pre_dispatch, verbose, error_score
        As for `sklearn.model_selection.validation_curve`.
    shuffle : bool, optional
        False gives scikit-learn's unshuffled folds, where `cv` is a number.
    scoring, params, fit_params, noise, n_jobs, random_state
        As for `learning_curve`.

    Returns
    -------
    ValidationCurve
        It unpacks as scikit-learn's tuple, and names the `best` and the `simplest` value.

    Notes
    -----
    Every value is scored on the same folds. The simplest is taken by the one-standard-error rule,
    on paired differences. Fits share work only where that gives a refit's numbers.

    Examples
    --------
    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> X, y = datasets.HOUSES.sample(200)
    >>> validation_curve(PolynomialRegressor(), X, y, param_range=[0, 1, 5]).best
    5
    """
    with open_curve(
        "validation_curve", estimator, X, y,
        cv=cv, scoring=scoring, groups=groups, time=time, sample_weight=sample_weight,
        random_state=random_state, shuffle=None if shuffle is True else shuffle,
        params=fit_params if params is None else params,
        n_jobs=n_jobs, time_budget=time_budget, cache=cache, pre_dispatch=pre_dispatch,
        verbose=verbose,
    ) as plan:  # fmt: skip
        knob = plan.knob(param_name, param_range)
        fits = plan.compute(plan.folds.splits, knob.settings, error_score)
        return fits.curve(ValidationCurve, lambda values: values, noise, **knob.as_fields())
