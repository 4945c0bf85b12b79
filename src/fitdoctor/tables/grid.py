"""Cells as the file has them, each row with its place in the file."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from fitdoctor.tables.notes import some

Mask = NDArray[np.bool_]
Positions = NDArray[np.intp]


@dataclass(frozen=True)
class Grid:
    """Text with null for an empty cell; only Parquet brings other types."""

    cells: pa.Table
    lines: Positions
    separator: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    def without(self, rows: Mask) -> Self:
        if not rows.any():
            return self
        return replace(self, cells=self.cells.filter(~rows), lines=self.lines[~rows])

    def after(self, rows: int) -> Self:
        return replace(self, cells=self.cells.slice(rows), lines=self.lines[rows:])

    def texts(self, start: int, stop: int) -> list[list[str]]:
        """A few rows as trimmed Python strings."""
        columns = [column.to_pylist() for column in self.cells[start:stop].columns]
        return [[(cell or "").strip() for cell in row] for row in zip(*columns, strict=True)]

    def where(self, rows: Mask | Positions) -> str:
        """Where the user finds these rows, such as "lines 3, 7"."""
        return places(self.lines[rows].tolist(), "line" if self.separator else "row")


def places(numbers: Sequence[int], unit: str = "line") -> str:
    return f"{unit}{'s' if len(numbers) > 1 else ''} {some(numbers)}"


def text_table(rows: Sequence[Sequence[str]], width: int) -> pa.Table:
    """Rows of any length, padded or cut to one width."""
    columns = [
        pa.array([(row[place] or None) if place < len(row) else None for row in rows], pa.string())
        for place in range(width)
    ]
    return pa.table(columns, names=[str(place) for place in range(width)])


def to_numpy(values: pa.Array | pa.ChunkedArray) -> NDArray[Any]:
    return np.asarray(values.to_numpy(zero_copy_only=False))


def to_mask(flags: pa.Array | pa.ChunkedArray) -> Mask:
    return to_numpy(flags.fill_null(False))


def sample(values: pa.Array | pa.ChunkedArray, size: int = 200) -> pa.Array | pa.ChunkedArray:
    """A cheap look at a column: its first and last values."""
    if len(values) <= size:
        return values
    ends = values[: size // 2].to_pylist() + values[-size // 2 :].to_pylist()
    return pa.array(ends, values.type)
