"""The steps from a path to a tidy frame."""

import os
import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress, repeat
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables import rows
from fitdoctor.tables.columns import survey
from fitdoctor.tables.convert import Converter
from fitdoctor.tables.delimited import read_delimited
from fitdoctor.tables.grid import Grid, Positions, Values
from fitdoctor.tables.header import find_column, take_header
from fitdoctor.tables.notes import Note, ReadWarning, Role, column_notes, quote
from fitdoctor.tables.numbers import EXACT
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.source import as_utf8, identify, read_bytes
from fitdoctor.tables.stored import READERS, read_stored
from fitdoctor.tables.workbook import read_workbook

WORKBOOKS = ("zip", "xls")  # any other zip file has been unpacked


@dataclass(frozen=True)
class Table:
    """A tidy frame, what was assumed to get it, and each row's place in the file.

    `lines` count from 1: the line on which a row starts, its row in a sheet, or its record.
    """

    frame: pd.DataFrame
    notes: tuple[Note, ...]
    lines: Positions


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
    """Read CSV, Excel, Parquet, Feather or JSON Lines, packed or not; "-" is standard input.

    Parameters
    ----------
    path : path
        A file, or a folder of Parquet parts.
    sheet : str or int, optional
        A workbook's sheet, by name or by position from 1.
    separator, encoding : str, optional
        The character between cells; the text's encoding.
    header : int, optional
        The line of the column names, from 1; 0 if the file has none.
    decimal : {".", ","}, optional
        For columns such as 1.234 that do not show which.
    date_order : {"dmy", "mdy"}, optional
        For columns such as 03/04/2020 that do not show which.
    missing : sequence of str, optional
        Further texts that mean a gap.
    numbers, categories, dates : sequence of str, optional
        Columns whose type is forced.

    Returns
    -------
    pandas.DataFrame

    Notes
    -----
    Each keyword overrides something that is otherwise worked out from the file. A doubt, or a
    lost cell or row, gives a `ReadWarning`; a doubt that would reorder a column, an `InputError`.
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
    grid = _read_grid(Path(path).expanduser(), options, notes)
    try:
        target = None if target is None else find_column(grid.cells.column_names, target)
        roles = _roles(grid.cells.column_names, options, needed, ignored)
    except InputError as error:
        causes = [note.message for note in notes if note.kind in ("no_header", "sheet", "encoding")]
        raise InputError(" ".join([str(error), *causes])) from None
    grid, columns = _typed(grid, roles, options, notes)
    if target is not None and (unknown := pd.isna(columns[target])).any():
        if unknown.all():
            raise InputError(f"The target {quote(target)} is empty in every row.")
        lost = f"{count(unknown.sum(), 'row')} without a {quote(target)} ({grid.where(unknown)})"
        notes.append(Note("missing_target", (target,), f"Left out {lost}.", serious=True))
        grid, columns = grid.without(unknown), {name: columns[name][~unknown] for name in columns}
    dropped = {role.name for role in roles if role.ignored}
    relevant = (note for note in notes if not note.columns or not dropped.issuperset(note.columns))
    frame = pd.DataFrame({name: _final(values) for name, values in columns.items()}, copy=False)
    return Table(frame, tuple(relevant), grid.lines)


def _read_grid(path: Path, options: ReadOptions, notes: list[Note]) -> Grid:
    """The rows that hold data, under their column names. Content decides the format, not name."""
    source = path if os.path.isdir(path) else read_bytes(path)
    kind = "Parquet" if isinstance(source, Path) else identify(source)
    if options.sheet is not None and kind not in WORKBOOKS:
        raise InputError("--sheet was given, but the file is not a workbook.")
    if isinstance(source, bytes) and kind in (None, "JSON Lines"):
        kind = identify(source := as_utf8(source, options.encoding, notes))
    if isinstance(source, Path) or kind in READERS:
        return read_stored(source, str(kind), notes)
    grid = (read_workbook if kind in WORKBOOKS else read_delimited)(source, options, notes)
    return rows.drop_furniture(*take_header(grid, options.header, notes), notes)


def _roles(
    names: list[str], options: ReadOptions, needed: Sequence[str], ignored: Sequence[str]
) -> list[Role]:
    forced = {"number": options.numbers, "category": options.categories, "date": options.dates}
    kinds: dict[str, str] = {}
    for kind, columns in forced.items():
        for name in (find_column(names, column) for column in columns):
            if kinds.setdefault(name, kind) != kind:
                raise InputError(f"Both --{kinds[name]} and --{kind} name {quote(name)}.")
    vital = {find_column(names, name) for name in needed}
    dropped = set()
    for name in ignored:
        with suppress(InputError):  # the caller drops them, and reports one that does not exist
            dropped.add(find_column(names, name))
    return [Role(name, kinds.get(name), name in vital, name in dropped - vital) for name in names]


def _typed(
    grid: Grid, roles: list[Role], options: ReadOptions, notes: list[Note]
) -> tuple[Grid, dict[str, Values]]:
    """Some bad rows show only once types are known. The types are then judged without them."""
    if not len(grid) or not roles:
        raise InputError("The file has no rows of data. If its only row is data, use --header 0.")
    roles = [replace(role, remarks={}, proven=set()) for role in roles]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow's kernels release the GIL
        columns = list(pool.map(survey, grid.cells.columns, roles, repeat(options.missing)))
    heeded = [not role.ignored for role in roles]
    if (shifted := rows.shifted(grid, list(compress(columns, heeded)), notes)).any():
        return _typed(grid.without(shifted), roles, options, notes)
    proven = {way for role in roles for way in role.proven}
    values = list(map(Converter(grid, columns, proven, options).convert, columns, roles))
    if (blank := rows.without_values(grid, values, notes)).any():
        grid, values = grid.without(blank), [column[~blank] for column in values]
    if (sums := rows.closing_sums(grid, values, notes)).any():
        return _typed(grid.without(sums), roles, options, notes)
    notes += column_notes(compress(roles, heeded))
    return grid, dict(zip(grid.cells.column_names, values, strict=True))


def _final(values: Values) -> Values:
    """Writable, with whole numbers as int64: the type must not hang on 12 being saved as 12.0."""
    if not isinstance(values, np.ndarray):
        return values
    whole = (((x == x.round()) & (np.abs(x) < EXACT)).all() for x in (values[:100], values))
    return np.require(values, np.int64 if values.dtype == float and all(whole) else None, "W")
