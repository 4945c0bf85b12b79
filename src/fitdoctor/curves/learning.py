"""The error against the number of training rows."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index
from fitdoctor.curves.curve import Curve
from fitdoctor.curves.fits import open_curve
from fitdoctor.errors import InputError
from fitdoctor.forecasting.result import Forecast, forecast
from fitdoctor.models.given.traits import least_rows


@dataclass(frozen=True, eq=False, kw_only=True)
class LearningCurve(Curve):
    """Scores [size, fold]. It unpacks as scikit-learn's `sizes, train_scores, test_scores`."""

    KIND = "learning_curve"
    LAZY = ("findings", "forecast")

    sizes: Index
    fit_times: Floats | None = field(default=None, repr=False)
    score_times: Floats | None = field(default=None, repr=False)
    other: "dict[str, LearningCurve]" = field(default_factory=dict, repr=False)

    @cached_property
    def forecast(self) -> Forecast | None:
        """The curve's continuation; None if it has too few points for one."""
        bounds = self.scale.lowest, self.scale.highest
        errors = (
            self.train_errors if np.isfinite(self.train_errors).any() else None,
            self.validation_errors,
        )
        try:
            ahead = forecast(self.sizes, *errors, bounds=bounds, label=self.scale.label)
        except InputError:
            return None
        return ahead if self.floor is None else ahead.above(self.floor)

    def with_forecast(self, ahead: Forecast | None) -> "LearningCurve":
        """With a forecast that knows more than the curve's shape."""
        curve = replace(self)
        vars(curve)["forecast"] = ahead
        return curve

    def predictions(self, size: int | None = None) -> pd.DataFrame:
        """Each validation row's out-of-fold prediction at the nearest size; by default the last."""
        return self._predictions(0, int(np.abs(self.sizes - (size or self.sizes[-1])).argmin()))

    def _axes(self) -> dict[str, Any]:
        return {"size": self.sizes}

    def __iter__(self) -> Iterator[Any]:
        yield from (self.sizes, self.train_scores, self.validation_scores)
        if self.fit_times is not None:
            yield from (self.fit_times, self.score_times)

    def __getitem__(self, place: Any) -> Any:
        return (*iter(self),)[place]

    def __len__(self) -> int:
        return 3 if self.fit_times is None else 5


def learning_curve(
    estimator: Any,
    X: Any,
    y: Any = None,
    *,
    groups: Any = None,
    train_sizes: Any = None,
    cv: Any = None,
    scoring: Any = None,
    exploit_incremental_learning: bool = False,
    n_jobs: int | None = -1,
    pre_dispatch: int | str = "all",
    verbose: int = 0,
    shuffle: bool | None = None,
    random_state: Any = 0,
    error_score: float | str = np.nan,
    return_times: bool = False,
    params: dict[str, Any] | None = None,
    fit_params: dict[str, Any] | None = None,
    time: Any = None,
    sample_weight: Any = None,
    noise: float | None = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
) -> LearningCurve:
    """Training and validation scores at growing numbers of training rows.

    Parameters
    ----------
    estimator, X, y, time, sample_weight, time_budget, cache
        As for `diagnose`.
    groups, cv, exploit_incremental_learning, pre_dispatch, verbose, error_score, return_times
        As for `sklearn.model_selection.learning_curve`. Folds from a number are shuffled.
    params, fit_params : dict, optional
        Further arguments of the estimator's `fit`. The second is scikit-learn 1.6's name for them.
    train_sizes : array-like, optional
        Numbers or shares of the training rows. By default ten, at equal ratios.
    scoring : str, scorer, list or dict, optional
        By default as for `diagnose`. All but the first are kept in `other`.
    shuffle : bool, optional
        True or False gives scikit-learn's subsets. By default they are nested and stratified.
    noise : float, optional
        The variance of the target's noise, which is drawn as the floor.
    n_jobs : int, default -1
        The most worker processes; -1 for one per core.
    random_state : int or None, default 0
        Seeds the splits, and every model that has no seed.

    Returns
    -------
    LearningCurve
        It unpacks as scikit-learn's tuple, and holds its own `forecast`.

    Notes
    -----
    Each fold's model is fitted on growing subsets of that fold's training rows, and scored on the
    subset and on the validation rows. Fits share work only where that gives a refit's numbers.

    Examples
    --------
    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> curve = learning_curve(PolynomialRegressor(1), *datasets.HOUSES.sample(200))
    >>> curve.validation_scores.shape, int(curve.sizes[-1])
    ((10, 5), 160)
    """
    if exploit_incremental_learning and not hasattr(estimator, "partial_fit"):
        raise InputError("exploit_incremental_learning needs an estimator with partial_fit.")
    with open_curve(
        "learning_curve", estimator, X, y,
        cv=cv, scoring=scoring, groups=groups, time=time, sample_weight=sample_weight,
        random_state=random_state, shuffle=shuffle, params=fit_params if params is None else params,
        incremental=exploit_incremental_learning, n_jobs=n_jobs, time_budget=time_budget,
        cache=cache, pre_dispatch=pre_dispatch, verbose=verbose,
    ) as plan:  # fmt: skip
        sizes, splits = plan.sized_splits(train_sizes, least_rows(plan.study.model))
        if verbose:
            print(f"Training sizes: {sizes.tolist()}")
        modes = {"refit": return_times, "incremental": exploit_incremental_learning}
        fits = plan.compute(splits, [{}], error_score, **modes)

        def shape(values: Floats) -> Floats:
            return values.reshape(len(sizes), -1)

        times = {"fit_times": fits.cells.fit_seconds, "score_times": fits.cells.score_seconds}
        times = {name: shape(seconds) for name, seconds in times.items() if return_times}
        return fits.curve(LearningCurve, shape, noise, sizes=sizes, **times)
