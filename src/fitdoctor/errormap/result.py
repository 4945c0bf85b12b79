"""What an error map holds."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import pandas as pd

from fitdoctor.arrays import Floats, Index
from fitdoctor.engine.record import Run
from fitdoctor.results.base import Result
from fitdoctor.results.data import Data
from fitdoctor.results.finding import Finding
from fitdoctor.results.summary import unsaved
from fitdoctor.stats.estimate import Estimate

Cause = Literal["few_rows", "missed_pattern", "noise", "unclear"]


@dataclass(frozen=True, eq=False)
class Segment:
    """Rows on which the model is at least twice as bad as on the rest.

    Gains are shares of the whole table's summed loss.
    """

    words: str
    rows: Index = field(repr=False)  # places in X
    share_of_rows: float
    share_of_error: float
    cause: Cause
    remedy: str = ""
    columns: tuple[str, ...] = ()  # that a stronger model uses there
    model_gain: Estimate | None = None  # from a stronger model, there
    rows_gain: Estimate | None = None  # from `more_rows` further rows from there
    random_rows_gain: Estimate | None = None  # from as many, drawn at random
    more_rows: int = 0
    rule: Any = unsaved()


@dataclass(frozen=True, eq=False)
class Suspects:
    """Rows whose target is likelier wrong than right, the likeliest first."""

    rows: Index = field(default_factory=lambda: np.empty(0, np.intp))  # places in X
    labels: tuple[Any, ...] = ()  # in the index of X
    targets: tuple[Any, ...] = ()
    expected: tuple[Any, ...] = ()  # by the strongest model, which was not trained on the row
    chances: tuple[float, ...] = ()  # of being wrong
    wrong_in_all: float = 0.0  # an estimate, with those that cannot be told
    checked: int = 0  # rows


@dataclass(frozen=True, eq=False)
class Pictures:
    """The given model's out-of-fold predictions, cut down to what is drawn."""

    actual: Floats | None = None  # of some rows, for numbers
    predicted: Floats | None = None
    confusions: tuple[tuple[str, str, float], ...] = ()  # a class, what it was called, the share
    # Groups of rows: the mean chance given to a class, how often it came true, and their count.
    # The class is the positive one of two, or else the likeliest.
    calibration: tuple[tuple[float, float, int], ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class ErrorMap(Result):
    KIND = "error_map"

    segments: tuple[Segment, ...]  # the weightiest first
    suspects: Suspects = field(default_factory=Suspects, repr=False)
    pictures: Pictures = field(default_factory=Pictures, repr=False)
    loss: str = ""  # that `share_of_error` divides
    model: str = ""
    data: Data | None = field(default=None, repr=False)
    findings: tuple[Finding, ...] = ()
    reproduce: str = field(default="", repr=False)
    run: Run = field(default_factory=Run, repr=False)

    @property
    def suspect_rows(self) -> Index:
        """Places in X, the likeliest first."""
        return self.suspects.rows.astype(np.intp)

    def to_frame(self) -> pd.DataFrame:
        """A row per segment."""
        names = ["words", "share_of_rows", "share_of_error", "cause", "remedy"]
        return pd.DataFrame([[getattr(s, n) for n in names] for s in self.segments], columns=names)

    def suspects_frame(self) -> pd.DataFrame:
        """A row per suspect, under its label in the index of X."""
        found = self.suspects
        columns = {"target": found.targets, "expected": found.expected, "chance": found.chances}
        return pd.DataFrame(columns, index=list(found.labels))

    def _for_readers(self) -> dict[str, Any]:
        return {"suspect_rows": self.suspect_rows}
