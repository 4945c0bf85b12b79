"""From a curve's arguments to its computed cells."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fitdoctor.curves import record
from fitdoctor.curves.audit import Audit
from fitdoctor.curves.checkup import Checkup
from fitdoctor.curves.choice import resolve_model
from fitdoctor.curves.compatibility import as_seed, check_routing, is_routing, route, their_folds
from fitdoctor.curves.curve import Curve
from fitdoctor.curves.parameter import Parameter, choose_parameter
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import ArgumentError
from fitdoctor.models.code import describe_model
from fitdoctor.models.settings import Setting
from fitdoctor.problem.data import Problem, require_target
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import (
    PREDICT,
    PROBA,
    Metric,
    fit_scale,
    intrinsic_error,
    resolve_metrics,
)
from fitdoctor.problem.splits import Folds, Split, is_fold_count, make_folds

DEFAULT_FOLDS = 5

Kind = TypeVar("Kind", bound=Curve)


@dataclass
class Study:
    """The model, the data and the folds of one curve."""

    engine: Engine
    problem: Problem
    estimator: Any
    metrics: tuple[Metric, ...]
    folds: Folds
    checkup: Checkup
    seed: int
    results: list[Cells] = field(default_factory=list)

    def compute(
        self,
        splits: list[Split],
        settings: Sequence[Setting],
        error_score: Any,
        label: str,
        **options: Any,
    ) -> Cells:
        if error_score != "raise" and not isinstance(error_score, Real):
            raise ArgumentError(f"error_score must be 'raise' or a number; got {error_score!r}.")
        options |= {"label": label, "essential": True, "raises": error_score == "raise"}
        grid = Grid(self.estimator, splits, self.metrics, settings, **options)
        (cells,) = self.results = self.engine.run(self.problem, grid, stage=label.capitalize())
        if cells.troubles:
            filled = error_score != "raise" and not np.isnan(error_score)
            record.require_some(cells, fits_suffice=filled)
            record.warn(cells, error_score)
            if filled:
                record.fill_failures(cells, error_score)
        return cells

    def curve(
        self,
        kind: Callable[..., Kind],
        shape: Callable[[Any], Any],
        noise: float | None,
        **axes: Any,
    ) -> Kind:
        """A curve of the first metric that holds the others. `shape` arranges [setting, split]."""
        (cells,) = self.results

        def of(at: int, **more: Any) -> Kind:
            scale = fit_scale(self.metrics[at].scale, cells.validation[at])
            return kind(
                train_scores=shape(cells.train[at]),
                validation_scores=shape(cells.validation[at]),
                scale=scale,
                floor=intrinsic_error(noise, self.metrics[at], self.problem),
                **axes,
                **more,
            )

        others = [of(at) for at in range(1, len(self.metrics))]
        other = {curve.scale.name: curve for curve in others}
        model = describe_model(self.estimator)
        return self.engine.finish(
            of(0, other=other, model=model, run=record.record([cells]), source=self)
        )

    def parameter(self, name: str | None, values: Any) -> Parameter:
        return choose_parameter(
            self.estimator, self.problem.X, self.folds.largest, name, values, self.seed
        )

    def findings(self) -> list[Finding]:
        audit = Audit(self.checkup, self.problem, self.estimator, self.metrics[0])
        return [*audit.findings(), *record.notes(self.results)]

    def predictions(self, setting: int, size: int) -> pd.DataFrame:
        """Out-of-fold predictions of one point of the curve, from fits made now."""
        whole, count, problem = self.results[0].grid, len(self.folds), self.problem
        splits = whole.splits[size * count : (size + 1) * count]
        settings, methods = [whole.settings[setting]], (PREDICT, PROBA)
        grid = Grid(
            self.estimator, splits, self.metrics[:1], settings, train_scores=False, keep=methods
        )
        with Engine(n_jobs=self.engine.workers.n_jobs) as engine:
            (cells,) = engine.run(problem, grid)
            engine.finish(None)
        frames = []
        for (_, fold), kept in sorted(cells.predictions.items()):
            rows, predicted = splits[fold].validation, kept[PREDICT]
            labels = problem.classes[predicted] if problem.task == "classification" else predicted
            chances = (
                {f"p({c})": p for c, p in zip(problem.classes, kept[PROBA].T, strict=True)}
                if PROBA in kept
                else {}
            )
            frames.append(
                pd.DataFrame({"row": rows, "fold": fold, "prediction": labels, **chances})
            )
        return pd.concat(frames).sort_values(["row", "fold"], ignore_index=True)


def open_study(
    caller: str,
    engine: Engine,
    estimator: Any,
    X: Any,
    y: Any,
    *,
    cv: Any,
    scoring: Any,
    groups: Any,
    time: Any,
    sample_weight: Any,
    random_state: Any,
    shuffle: bool | None = None,
    params: dict[str, Any] | None = None,
    nested: bool = True,
    incremental: bool = False,
) -> Study:
    check_routing(groups, params)
    if shuffle not in (None, True, False):
        raise ArgumentError(f"shuffle must be True, False or None; got {shuffle!r}.")
    checkup = Checkup.start(
        estimator, X, y, groups, time, sample_weight, cv if nested and shuffle is None else None
    )
    problem, cv = checkup.problem, DEFAULT_FOLDS if cv is None else cv
    structured = problem.groups is not None or problem.time is not None
    own_folds = is_fold_count(cv) and (shuffle is None or structured)
    # With `shuffle`, the generator is scikit-learn's to draw from first.
    seed = 0 if shuffle is not None and hasattr(random_state, "randint") else as_seed(random_state)
    if own_folds and problem.task != "other":
        require_target(problem, int(cv))
        problem = checkup.with_hidden_structure(engine, checkup.with_copies())
    estimator = resolve_model(engine, estimator, checkup, problem, scoring, seed)
    split_params = None
    if params:
        scoring = "score" if scoring is None and is_routing() else scoring
        method = "partial_fit" if incremental else "fit"
        problem, split_params = route(caller, problem, estimator, cv, scoring, params, method)
    metrics = resolve_metrics(scoring, estimator, problem)
    if own_folds or shuffle is None:
        folds = make_folds(problem, cv, seed, nested=nested, split_params=split_params)
    else:
        folds = their_folds(problem, cv, shuffle, random_state, split_params)
    return Study(engine, problem, estimator, metrics, folds, checkup, seed)
