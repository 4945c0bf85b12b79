"""What a plan holds."""

from dataclasses import dataclass, field

import pandas as pd

from fitdoctor.engine.record import Run
from fitdoctor.problem.metric import Scale
from fitdoctor.results.base import Result
from fitdoctor.results.data import Data
from fitdoctor.results.finding import Finding
from fitdoctor.stats.estimate import Estimate


@dataclass(frozen=True)
class Design:
    """Collect these columns for this many rows."""

    rows: int  # in all, with the rows in hand when topping up
    features: tuple[str, ...]  # the free columns too
    cost: float
    error: Estimate
    bought: tuple[str, ...] = ()  # the priced columns and bundles among them
    tied: bool = False  # it cannot be told apart from the best design
    far: bool = False  # the rows lie beyond where the forecast was validated


@dataclass(frozen=True)
class Step:
    """The best design at one budget."""

    budget: float
    design: Design
    all_features: float | None = None  # the errors of the naive designs, where they are affordable
    cheapest: float | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Plan(Result):
    KIND = "plan"

    headline: str
    best: Design | None  # None only if no design reaches the target error
    options: tuple[Design, ...] = field(repr=False)  # the best first
    all_features: Design | None = None  # the naive designs, where they are affordable
    cheapest: Design | None = None
    budget: float | None = None
    target_error: float | None = None
    top_up: bool = False
    metric: str
    scale: Scale = field(repr=False)
    model: str
    frontier: tuple[Step, ...] = field(default=(), repr=False)  # at rising budgets
    findings: tuple[Finding, ...] = ()
    data: Data = field(repr=False)
    reproduce: str = field(default="", repr=False)
    run: Run = field(default_factory=Run, repr=False)

    def to_frame(self) -> pd.DataFrame:
        """A row per option."""
        names = ("rows", "features", "cost", "tied")
        return pd.DataFrame(
            {name: getattr(design, name) for name in names}
            | {"error": design.error.value, "low": design.error.low, "high": design.error.high}
            for design in self.options
        )
