"""What a diagnosis holds."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fitdoctor.curves.decomposition import Decomposition
from fitdoctor.curves.forecast import Forecast
from fitdoctor.curves.learning import LearningCurve
from fitdoctor.curves.plain import unsaved
from fitdoctor.curves.result import Result, Run
from fitdoctor.curves.surface import Surface
from fitdoctor.curves.validation import ValidationCurve
from fitdoctor.problem.estimate import MATERIAL, Estimate
from fitdoctor.problem.finding import Finding
from fitdoctor.problem.metrics import Scale

Verdict = Literal["high_bias", "high_variance", "both", "at_floor", "no_signal", "inconclusive"]
Kind = Literal[
    "more_rows", "fewer_rows", "more_features", "fewer_features", "more_complex", "simpler",
    "more_regularization", "less_regularization", "other_model",
]  # fmt: skip
# "do" is recommended; "maybe" could gain materially; "no" would not; "note" is neither.
Advice = Literal["do", "maybe", "no", "note"]

SIMPLER = ("simpler", "more_regularization", "fewer_features")  # the kinds that cut variance
OPEN = 3 * MATERIAL  # a gain whose interval reaches this far has not been ruled out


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
    brief: str = field(default="", repr=False)  # a name for it, where its kind would mislead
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
class Data:
    """What was assumed about the table."""

    rows: int  # test rows included
    task: str
    features: tuple[str, ...]  # the source columns that are used
    width: int = 0  # their number; of very many, only the first are listed
    test_rows: int = 0
    target: str = ""
    classes: tuple[str, ...] = ()
    roles: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the columns of each role
    left_out: dict[str, str] = field(default_factory=dict)  # the reason for each column
    validation: str = ""  # how the folds were made
    notes: tuple[str, ...] = ()  # from reading the file
    code: str = ""  # that reads the file into the same X and y


@dataclass(frozen=True, eq=False, kw_only=True)
class Diagnosis(Result):
    """Errors are in the metric's natural units, and lower is better."""

    KIND = "diagnosis"

    verdict: Verdict
    headline: str  # the verdict in a plain sentence
    metric: str
    scale: Scale = field(repr=False)
    model: str
    error: Estimate  # of the given model, trained on all rows, on new data
    baseline: float  # the error of the best constant
    noise_floor: float | None = None  # the error that no model avoids; an estimate tends to be high
    remedies: tuple[Remedy, ...]
    test: Estimate | None  # of the chosen model on the test rows; None only if cut short
    optimism: Estimate | None  # the test error less the chosen model's validation error
    test_gain: Estimate | None = None  # of the chosen model over the given one, on the test rows
    findings: tuple[Finding, ...]
    data: Data = field(repr=False)
    chosen: str = ""  # the model that was tested, in words
    chosen_validation: float = np.nan
    familiar: dict[str, float] = field(default_factory=dict)  # R² and the like, of the given model
    test_familiar: dict[str, float] = field(default_factory=dict)
    bias_side: Estimate | None = None  # what a richer model would gain, the variance gone
    variance_side: Estimate | None = None  # what more rows or a simpler setting would gain
    reproduce: str = field(default="", repr=False)
    run: Run = field(default_factory=Run, repr=False)
    learning_curve: LearningCurve = field(repr=False)
    validation_curve: ValidationCurve | None = field(default=None, repr=False)
    feature_curve: ValidationCurve | None = field(default=None, repr=False)
    decomposition: Decomposition | None = field(default=None, repr=False)
    surface: Surface | None = field(default=None, repr=False)  # see `with_surface`
    estimator: Any = unsaved()  # the chosen model, unfitted
    test_rows: Any = unsaved()  # their places in X
    source: Any = unsaved()  # computes the surface

    @property
    def forecast(self) -> Forecast | None:
        return self.learning_curve.forecast

    def with_surface(self) -> "Diagnosis":
        """With the small surface behind the report's complexity slider, which takes more fits."""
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
