"""What the learning curve, the validation curve and the surface have in common."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats
from fitdoctor.engine.record import Run
from fitdoctor.problem.metric import Scale
from fitdoctor.results.base import Audited
from fitdoctor.results.summary import unsaved
from fitdoctor.stats.folds import band


@dataclass(frozen=True, eq=False, kw_only=True)
class Curve(Audited):
    """Scores have scikit-learn's signs, with the fold on the last axis."""

    train_scores: Floats = field(repr=False)
    validation_scores: Floats = field(repr=False)
    scale: Scale
    model: str = ""
    target: str = ""
    floor: float | None = None  # the intrinsic error, where the noise is known
    run: Run = field(default_factory=Run)
    source: Any = unsaved()  # can audit the data and refit; a loaded curve has none

    @property
    def train_errors(self) -> Floats:
        return np.asarray(self.scale.error(self.train_scores))

    @property
    def validation_errors(self) -> Floats:
        return np.asarray(self.scale.error(self.validation_scores))

    def to_frame(self) -> pd.DataFrame:
        """A row per fit and metric."""
        frames = []
        for curve in (self, *getattr(self, "other", {}).values()):
            axes = {**self._axes(), "fold": list(range(self.validation_scores.shape[-1]))}
            places = np.indices(self.validation_scores.shape).reshape(len(axes), -1)
            columns: dict[str, Any] = {
                name: _column(values).iloc[at].to_numpy()
                for (name, values), at in zip(axes.items(), places, strict=True)
            }
            columns["metric"] = curve.scale.name
            for name in ("train_scores", "validation_scores", "train_errors", "validation_errors"):
                columns[name.removesuffix("s")] = getattr(curve, name).ravel()
            frames.append(pd.DataFrame(columns))
        return pd.concat(frames, ignore_index=True)

    def _axes(self) -> dict[str, Any]:
        raise NotImplementedError

    def _predictions(self, setting: int, size: int) -> pd.DataFrame:
        if self.source is None:
            raise ValueError(
                "This curve was loaded or copied without its data, so it cannot refit."
            )
        frame: pd.DataFrame = self.source.predictions(setting, size)
        return frame

    def _for_readers(self) -> dict[str, Any]:
        return {"train": band(self.train_errors), "validation": band(self.validation_errors)}


def _column(values: Any) -> "pd.Series[Any]":
    return pd.Series(list(values), dtype=object if any(value is None for value in values) else None)
