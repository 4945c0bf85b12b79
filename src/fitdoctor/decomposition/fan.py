"""Fitted curves to look at: several settings side by side, and refits under measurement noise."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, column_names, take, thin
from fitdoctor.engine import record
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.models.given.knobs import choose_knob
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.data import Problem, require_target
from fitdoctor.problem.metric import PREDICT
from fitdoctor.problem.scoring import resolve_metrics
from fitdoctor.problem.splits import Split
from fitdoctor.results.base import Result
from fitdoctor.study import open_study

POINTS = 201
MOST_SHOWN_ROWS, MOST_SHOWN_FITS = 500, 40
BATCH_CELLS = 10**7


@dataclass(frozen=True, eq=False)
class Fan(Result):
    """Predictions along one feature: `fits` is [panel, refit, point of `x`]."""

    KIND = "fan"

    feature: str
    x: Floats = field(repr=False)
    fits: Floats = field(repr=False)
    titles: tuple[str, ...]
    data_x: Floats = field(repr=False)
    data_y: Floats = field(repr=False)
    target: str = ""

    @property
    def slopes(self) -> Floats:
        """Each fit's mean slope from the first point to the last, [panel, refit]."""
        return np.asarray((self.fits[..., -1] - self.fits[..., 0]) / (self.x[-1] - self.x[0]))

    def to_frame(self) -> pd.DataFrame:
        panel, refit, point = np.indices(self.fits.shape).reshape(3, -1)
        columns = {"panel": np.array(self.titles)[panel], "refit": refit, "x": self.x[point]}
        return pd.DataFrame({**columns, "prediction": self.fits.ravel()})

    def _for_readers(self) -> dict[str, Any]:
        return {"slope": {"mean": self.slopes.mean(axis=1), "sd": self.slopes.std(axis=1)}}


@dataclass
class NoisyRefits:
    """Fits on X plus normal noise, which then predict at clean points."""

    engine: Engine
    problem: Problem
    estimator: Any
    settings: Sequence[Setting]

    def __post_init__(self) -> None:
        try:
            self.X = np.asarray(self.problem.X, dtype=np.float64)
        except (TypeError, ValueError):
            raise InputError("This needs X to be dense numbers, without words or dates.") from None

    def points_along(self, x_range: tuple[float, float] | None) -> Floats:
        low, high = x_range or (float(np.nanmin(self.X)), float(np.nanmax(self.X)))
        return np.linspace(low, high, POINTS)

    def predict(
        self, at: Floats, noise: Any, rounds: int, seed: int, method: str = PREDICT
    ) -> Floats:
        """[setting, round, point, ...]"""
        sd = np.asarray(noise, dtype=np.float64)
        if sd.shape not in ((), self.X.shape[1:]) or not (sd >= 0).all():
            raise InputError(
                "input_noise is a standard deviation from 0 up, or one for each column."
            )
        rng, step = np.random.RandomState(seed), max(BATCH_CELLS // self.X.size, 1)
        batches = [
            self._batch(
                [self.X + sd * rng.normal(size=self.X.shape) for _ in range(count)], at, method
            )
            for count in np.diff([*range(0, rounds, step), rounds])
        ]
        return np.concatenate(batches, axis=1)

    def _batch(self, copies: list[Floats], at: Floats, method: str) -> Floats:
        """The copies and the points are stacked into one table, so that each refit is a split."""
        problem, rows = self.problem, len(self.X)
        X: Any = np.concatenate([*copies, at])
        if isinstance(problem.X, pd.DataFrame):
            X = pd.DataFrame(X, columns=problem.X.columns)
        source = np.arange(len(X)) % rows
        stacked = Problem(X, take(np.asarray(problem.y), source), problem.task, np.arange(len(X)))
        stacked = replace(stacked, weights=take(problem.weights, source))
        points = stacked.rows[-len(at) :]
        splits = [Split(np.arange(rows) + turn * rows, points, turn) for turn in range(len(copies))]
        metric = resolve_metrics(
            "accuracy" if problem.classifies else "rmse", self.estimator, stacked
        )
        grid = Grid(
            self.estimator,
            splits,
            metric,
            self.settings,
            train_scores=False,
            keep=(method,),
            label="refits",
        )
        (cells,) = self.engine.run(stacked, grid, stage="Refitting")
        record.require_some(cells)
        turns = [
            t
            for t in range(len(copies))
            if all((s, t) in cells.predictions for s in range(len(self.settings)))
        ]
        if not turns:
            causes = [failure.message for failure in record.record([cells]).failures]
            cause = causes[0] if causes else "Allow more time."
            raise InputError(f"No refit finished for every setting. {cause}")
        return np.array(
            [[cells.predictions[s, t][method] for t in turns] for s in range(len(self.settings))]
        )

    def fan(self, x: Floats, fits: Floats, titles: Sequence[str]) -> Fan:
        shown = thin(self.problem.rows, MOST_SHOWN_ROWS)
        feature = column_names(self.problem.X)[0]
        data = self.X[shown, 0], self.problem.truth[shown]
        return Fan(
            feature, x, fits[:, :MOST_SHOWN_FITS], tuple(titles), *data, self.problem.target_name
        )


def fitted_curves(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    param_name: str,
    param_range: Any,
    input_noise: float = 0.0,
    rounds: int = 6,
    x_range: tuple[float, float] | None = None,
    sample_weight: Any = None,
    random_state: Any = 0,
) -> Fan:
    """For one feature, the regression's fitted curve at each value of a parameter.

    Parameters
    ----------
    estimator, X, y, sample_weight, random_state
        As for `diagnose`. `X` has one column.
    param_name, param_range : str and sequence
        The parameter, and its values: one for each panel.
    input_noise : float, default 0
        The standard deviation of normal noise that is added to X before each refit.
    rounds : int, default 6
        The refits in each panel, if there is such noise.
    x_range : pair of floats, optional
        Where the curves are drawn. By default, over the data.

    Returns
    -------
    Fan

    Notes
    -----
    Every fit uses all the rows. The picture shows how a model bends, not how well it predicts.
    """
    with open_study(
        estimator, X, y, care="as given", sample_weight=sample_weight, random_state=random_state
    ) as study:
        problem = study.problem
        require_target(problem, 2)
        if problem.task != "regression" or len(column_names(problem.X)) != 1:
            raise InputError("Fitted curves can be drawn for a regression on one feature only.")
        rows = len(problem.rows)
        knob = choose_knob(
            study.model, problem.X, problem.y, rows, param_name, param_range, study.model_seed
        )
        refits = NoisyRefits(study.engine, problem, study.model, knob.settings)
        x = refits.points_along(x_range)
        fits = refits.predict(x[:, None], input_noise, rounds if input_noise else 1, study.seed)
        return study.engine.finish(refits.fan(x, fits, knob.titles))
