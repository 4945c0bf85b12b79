"""The small surface behind the report's complexity slider."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fitdoctor.curves.surface import Surface
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.engine.runner import Engine
from fitdoctor.engine.trials import Trial, Trials
from fitdoctor.stats.folds import best_place

VALUES = 5
SIZES = 3


@dataclass(frozen=True)
class SurfaceSource:
    trials: Trials
    curve: ValidationCurve
    along: list[Trial]  # at each of the curve's values
    steps: list[Trial]  # of the learning curve
    engine_options: dict[str, Any]

    @cached_property
    def surface(self) -> Surface | None:
        """Its last row is the validation curve, and the present value's line the learning curve."""
        curve, top = self.curve, self.along[0].size
        spaced = np.linspace(0, len(self.along) - 1, VALUES).round().astype(int).tolist()
        places = sorted({*spaced, best_place(curve.validation_errors), curve.current or 0})
        halvings = [
            [one for one in self.steps if one.size <= top / 2**power + 1][-1:]
            for power in range(SIZES, 0, -1)
        ]
        if not (steps := list(dict.fromkeys(one for found in halvings for one in found))):
            return None
        rows = [
            [
                step if at == curve.current else replace(self.along[at], size=step.size)
                for at in places
            ]
            for step in steps
        ] + [[self.along[at] for at in places]]
        folds = list(range(curve.validation_scores.shape[1]))
        with Engine(**self.engine_options) as engine:
            trials = self.trials.on(self.trials.problem, engine)
            trials.run("Surface for the report", *((row, folds) for row in rows), share=1)
        if any(len(trials.folds_of(one)) < len(folds) for row in rows for one in row):
            return None  # a slider with holes in it would only puzzle
        train, validation = (
            np.array([[trials.scores(one, side)[folds] for one in row] for row in rows])
            for side in ("train", "validation")
        )
        return Surface(
            sizes=np.array([row[0].size for row in rows]),
            train_scores=train,
            validation_scores=validation,
            scale=curve.scale,
            floor=curve.floor,
            current=None if curve.current is None else places.index(curve.current),
            param_name=curve.param_name,
            param_range=tuple(curve.param_range[at] for at in places),
            flexibility=curve.flexibility and tuple(curve.flexibility[at] for at in places),
        )
