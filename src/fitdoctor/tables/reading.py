"""The steps from a path to a tidy frame."""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables.columns import Kind, Ready, Written, survey
from fitdoctor.tables.conventions import Conventions
from fitdoctor.tables.convert import Converter, Role, with_integers
from fitdoctor.tables.delimited import read_delimited
from fitdoctor.tables.grid import Grid, Mask
from fitdoctor.tables.header import take_header
from fitdoctor.tables.names import find_column
from fitdoctor.tables.notes import Note, ReadWarning, merge, quote
from fitdoctor.tables.numbers import Numbers, is_run_together
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.parquet import read_parquet
from fitdoctor.tables.rows import all_gaps, drop_furniture, ends_with_sums
from fitdoctor.tables.source import read_bytes
from fitdoctor.tables.workbook import read_workbook


@dataclass(frozen=True)
class Table:
    """A tidy frame, and what was assumed to get it."""

    frame: pd.DataFrame
    notes: tuple[Note, ...]


def read_table(
    path: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    header: int | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    missing: Sequence[str] = (),
    numbers: Sequence[str] = (),
    categories: Sequence[str] = (),
    dates: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a CSV, TSV, Parquet or Excel file, gzipped or not; "-" is standard input.

    Each keyword overrides something that is otherwise worked out from the file. A doubt, or a
    lost cell or row, gives a `ReadWarning`; a doubt that would reorder a column, an `InputError`.

    Args:
        sheet: A workbook's sheet, by name or by position from 1.
        separator: The character between cells.
        encoding: The text's encoding.
        header: The line of the column names, from 1; 0 if the file has none.
        decimal: "." or ",", for columns such as 1.234 that do not show which.
        date_order: "dmy" or "mdy", for columns such as 03/04/2020 that do not show which.
        missing: Further texts that mean a gap.
        numbers, categories, dates: Columns whose type is forced.
    """
    options = ReadOptions(
        sheet, separator, encoding, header, decimal, date_order, missing, numbers, categories, dates
    )
    table = load_table(path, options)
    for note in table.notes:
        if note.serious:
            warnings.warn(note.message, ReadWarning, stacklevel=2)
    return table.frame


def load_table(
    path: str | os.PathLike[str],
    options: ReadOptions = ReadOptions(),  # noqa: B008 (frozen)
    *,
    target: str | None = None,
    needed: Sequence[str] = (),
    ignored: Sequence[str] = (),
) -> Table:
    """Read a file for a diagnosis, returning the notes instead of warning.

    Rows without a `target` are left out. A doubtful date or a stray word in a `needed` column
    stops the read. An `ignored` column stays in the frame, but never stops it or earns a note.
    """
    notes: list[Note] = []
    grid = _read_grid(read_bytes(path), options, notes)
    try:
        target = None if target is None else find_column(grid.cells.column_names, target)
        roles = _roles(grid.cells.column_names, options, needed, ignored)
    except InputError as error:
        causes = [note.message for note in notes if note.kind in ("no_header", "sheet", "encoding")]
        raise InputError(" ".join([str(error), *causes])) from None
    grid, frame = _build_frame(grid, roles, options, notes)
    if target is not None and (unknown := frame[target].isna().to_numpy()).any():
        if unknown.all():
            raise InputError(f"The target {quote(target)} is empty in every row.")
        message = (
            f"Left out {count(unknown.sum(), 'row')} without a {quote(target)} "
            f"({grid.where(unknown)})."
        )
        notes.append(Note("missing_target", (target,), message, serious=True))
        frame = frame[~unknown].reset_index(drop=True)
    dropped = {name for name, role in roles.items() if role.ignored}
    relevant = (note for note in notes if not note.columns or not dropped.issuperset(note.columns))
    return Table(with_integers(frame), merge(relevant))


def _read_grid(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    """The rows that hold data, under their column names. Content decides the format, not name."""
    is_workbook = data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0"))
    if options.sheet is not None and not is_workbook:
        raise InputError("--sheet was given, but the file is not a workbook.")
    if data.startswith(b"PAR1") and b"\0" in data:
        return read_parquet(data, notes)
    if is_workbook:
        grid = read_workbook(data, options.sheet, notes)
    else:
        grid = read_delimited(data, options, notes)
    return drop_furniture(*take_header(grid, options.header, notes), notes)


def _roles(
    names: list[str], options: ReadOptions, needed: Sequence[str], ignored: Sequence[str]
) -> dict[str, Role]:
    forced: dict[Kind, Sequence[str]] = {
        "number": options.numbers,
        "category": options.categories,
        "date": options.dates,
    }
    kinds: dict[str, Kind] = {}
    for kind, columns in forced.items():
        for name in (find_column(names, column) for column in columns):
            if kinds.setdefault(name, kind) != kind:
                raise InputError(f"Both --{kinds[name]} and --{kind} name {quote(name)}.")
    vital = {find_column(names, name) for name in needed}
    dropped = set()
    for name in ignored:
        with suppress(InputError):  # the caller drops them, and reports one that does not exist
            dropped.add(find_column(names, name))
    return {name: Role(kinds.get(name), name in vital, name in dropped - vital) for name in names}


def _build_frame(
    grid: Grid, roles: dict[str, Role], options: ReadOptions, notes: list[Note]
) -> tuple[Grid, pd.DataFrame]:
    """Some bad rows show only once types are known. The types are then judged without them."""
    if not len(grid) or not roles:
        raise InputError("The file has no rows of data. If its only row is data, use --header 0.")
    found: dict[str, list[Note]] = {name: [] for name in roles}

    def look_at(name: str) -> Ready | Written:
        return survey(name, grid.cells[name], roles[name].kind, set(options.missing), found[name])

    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow's kernels release the GIL
        columns = dict(zip(roles, pool.map(look_at, roles), strict=True))
    remarks = [note for name in roles for note in found[name]]
    shifted = _shifted_rows(grid, [columns[name] for name in roles if not roles[name].ignored])
    if shifted.any():
        message = (
            f"Left out {count(shifted.sum(), 'row')} where two numbers share a cell, so that the "
            f"cells after it may be shifted ({grid.where(shifted)})."
        )
        notes.append(Note("broken_rows", (), message, serious=True))
        return _build_frame(grid.without(shifted), roles, options, notes)
    converter = Converter(grid, Conventions.of(columns.values(), options, grid.separator), remarks)
    values = {name: converter.convert(name, columns[name], roles[name]) for name in roles}
    frame = pd.DataFrame(values, copy=False)
    if (blank := all_gaps(frame)).any():
        message = f"Skipped {count(blank.sum(), 'row')} with no value ({grid.where(blank)})."
        notes.append(Note("skipped_rows", (), message))
        grid, frame = grid.without(blank), frame[~blank].reset_index(drop=True)
    if frame.empty:
        raise InputError("Every cell of the table is empty or a gap.")
    if ends_with_sums(frame):
        last = np.arange(len(grid)) == len(grid) - 1
        message = f"Skipped the last row, which adds up the others ({grid.where(last)})."
        notes.append(Note("skipped_rows", (), message))
        return _build_frame(grid.without(last), roles, options, notes)
    notes.extend(remarks)
    return grid, frame


def _shifted_rows(grid: Grid, columns: list[Ready | Written]) -> Mask:
    shifted = np.zeros(len(grid), bool)
    for column in columns:
        if isinstance(column, Written) and isinstance(column.parsed, Numbers):
            joined = column.strays.copy()
            joined[joined] = list(map(is_run_together, column.texts.filter(joined).to_pylist()))
            shifted |= joined[column.codes]
    return shifted
