"""The small surface behind the report's complexity slider."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.curves.parameter import Parameter
from fitdoctor.curves.surface import Surface, by_size
from fitdoctor.curves.validation import ValidationCurve, best_place
from fitdoctor.diagnosis.bench import MOST_TRAIN_ROWS
from fitdoctor.diagnosis.growth import Growth
from fitdoctor.diagnosis.tuning import Turning
from fitdoctor.engine.grid import Grid
from fitdoctor.engine.runner import Engine

VALUES = 5
SIZES = 4


@dataclass
class SurfaceSource:
    knob: Turning
    curve: ValidationCurve
    growth: Growth
    engine_options: dict[str, Any]

    @cached_property
    def surface(self) -> Surface | None:
        """The validation curve is its last row, so only the smaller sizes are new."""
        bench, curve, top = self.growth.bench, self.curve, self.knob.given.size
        spaced = np.linspace(0, len(curve.param_range) - 1, VALUES).round().astype(int)
        places = sorted({*spaced, best_place(curve.validation_errors), curve.current or 0})
        known = curve.flexibility and tuple(curve.flexibility[at] for at in places)
        parameter = Parameter(
            curve.param_name, tuple(curve.param_range[at] for at in places), known
        )
        halvings = [self.growth.at_most(top / 2**power) for power in range(SIZES, 0, -1)]
        sizes, folds = sorted({trial.size for trial in halvings if trial}), list(bench.first_folds)
        if not sizes:
            return None
        splits = [split for size in sizes for split in bench.folds.at(size)[: len(folds)]]
        grid = Grid(
            self.knob.base,
            splits,
            bench.metrics[:1],
            parameter.settings,
            most_train_rows=MOST_TRAIN_ROWS,
            label="surface",
        )
        with Engine(**self.engine_options) as engine:
            (cells,) = engine.run(bench.problem, grid, stage="Surface for the report")
        if not cells.done.all():  # a slider with holes in it would only puzzle
            return None
        train, validation = (
            np.concatenate([by_size(smaller[0], len(sizes)), last[places][None, :, folds]])
            for smaller, last in (
                (cells.train, curve.train_scores),
                (cells.validation, curve.validation_scores),
            )
        )
        return Surface(
            sizes=np.array([*sizes, top]),
            train_scores=train,
            validation_scores=validation,
            scale=curve.scale,
            floor=curve.floor,
            current=places.index(curve.current) if curve.current is not None else None,
            **parameter.as_fields(),
        )
