"""From a curve's arguments to its folds, and from its computed cells to the curve."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fitdoctor.arrays import Index
from fitdoctor.curves.curve import Curve
from fitdoctor.engine import record
from fitdoctor.engine.grid import Cells, Grid
from fitdoctor.engine.runner import Engine
from fitdoctor.errors import ArgumentError, InputError
from fitdoctor.models.given.knobs import Knob, choose_knob
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.models.given.traits import describe_model
from fitdoctor.problem.metric import PREDICT, PROBA
from fitdoctor.problem.routing import is_routing
from fitdoctor.problem.sizes import geometric_sizes, requested_sizes
from fitdoctor.problem.splits import Folds, Split, is_fold_count, make_folds, their_folds
from fitdoctor.results.finding import Finding
from fitdoctor.study import Study, open_study

DEFAULT_FOLDS = 5

Kind = TypeVar("Kind", bound=Curve)


@dataclass(frozen=True)
class CurvePlan:
    study: Study
    folds: Folds
    label: str

    def knob(self, name: str | None, values: Any) -> Knob:
        study, problem = self.study, self.study.problem
        rows = self.folds.largest
        return choose_knob(study.model, problem.X, problem.y, rows, name, values, study.model_seed)

    def sized_splits(self, train_sizes: Any, least: int) -> tuple[Index, list[Split]]:
        """The sizes, and every fold at each of them in turn."""
        if train_sizes is None:
            sizes = geometric_sizes(self.study.problem, self.folds, least=least)
        else:
            sizes = requested_sizes(train_sizes, len(self.folds.splits[0].train))
        sizes, by_size = self.folds.at_each(sizes)
        return sizes, [split for splits in by_size for split in splits]

    def compute(
        self, splits: list[Split], settings: Sequence[Setting], error_score: Any, **options: Any
    ) -> "CurveFits":
        if error_score != "raise" and not isinstance(error_score, Real):
            raise ArgumentError(f"error_score must be 'raise' or a number; got {error_score!r}.")
        study = self.study
        options |= {"label": self.label, "essential": True, "raises": error_score == "raise"}
        grid = Grid(study.model, splits, study.metrics, settings, **options)
        (cells,) = study.engine.run(study.problem, grid, stage=self.label.capitalize())
        if cells.troubles:
            filled = error_score != "raise" and not np.isnan(error_score)
            record.require_some(cells, fits_suffice=filled)
            record.warn(cells, error_score)
            if filled:
                record.fill_failures(cells, error_score)
        return CurveFits(study, cells, len(self.folds))


@dataclass(frozen=True)
class CurveFits:
    study: Study
    cells: Cells
    folds: int

    def curve(
        self, kind: Callable[..., Kind], shape: Callable[[Any], Any], noise: Any, **axes: Any
    ) -> Kind:
        """A curve of the first metric that holds the others. `shape` arranges [setting, split]."""
        study, cells = self.study, self.cells

        def of(at: int, **more: Any) -> Kind:
            return kind(
                train_scores=shape(cells.train[at]),
                validation_scores=shape(cells.validation[at]),
                scale=study.metrics[at].scale_for(cells.validation[at]),
                floor=study.metrics[at].intrinsic_error(noise, study.problem),
                **axes,
                **more,
            )

        others = {curve.scale.name: curve for curve in map(of, range(1, len(study.metrics)))}
        run, model = record.record([cells]), describe_model(study.model)
        target = study.problem.target_name
        return study.engine.finish(
            of(0, other=others, model=model, target=target, run=run, source=self)
        )

    def findings(self) -> list[Finding]:
        notes = [Finding("lost_rank", (), note) for note in record.notes([self.cells])]
        return [*self.study.findings(), *notes]

    def predictions(self, setting: int, size: int) -> pd.DataFrame:
        """Out-of-fold predictions of one point of the curve, from fits made now."""
        whole, problem = self.cells.grid, self.study.problem
        splits = whole.splits[size * self.folds : (size + 1) * self.folds]
        grid = Grid(whole.estimator, splits, whole.metrics[:1], [whole.settings[setting]])
        with Engine(n_jobs=self.study.engine.workers.n_jobs) as engine:
            (cells,) = engine.run(problem, replace(grid, train_scores=False, keep=(PREDICT, PROBA)))
            engine.finish(None)
        frames = []
        for (_, fold), kept in sorted(cells.predictions.items()):
            labels = problem.classes[kept[PREDICT]] if problem.classifies else kept[PREDICT]
            columns = {"row": splits[fold].validation, "fold": fold, "prediction": labels}
            if PROBA in kept:
                columns |= {
                    f"p({c})": p for c, p in zip(problem.classes, kept[PROBA].T, strict=True)
                }
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames).sort_values(["row", "fold"], ignore_index=True)


@contextmanager
def open_curve(
    caller: str,
    *given: Any,
    cv: Any,
    shuffle: bool | None,
    random_state: Any,
    incremental: bool = False,
    **arguments: Any,
) -> Iterator[CurvePlan]:
    """With `shuffle`, the folds are scikit-learn's, unless there are groups or a time."""
    if shuffle not in (None, True, False):
        raise ArgumentError(f"shuffle must be True, False or None; got {shuffle!r}.")
    if arguments["groups"] is not None and is_routing():
        raise InputError(
            "`groups` can only be passed if metadata routing is off. With routing on, "
            "pass params={'groups': groups}."
        )
    nested, cv = caller != "validation_curve", DEFAULT_FOLDS if cv is None else cv
    related = any(
        arguments[role] is not None and arguments[role] is not False for role in ("groups", "time")
    )
    own_folds = is_fold_count(cv) and (shuffle is None or related)
    # With `shuffle`, a generator is scikit-learn's to draw from first.
    seed = 0 if shuffle is not None and hasattr(random_state, "randint") else random_state
    with open_study(
        *given,
        care="related" if own_folds else "as given",
        least_rows=int(cv) if own_folds else 2,
        cv=cv if hasattr(cv, "split") else None,
        may_order=nested and shuffle is None,
        random_state=seed,
        curve=caller,
        method="partial_fit" if incremental else "fit",
        **arguments,
    ) as study:
        problem, params = study.problem, study.split_params
        if own_folds or shuffle is None:
            folds = make_folds(problem, cv, study.seed, nested=nested, split_params=params)
        else:
            folds = their_folds(problem, cv, shuffle, random_state, params)
        yield CurvePlan(study, folds, caller.replace("_", " "))
