"""A grid of fits, and its computed cells."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fitdoctor.arrays import Floats, Index
from fitdoctor.models.given.libraries.base import Setting
from fitdoctor.problem.metric import Metric, Scale
from fitdoctor.problem.splits import Split
from fitdoctor.stats.folds import Measured

LEARNED = "learned"  # kept like predictions: a fit's rounds and its searches' picks, as JSON
FAILURES = (Exception, SystemExit)  # a model that calls sys.exit has failed, and no more


class Declined(Exception):
    """A shared sweep cannot vouch for these cells, so they are refitted."""


class SweepFault(RuntimeWarning):
    """A shared sweep raised anything else, which is a fault of fitdoctor's."""


@contextmanager
def declining() -> Iterator[None]:
    """Around the user's own code: if it raises, real fits show which cells that costs."""
    try:
        yield
    except FAILURES as error:
        raise Declined from error


@dataclass(frozen=True, eq=False)
class Grid:
    """Every setting of an estimator, fitted and scored on every split."""

    estimator: Any
    splits: Sequence[Split]
    metrics: tuple[Metric, ...]
    settings: Sequence[Setting] = ({},)
    _: KW_ONLY
    train_scores: bool = True
    most_train_rows: int | None = None  # score no more of the training rows than this
    keep: tuple[str, ...] = ()  # the methods whose predictions on the validation rows are kept
    blocks: Index | None = None  # if given, the first metric is scored without each block in turn
    takes_params: bool = True  # the problem's fit parameters are for the given model only
    refit: bool = False  # no shared work, so that each cell's time is its own
    incremental: bool = False  # grow each fold's model with partial_fit
    raises: bool = False  # the first failure ends the run
    label: str = "fits"
    essential: bool = False  # computed even when time is up, because no answer exists without it


@dataclass(frozen=True)
class Trouble:
    stage: Literal["fit", "score", "warning", "note"]
    message: str
    cause: Any = None  # the exception, or the warning's category

    @property
    def is_failure(self) -> bool:
        return self.stage in ("fit", "score")


@dataclass
class Piece:
    """Finished cells of one split. Arrays have an entry for each of `settings`."""

    split: int
    settings: list[int]
    sweep: str
    train: Floats  # [metric, setting]
    validation: Floats
    fit_seconds: float = 0.0
    score_seconds: float = 0.0
    replicates: Floats | None = None  # [setting, block]
    predictions: dict[str, NDArray[Any]] = field(default_factory=dict)  # [setting, row, ...]
    troubles: list[Trouble] = field(default_factory=list)

    @property
    def failed(self) -> bool:
        return any(trouble.is_failure for trouble in self.troubles)

    @property
    def arrays(self) -> dict[str, Any]:
        """All its numbers that a refit repeats."""
        replicates = {} if self.replicates is None else {"replicates": self.replicates}
        return {"scores": np.array([self.train, self.validation]), **replicates, **self.predictions}

    def cells(self) -> Iterator[tuple[int, "Piece"]]:
        """Each setting, with a piece of its own."""
        for at, setting in enumerate(self.settings):
            yield (
                setting,
                replace(
                    self,
                    settings=[setting],
                    train=self.train[:, [at]],
                    validation=self.validation[:, [at]],
                    replicates=None if self.replicates is None else self.replicates[[at]],
                    predictions={
                        method: values[[at]] for method, values in self.predictions.items()
                    },
                ),
            )


class Cells:
    """A grid's results, [metric, setting, split]. Failed and skipped cells hold NaN."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        shape = len(grid.settings), len(grid.splits)
        self.train = np.full((len(grid.metrics), *shape), np.nan)
        self.validation = self.train.copy()
        self.fit_seconds, self.score_seconds = np.zeros(shape), np.zeros(shape)
        self.done = np.zeros(shape, dtype=bool)
        blocks = 0 if grid.blocks is None else int(grid.blocks.max()) + 1
        self.replicates = np.full((*shape, blocks), np.nan)
        self.predictions: dict[tuple[int, int], dict[str, NDArray[Any]]] = {}
        self.sweeps: Counter[str] = Counter()
        self.troubles: list[tuple[Trouble, int, list[int]]] = []  # with the split and the settings

    def measured(self, scale: Scale) -> Measured:
        """The first setting's error by the first metric, over the blocks that were validated."""
        assert self.grid.blocks is not None
        used = np.unique(self.grid.blocks[np.concatenate([s.validation for s in self.grid.splits])])
        return Measured(scale.error(np.c_[self.validation[0, 0], self.replicates[0][:, used]]))

    def add(self, piece: Piece) -> None:
        at = piece.settings, piece.split
        self.train[:, *at], self.validation[:, *at] = piece.train, piece.validation
        self.fit_seconds[at], self.score_seconds[at] = piece.fit_seconds, piece.score_seconds
        self.done[at] = True
        self.sweeps[piece.sweep] += len(piece.settings)
        self.troubles += [(trouble, piece.split, piece.settings) for trouble in piece.troubles]
        if piece.replicates is not None:
            self.replicates[at] = piece.replicates
        if piece.predictions:
            for place, setting in enumerate(piece.settings):
                kept = {method: values[place] for method, values in piece.predictions.items()}
                self.predictions[setting, piece.split] = kept
