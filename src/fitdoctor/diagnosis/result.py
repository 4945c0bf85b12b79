"""What a diagnosis holds."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.surface import Surface
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.decomposition.parts import Decomposition
from fitdoctor.engine.record import Run
from fitdoctor.errormap.result import ErrorMap
from fitdoctor.forecasting.result import Forecast
from fitdoctor.problem.metric import Scale
from fitdoctor.remedies.change import Kind
from fitdoctor.results.base import Result
from fitdoctor.results.data import Data
from fitdoctor.results.finding import Finding
from fitdoctor.results.summary import unsaved
from fitdoctor.stats.estimate import Estimate

Verdict = Literal["high_bias", "high_variance", "both", "at_floor", "no_signal", "inconclusive"]
# "do" is recommended; "maybe" could gain materially; "no" would not; "note" is neither.
Advice = Literal["do", "maybe", "no", "note"]


@dataclass(frozen=True)
class Remedy:
    """One change in `words`, as `code` and as an `estimator`, and the fall in error it brings."""

    kind: Kind
    gain: Estimate
    advice: Advice
    basis: Literal["measured", "forecast", "inferred"]
    words: str
    code: str = field(default="", repr=False)
    rows: int | None = None
    seconds_saved: float | None = None  # per fit, by `fewer_rows`, where a fit takes long
    brief: str = field(default="", repr=False)  # a name for it, where its kind says too little
    widening: str = field(default="", repr=False)  # code that adds the candidates to X
    estimator: Any = unsaved()  # unfitted, and takes the same X

    @property
    def recommended(self) -> bool:
        return self.advice == "do"

    @property
    def change(self) -> str:
        """The words, then the code to paste."""
        return f"{self.words}\n\n{self.code}".strip()

    def __str__(self) -> str:
        return f"{self.words}: a gain of {self.gain}"

    def summary(self, stored: dict[str, Any]) -> dict[str, Any]:
        return {**stored, "recommended": self.recommended, "change": self.change}


@dataclass(frozen=True)
class Treatment:
    """A chain of changes. Each step's gain is on top of those before, and they add up to `gain`."""

    steps: tuple[Remedy, ...]
    gain: Estimate
    code: str = field(repr=False)
    chance: float = 1.0  # that it is a gain at all
    models: int = 1  # that it fits
    cost: str = ""  # to fit and to predict, in words
    estimator: Any = unsaved()  # unfitted, and takes the same X
    fit_seconds: Any = unsaved()  # on all the rows, estimated from the folds
    predict_seconds: Any = unsaved()  # for one row of many

    def __str__(self) -> str:
        return "\n".join(f"{at}. {step}" for at, step in enumerate(self.steps, start=1))


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis(Result):
    """Errors are in the metric's natural units, and lower is better."""

    KIND = "diagnosis"

    verdict: Verdict
    headline: str  # anything that voids the answer, and then the `reading`
    reading: str = field(default="", repr=False)  # the verdict in a plain sentence
    verdict_chance: float | None = None  # if it is open, that of the likeliest
    metric: str
    scale: Scale = field(repr=False)
    model: str
    error: Estimate  # of the given model, trained on all rows, on new data
    baseline: float  # the error of the best constant, or of the best naive forecast
    baseline_words: str = field(default="a constant guess", repr=False)
    noise_floor: float | None = None  # the error that no model avoids; an estimate tends to be high
    remedies: tuple[Remedy, ...]  # the treatment as a whole first, if there is one
    treatment: Treatment | None = None
    own_treatment: Treatment | None = None  # the best that keeps the user's model
    error_map: ErrorMap | None = field(default=None, repr=False)
    without_leaks: "Diagnosis | None" = field(default=None, repr=False)
    test: Estimate | None  # of the chosen model on the test rows; None only if cut short
    optimism: Estimate | None  # the test error less the chosen model's validation error
    test_gain: Estimate | None = None  # of the chosen model over the given one, on the test rows
    findings: tuple[Finding, ...]
    data: Data = field(repr=False)
    chosen: str = ""  # the model that was tested, in words
    chosen_validation: float = np.nan
    familiar: dict[str, float] = field(default_factory=dict)  # R² and the like, of the given model
    test_familiar: dict[str, float] = field(default_factory=dict)
    bias_side: Estimate | None = None  # what a richer model would gain
    variance_side: Estimate | None = None  # what more rows or a steadier model would gain
    reproduce: str = field(default="", repr=False)
    run: Run = field(default_factory=Run, repr=False)
    learning_curve: LearningCurve = field(repr=False)
    validation_curve: ValidationCurve | None = field(default=None, repr=False)
    feature_curve: ValidationCurve | None = field(default=None, repr=False)
    decomposition: Decomposition | None = field(default=None, repr=False)
    surface: Surface | None = field(default=None, repr=False)  # see `with_surface`
    estimator: Any = unsaved()  # the treatment's model, or else the given one; unfitted
    test_rows: Any = unsaved()  # their places in X
    train_size: int | None = unsaved()  # of the tested model, if it had fewer than all other rows
    source: Any = unsaved()  # computes the surface

    @property
    def forecast(self) -> Forecast | None:
        return self.learning_curve.forecast

    def with_surface(self) -> "Diagnosis":
        """With the small surface behind the report's complexity slider, which takes more fits."""
        if self.without_leaks is not None:
            return replace(self, without_leaks=self.without_leaks.with_surface())
        if self.surface is not None or self.source is None:
            return self
        return replace(self, surface=self.source.surface)

    def to_frame(self) -> pd.DataFrame:
        """A row per remedy."""
        names = ("kind", "recommended", "basis", "words", "rows")
        return pd.DataFrame(
            {name: getattr(remedy, name) for name in names}
            | {"gain": remedy.gain.value, "low": remedy.gain.low, "high": remedy.gain.high}
            for remedy in self.remedies
        )

    def _for_readers(self) -> dict[str, Any]:
        return {"forecast": self.forecast}

    def _summary_for_page(self) -> dict[str, Any]:
        return self.with_surface().to_dict()

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "source": None}
