"""The groups of flags that commands share. Nothing heavy is imported here."""

from contextvars import ContextVar
from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

from fitdoctor.cli.parsing import file_of

COMMAND_LINE: ContextVar[list[str]] = ContextVar("command_line")

FORMATS = (
    "CSV, TSV, Excel, Parquet, Feather or JSON Lines, plain or packed as zip, gzip, bz2, xz or "
    "zstd; a folder of Parquet parts; or '-' for standard input."
)

File = Annotated[str, Parameter(allow_leading_hyphen=True, help=f"The table: {FORMATS}")]
Log = Annotated[
    str,
    Parameter(
        allow_leading_hyphen=True,
        help=f"A row per run, with its training size and its validation error: {FORMATS}",
    ),
]
Suspects = Annotated[
    str | None,
    Parameter(
        group="Output",
        help="Write the rows whose target looks wrong to this CSV file, by their input lines.",
    ),
]


@Parameter(name="*", group="Reading the file")
@dataclass(frozen=True, kw_only=True)
class Reading:
    sheet: str | None = None
    "A workbook's sheet, by name or position."
    separator: str | None = None
    "The character between cells, or 'tab'."
    encoding: str | None = None
    "The text's encoding."
    header: int | None = None
    "The line of the column names; 0 if there is none."
    decimal: Literal[".", ","] | None = None
    "The decimal mark, where 1.234 leaves it open."
    date_order: Literal["dmy", "mdy"] | None = None
    "Day or month first, where 03/04/2020 leaves it open."
    missing: list[str] | None = None
    "A further text that means a gap."
    number: list[str] | None = None
    "Read this column as numbers."
    category: list[str] | None = None
    "Read this column as categories."
    date: list[str] | None = None
    "Read this column as dates."


@Parameter(name="*", group="Data and model")
@dataclass(frozen=True, kw_only=True)
class Setup:
    target: str
    "The column to predict."
    model: str = "auto"
    "auto, linear, polynomial, knn, tree, forest, boosting, svm, mlp, or module:object."
    set_: Annotated[list[str] | None, Parameter(name="--set")] = None
    "A parameter of the model, as KEY=VALUE."
    metric: str | None = None
    "rmse, mae, r2, brier, log_loss, accuracy, auc, ap, f1, a scikit-learn name, or module:scorer."
    task: Literal["regression", "classification"] | None = None
    "Overrule the task that the target suggests."
    group: str | None = None
    "A column whose groups stay on one side of every split; 'none' to look for no such column."
    time: str | None = None
    "A column by which validation runs forward; 'none' to look for no such column."
    weight: str | None = None
    "A column of row weights."
    drop: list[str] | None = None
    "Leave this column out."
    keep: list[str] | None = None
    "Use this column as it is, although it looks like an identifier, a leak or a slip."

    @property
    def modules(self) -> list[str | None]:
        """The user's own files, which no output may replace."""
        return [file_of(self.model), file_of(self.metric or "")]


@Parameter(name="*", group="Running")
@dataclass(frozen=True, kw_only=True)
class Running:
    time_budget: float | None = None
    "Give the best answer available after this many seconds."
    cache: str | None = None
    "A folder for finished fits; a rerun computes only what is missing."
    cluster: str | None = None
    "The address of a Dask scheduler on a network that you trust."
    jobs: int = -1
    "The most worker processes; -1 for one per core."
    seed: int = 0
    "Seeds the splits, and any model that has no seed."


@Parameter(name="*", group="Output")
@dataclass(frozen=True, kw_only=True)
class Output:
    report: str | None = None
    "Write an HTML report to this file."
    json: Annotated[str | None, Parameter(allow_leading_hyphen=True)] = None
    "Write the summary to this file; '-' for standard output."
    script: str | None = None
    "Write a Python script that gets the same figure to this file."


@Parameter(name="*", group="Parameter to vary")
@dataclass(frozen=True, kw_only=True)
class Varying:
    param: str | None = None
    "Its name; by default the family's main one."
    values: str | None = None
    "Its values, with commas between them."
