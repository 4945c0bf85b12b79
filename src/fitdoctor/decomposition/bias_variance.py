"""`bias_variance`: the arguments, and which refits answer them."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.arrays import Index, take, thin
from fitdoctor.ceiling.baseline import find_naive
from fitdoctor.ceiling.blend import blend, on_halves
from fitdoctor.ceiling.rivals import Field
from fitdoctor.decomposition import noise as noise_of
from fitdoctor.decomposition.fan import NoisyRefits
from fitdoctor.decomposition.parts import Decomposition, Loss, Noise, Spread, Tradeoff, decompose
from fitdoctor.decomposition.resampling import (
    FITS_PER_PASS,
    batched_spread,
    make_passes,
    refitted_spreads,
)
from fitdoctor.engine import record
from fitdoctor.engine.record import Run
from fitdoctor.errors import InputError
from fitdoctor.models.given.knobs import Knob, choose_knob
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.traits import describe_model
from fitdoctor.problem.blocks import jackknife_blocks, means_over
from fitdoctor.problem.data import require_target
from fitdoctor.problem.metric import PREDICT, check_noise
from fitdoctor.stats.estimate import Estimate
from fitdoctor.stats.jackknife import BLOCKS, luck, normal_draws
from fitdoctor.study import Study, open_study

MOST_CEILING_ROWS = 8000
LEAST_ROWS = 18
ROUNDS = 200
MANY_ROWS = 20_000  # with more, one pass over the rows is precise enough
UNKNOWN = Estimate(np.nan, np.nan, np.nan)
MEASUREMENT = (
    "The variance is that of refits under measurement noise in X, and the bias is measured "
    "against the given targets."
)


def bias_variance(
    estimator: Any,
    X: Any,
    y: Any,
    *,
    rounds: int | None = None,
    scoring: Any = None,
    noise: float | None = None,
    param_name: str | None = None,
    param_range: Any = None,
    input_noise: Any = None,
    x_range: tuple[float, float] | None = None,
    groups: Any = None,
    time: Any = None,
    sample_weight: Any = None,
    time_budget: float | None = None,
    cache: str | os.PathLike[str] | None = None,
    n_jobs: int | None = -1,
    random_state: Any = 0,
) -> Any:
    """Split the error of a model trained on these rows into squared bias, variance and noise.

    Parameters
    ----------
    estimator, X, y, groups, time, sample_weight, time_budget, cache, n_jobs, random_state
        As for `diagnose`.
    rounds : int, optional
        The least number of refits: by default 200, or 45 above 20,000 rows.
    scoring : str, optional
        The loss is the squared error. For classes it is the Brier score; or, with "accuracy" or
        without probabilities, the 0-1 loss (Kohavi and Wolpert 1996).
    noise : float, optional
        The variance of the target's noise, if it is known.
    param_name, param_range : str and sequence, optional
        A parameter and its values, each of which gets a decomposition.
    input_noise : float, optional
        A standard deviation. The refits are then on X plus normal noise, not on other rows.
    x_range : pair of floats, optional
        With `input_noise` and one feature, the range over which `fan` holds the fits.

    Returns
    -------
    Decomposition or Tradeoff
        The latter if a parameter is named.

    Notes
    -----
    E (y - f)^2 = bias^2 + variance + noise. Two fits on rows that share none are independent, so
    the variance is E (f1 - f2)^2 / 2, carried to the full number of rows. The noise is what the
    strongest model has left without its own variance, and the squared bias is the rest.

    Examples
    --------
    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> parts = bias_variance(PolynomialRegressor(1), *datasets.HOUSES.sample(1000), noise=1.0)
    >>> round(parts.bias.value), round(parts.variance.value)
    (1, 0)
    """
    if rounds is not None and (not isinstance(rounds, int | np.integer) or rounds < 2):
        raise InputError(f"rounds must be a whole number from 2 up; got {rounds!r}.")
    check_noise(noise)
    with open_study(
        estimator, X, y, care="related", least_rows=LEAST_ROWS if input_noise is None else 2,
        scoring=scoring, groups=groups, time=time, sample_weight=sample_weight,
        random_state=random_state,
        n_jobs=n_jobs, time_budget=time_budget, cache=cache, follows_model=False,
    ) as study:  # fmt: skip
        problem, metric, knob = study.problem, study.metrics[0], None
        require_target(problem, 2)
        if metric.power is None and not metric.is_error_rate:
            raise InputError(
                "Only 'mse', 'brier' and 'accuracy' split into parts that add up; "
                f"got {metric.scale.name!r}."
            )
        rounds = rounds or (ROUNDS if len(problem.rows) <= MANY_ROWS else FITS_PER_PASS)
        if param_name is not None or param_range is not None:
            rows = len(problem.rows) // 2
            knob = choose_knob(
                study.model, problem.X, problem.y, rows, param_name, param_range, study.model_seed
            )
        job = _Job(
            study, Loss.for_model(study.model, problem, zero_one=metric.is_error_rate), knob, noise
        )
        found, run = (
            job.resampled(rounds)
            if input_noise is None
            else job.perturbed(input_noise, rounds, x_range)
        )
        found = [
            replace(one, model=describe_model(study.model), target=problem.target_name)
            for one in found
        ]
        if knob is None:
            return study.engine.finish(replace(found[0], run=run, source=study))
        return study.engine.finish(Tradeoff(knob.name, knob.values, tuple(found), run, study))


@dataclass(frozen=True)
class _Job:
    study: Study
    loss: Loss
    knob: Knob | None
    noise: float | None

    @cached_property
    def blocks(self) -> Index:
        return jackknife_blocks(self.study.problem, BLOCKS)

    @property
    def settings(self) -> list[Setting]:
        return self.knob.settings if self.knob else [{}]

    def resampled(self, rounds: int) -> tuple[list[Decomposition], Run]:
        study, problem, loss = self.study, self.study.problem, self.loss
        passes = make_passes(problem, rounds, study.seed)
        spreads: list[Spread | None]
        if not self.knob and (batched := batched_spread(study.model, problem, loss, passes)):
            spreads = [batched[0]]
            run = Run({"least squares": sum(p.trains[..., 0].size for p in passes)})
            hides_bias = self.noise is None and noise_of.has_structure(
                np.asarray(problem.X, float), batched[1]
            )
        else:
            spreads, cells = refitted_spreads(
                study.engine, study.model, self.settings, problem, loss, passes
            )
            record.require_some(cells)
            record.warn(cells, np.nan)
            run, hides_bias = record.record([cells]), True
        if not any(spreads):
            cause = run.failures[0].message if run.failures else "Allow more time."
            raise InputError(
                f"Too few fits on parts of the rows finished to measure the variance. {cause}"
            )
        noise, rows = self._noise(spreads, hides_bias), len(problem.rows)
        return [
            decompose(spread, means_over(problem, spread.rows, self.blocks), loss, rows, noise)
            if spread
            else Decomposition(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, loss.name, rows)
            for spread in spreads
        ], run

    def _noise(self, spreads: list[Spread | None], hides_bias: bool) -> Noise:
        study = self.study
        if self.noise is not None:
            return self.loss.known_noise(self.noise)
        if hides_bias:
            trials = study.trials
            field = Field(study, min(trials.layout.size, MOST_CEILING_ROWS), find_naive(study))
            if best := blend(trials, field.race(field.scales()[0])):
                halves = on_halves(trials, best)
                spreads = [
                    *spreads,
                    noise_of.spread_of_blend(trials, best.trial, halves, self.loss),
                ]
        return noise_of.estimate_noise(
            study, spreads, self.loss, self.blocks, by_neighbours=hides_bias
        )

    def perturbed(
        self, sd: Any, rounds: int, x_range: tuple[float, float] | None
    ) -> tuple[list[Decomposition], Run]:
        study, problem = self.study, self.study.problem
        loss = replace(self.loss, limits=(-np.inf, np.inf))
        refits = NoisyRefits(study.engine, problem, study.model, self.settings)
        rows = thin(problem.rows, noise_of.NEIGHBOUR_ROWS)
        at, x = refits.X[rows], None
        if problem.task == "regression" and at.shape[1] == 1:
            x = refits.points_along(x_range)
            at = np.concatenate([at, x[:, None]])
        predicted = refits.predict(at, sd, rounds, study.seed, loss.method)
        means, noise = (
            means_over(problem, rows, self.blocks),
            loss.known_noise(self.noise or 0.0).value,
        )
        targets = loss.points(take(problem.truth, rows), PREDICT)
        titles = self.knob.titles if self.knob else [describe_model(study.model)]
        found = []
        for fits, title in zip(predicted, titles, strict=True):
            points = loss.points(fits[:, : len(rows)])
            centre = points.mean(axis=0)
            variance = means(loss.between(points, centre).mean(axis=0))
            bias = (means(loss.between(centre, targets)) - noise).clip(min=0)
            by_rounds = variance[0] * np.sqrt(2 / len(points)) * normal_draws(0)
            bias_part, variance_part, total = (
                Estimate.of_draws(part[0], part[0] + luck(part) + by_rounds).clip(0, np.inf)
                for part in (bias, variance, bias + variance + noise)
            )
            fan = None if x is None else refits.fan(x, fits[None, :, len(rows) :], [title])
            parts = bias_part, variance_part, Estimate.around(noise, 0.0), total
            found.append(Decomposition(*parts, loss.name, len(problem.rows), MEASUREMENT, fan=fan))
        return found, Run()
