"""`bias_variance`: the arguments, and which refits answer them."""

import os
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fitdoctor.curves import noise as noise_of
from fitdoctor.curves import record
from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.choice import preparation_for, resolve_model
from fitdoctor.curves.compatibility import as_seed
from fitdoctor.curves.decomposition import (
    Decomposition,
    Loss,
    Means,
    Spread,
    Tradeoff,
    decompose,
    margin,
)
from fitdoctor.curves.fan import NoisyRefits
from fitdoctor.curves.measured import BLOCKS
from fitdoctor.curves.parameter import Parameter, choose_parameter
from fitdoctor.curves.resampling import FITS_PER_PASS, batched_spread, make_passes, refitted_spreads
from fitdoctor.curves.result import Run
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import InputError
from fitdoctor.models.code import describe_model
from fitdoctor.models.settings import Setting
from fitdoctor.problem.arrays import take, thin
from fitdoctor.problem.blocks import jackknife_blocks
from fitdoctor.problem.data import Problem, require_target
from fitdoctor.problem.estimate import Z90, Estimate
from fitdoctor.problem.metrics import BRIER, MSE, PREDICT, RMSE, check_noise, resolve_metrics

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

    The loss is the squared error; for classifiers the Brier score, or the 0-1 loss (Kohavi and
    Wolpert 1996) with `scoring="accuracy"` or without probabilities. `rounds` is the least number
    of refits: by default 200, or 45 above 20,000 rows. `noise` is the noise's variance, if it is
    known. Returns a `Decomposition`, or a `Tradeoff` of them if a parameter is named.

    With `input_noise`, a standard deviation, the refits are on X plus normal noise instead of on
    other rows; for one feature, `.fan` then holds the fits over `x_range`.

    >>> from fitdoctor import PolynomialRegressor, datasets
    >>> parts = bias_variance(PolynomialRegressor(1), *datasets.HOUSES.sample(1000), noise=1.0)
    >>> round(parts.bias.value), round(parts.variance.value)
    (1, 0)
    """
    if rounds is not None and (not isinstance(rounds, int | np.integer) or rounds < 2):
        raise InputError(f"rounds must be a whole number from 2 up; got {rounds!r}.")
    check_noise(noise)
    checkup = Checkup.start(estimator, X, y, groups, time, sample_weight)
    seed = as_seed(random_state)
    require_target(checkup.problem, LEAST_ROWS if input_noise is None else 2)
    rounds = rounds or (ROUNDS if len(checkup.problem.rows) <= MANY_ROWS else FITS_PER_PASS)
    with Engine(n_jobs=n_jobs, time_budget=time_budget, cache=cache) as engine:
        problem = checkup.with_hidden_structure(engine, checkup.with_copies())
        model = resolve_model(engine, estimator, checkup, problem, scoring, seed)
        parameter = None
        if param_name is not None or param_range is not None:
            parameter = choose_parameter(
                model, problem.X, len(problem.rows) // 2, param_name, param_range, seed
            )
        job = _Job(engine, problem, model, _loss(scoring, model, problem), parameter, noise, seed)
        found, run = (
            job.resampled(rounds)
            if input_noise is None
            else job.perturbed(input_noise, rounds, x_range)
        )
        found = [replace(parts, model=describe_model(model)) for parts in found]
        audit = Audit(checkup, problem, model)
        if parameter is None:
            return engine.finish(replace(found[0], run=run, source=audit))
        return engine.finish(Tradeoff(parameter.name, parameter.values, tuple(found), run, audit))


def _loss(scoring: Any, model: Any, problem: Problem) -> Loss:
    name = resolve_metrics(scoring, model, problem)[0].scale.name
    if name not in (RMSE, MSE, BRIER, "accuracy"):
        raise InputError(
            f"Only 'mse', 'brier' and 'accuracy' split into parts that add up; got {name!r}."
        )
    return Loss.for_model(model, problem, zero_one=name == "accuracy")


@dataclass
class _Job:
    engine: Engine
    problem: Problem
    model: Any
    loss: Loss
    parameter: Parameter | None
    noise: float | None
    seed: int

    def __post_init__(self) -> None:
        self.blocks = jackknife_blocks(self.problem, BLOCKS)
        self.settings: list[Setting] = self.parameter.settings if self.parameter else [{}]

    def resampled(self, rounds: int) -> tuple[list[Decomposition], Run]:
        problem, passes = self.problem, make_passes(self.problem, rounds, self.seed)
        spreads: list[Spread | None]
        if not self.parameter and (batched := batched_spread(self.model, problem, passes)):
            spreads = [batched[0]]
            run = Run({"least squares": sum(p.trains[..., 0].size for p in passes)})
            hides_bias = self.noise is None and noise_of.has_structure(
                np.asarray(problem.X, float), batched[1]
            )
        else:
            spreads, cells = refitted_spreads(
                self.engine, self.model, self.settings, problem, self.loss, passes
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
        unknown = Decomposition(UNKNOWN, UNKNOWN, UNKNOWN, UNKNOWN, self.loss.name, rows)

        def parts(spread: Spread) -> Decomposition:
            means = Means(problem, spread.rows, self.blocks)
            return decompose(spread, means, self.loss, rows, noise, known=self.noise is not None)

        found = [parts(spread) if spread else unknown for spread in spreads]
        return found, run

    def _noise(self, spreads: list[Spread | None], hides_bias: bool) -> Estimate:
        problem, neighbours = self.problem, None
        if self.noise is not None:
            return self.loss.known_noise(self.noise)
        if hides_bias:
            preparation = preparation_for(self.model, problem)
            spreads = spreads + noise_of.flexible_spreads(
                self.engine, problem, preparation, self.loss, self.seed
            )
            neighbours = noise_of.neighbour_noise(problem, preparation, self.loss, self.blocks)
        return noise_of.estimate_noise(problem, spreads, self.blocks, neighbours)

    def perturbed(
        self, sd: Any, rounds: int, x_range: tuple[float, float] | None
    ) -> tuple[list[Decomposition], Run]:
        problem, loss = self.problem, self.loss
        refits = NoisyRefits(self.engine, problem, self.model, self.settings)
        rows = thin(problem.rows, noise_of.NEIGHBOUR_ROWS)
        at, x = refits.X[rows], None
        if problem.task == "regression" and at.shape[1] == 1:
            x = refits.points_along(x_range)
            at = np.concatenate([at, x[:, None]])
        predicted = refits.predict(at, sd, rounds, self.seed, loss.method)
        means = Means(problem, rows, self.blocks)
        targets = loss.points(take(problem.truth, rows), PREDICT)
        titles = self.parameter.titles if self.parameter else [describe_model(self.model)]
        found = []
        for fits, title in zip(predicted, titles, strict=True):
            points = loss.points(fits[:, : len(rows)])
            centre, noise = points.mean(axis=0), loss.known_noise(self.noise or 0.0)
            variance = means(loss.between(points, centre).mean(axis=0))
            bias = (means(loss.between(centre, targets)) - noise.value).clip(min=0)
            by_rounds = Z90 * variance[0] * np.sqrt(2 / len(points))
            bias_part, variance_part, total = (
                Estimate.around(part[0], np.hypot(margin(part), by_rounds)).clip(0, np.inf)
                for part in (bias, variance, bias + variance + noise.value)
            )
            fan = None if x is None else refits.fan(x, fits[None, :, len(rows) :], [title])
            parts = bias_part, variance_part, noise, total
            found.append(Decomposition(*parts, loss.name, len(problem.rows), MEASUREMENT, fan=fan))
        return found, Run()
