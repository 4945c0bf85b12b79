"""Cells as the file has them, each row with its place in the file."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from fitdoctor.tables.notes import some

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]
Values = NDArray[Any] | ExtensionArray


@dataclass(frozen=True)
class Grid:
    """Text with null for an empty cell; only formats that store types bring others."""

    cells: pa.Table
    lines: Positions
    separator: str | None = None
    one_short: dict[int, str] = field(default_factory=dict)  # the lines that lack just one cell

    def __len__(self) -> int:
        return len(self.lines)

    def without(self, rows: Mask) -> Self:
        if not rows.any():
            return self
        return replace(self, cells=self.cells.filter(~rows), lines=self.lines[~rows])

    def texts(self, start: int, stop: int) -> list[list[str]]:
        """A few rows as trimmed Python strings."""
        columns = [column.to_pylist() for column in self.cells[start:stop].columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def where(self, rows: Mask | Positions | list[int]) -> str:
        """Where the user finds these rows, such as "lines 3, 7"."""
        lines = self.lines[rows].tolist()
        return f"{'line' if self.separator else 'row'}{'s' * (len(lines) > 1)} {some(lines)}"


def text_table(columns: Iterable[Sequence[str]]) -> pa.Table:
    arrays = [pa.array([text or None for text in column], pa.string()) for column in columns]
    return pa.table(arrays, names=[str(place) for place in range(len(arrays))])


def among(texts: pa.Array | pa.ChunkedArray, wanted: Iterable[str]) -> Mask:
    return np.asarray(pc.is_in(texts, pa.array(wanted, pa.string())))


def matches(texts: pa.Array | pa.ChunkedArray, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(texts, pattern).fill_null(False))


def blanked(texts: pa.Array | pa.ChunkedArray, where: Mask | pa.Array) -> pa.Array:
    """The texts with nulls. Before pyarrow 24, `if_else(where, None, texts)` garbles a slice."""
    return pc.if_else(where, pa.nulls(len(texts), texts.type), texts)


def sample(values: pa.Array | pa.ChunkedArray, size: int = 200) -> list[Any]:
    """A cheap look at a column: its first and last values, without the nulls."""
    ends = values[: size // 2].to_pylist() + values[size // 2 :][-size // 2 :].to_pylist()
    return [value for value in ends if value is not None]
