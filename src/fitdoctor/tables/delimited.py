"""CSV and its relatives, split into a grid of text."""

import csv
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables import limits
from fitdoctor.tables.dialect import Dialect, first_lines, sniff, table_width, without_padding
from fitdoctor.tables.encoding import as_utf8
from fitdoctor.tables.grid import Grid, Positions, text_table, to_numpy
from fitdoctor.tables.notes import Note
from fitdoctor.tables.options import ReadOptions

MOST_BROKEN = 0.1  # with more overlong rows than this, the split itself is wrong


def read_delimited(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    data = as_utf8(data, options.encoding, notes)
    if re.match(rb"\s*(<[!?a-zA-Z][^,;\t]*>|\[\s*\{|\{\s*\")", data[:200]):
        raise InputError("The file holds HTML, XML or JSON. Save the table as CSV or Parquet.")
    dialect = sniff(first_lines(data, options.header), options.separator)
    data = without_padding(data, dialect)
    try:
        width = table_width(dialect.split("".join(first_lines(data, options.header))))
        breaks = _count_breaks(data)
        limits.check_shape(breaks, width)
        return _split(data, dialect, width, breaks, notes)
    except (pa.ArrowInvalid, csv.Error) as error:
        raise InputError(
            f"The file cannot be split into cells; look for a quote that never closes ({error})."
        ) from None


def _count_breaks(data: bytes) -> int:
    """The line breaks before the last byte; numpy counts them faster than bytes.count."""
    blocks = np.array_split(np.frombuffer(data, np.uint8)[:-1], len(data) // 2**18 + 1)
    return sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)


def _parse(data: bytes, dialect: Dialect, width: int) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the given width, and the text of the others by their position."""
    names = [str(place) for place in range(width)]
    reading = pyarrow.csv.ReadOptions(column_names=names, block_size=max(2**20, 500 * width))
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote,
        escape_char=dialect.escape or False,
        newlines_in_values=dialect.quote.encode() in data,
        ignore_empty_lines=False,
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[""],
        strings_can_be_null=True,
        check_utf8=False,
    )
    with suppress(pa.ArrowInvalid):
        return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text), {}
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    reading.use_threads = False  # or Arrow cannot number the rows
    parsing.invalid_row_handler = set_aside
    return pyarrow.csv.read_csv(pa.BufferReader(data), reading, parsing, as_text), ragged


def _split(data: bytes, dialect: Dialect, width: int, breaks: int, notes: list[Note]) -> Grid:
    cells, ragged = _parse(data, dialect, width)
    rows = {place: dialect.split(text)[0] for place, text in ragged.items()}
    if rows:
        is_ragged = np.zeros(len(cells) + len(rows), bool)
        is_ragged[list(rows)] = True
        order = np.where(is_ragged, len(cells) + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
        padded = ((row + [""] * width)[:width] for row in rows.values())
        cells = pa.concat_tables([cells, text_table(zip(*padded, strict=True))]).take(order)
    lines = np.arange(1, len(cells) + 1)
    if breaks >= len(cells):
        lines = _lines_with_breaks(cells, data, dialect)
    return _mend(Grid(cells, lines, dialect.separator), rows, notes)


def _lines_with_breaks(cells: pa.Table, data: bytes, dialect: Dialect) -> Positions:
    """Each row's first line, when quoted cells span lines. A cell full of rows is an error."""
    breaks = [to_numpy(pc.count_substring(column, "\n").fill_null(0)) for column in cells.columns]
    extra = sum(breaks, np.zeros(len(cells), np.intp))
    lines: Positions = np.arange(1, len(cells) + 1) + extra.cumsum() - extra
    unpaired = data.count(dialect.quote.encode()) % 2 == 1
    if not unpaired and cells.num_columns < 4:  # prose has a comma or two on most lines
        return lines
    for column, inside in zip(cells.columns, breaks, strict=True):
        for row in np.flatnonzero(inside > 1):
            inner = column[row].as_py().split("\n")[1:-1]
            whole = sum(line.count(dialect.separator) == cells.num_columns - 1 for line in inner)
            if whole > 0.8 * len(inner) and (unpaired or whole > 2):
                raise InputError(
                    f"A quote opened on line {lines[row]} swallows the rows after it. "
                    "Close or remove it."
                )
    return lines


def _mend(grid: Grid, ragged: dict[int, list[str]], notes: list[Note]) -> Grid:
    """Leave out rows with cells to spare, and tell of those that were padded."""
    if not ragged:
        return grid
    width = grid.cells.num_columns
    whole = np.array(grid.cells[0].is_valid()) | np.array(grid.cells[-1].is_valid())
    whole[list(ragged)] = False
    start = int(whole.argmax())  # what comes before is titles or the header
    long = np.zeros(len(grid), bool)
    long[[row for row, cells in ragged.items() if "".join(cells[width:]).strip()]] = True
    short = [row for row, cells in ragged.items() if 1 < len(cells) < width and row > start]
    if long[start:].sum() > max(2, MOST_BROKEN * len(grid)):
        raise InputError(
            f"Many rows have more than {count(width, 'cell')} ({grid.where(long)}). Put quotes "
            f"around cells that hold {grid.separator!r}, or name the --separator or --header."
        )
    if long[:start].any():
        above = grid.where(np.flatnonzero(long[:start]))
        notes.append(Note("title", (), f"Skipped the title ({above}); --header overrides."))
    if (broken := start + np.flatnonzero(long[start:])).size:
        message = (
            f"Left out {count(len(broken), 'row')} with more than {count(width, 'cell')} "
            f"({grid.where(broken)}). Put quotes around cells that hold {grid.separator!r}."
        )
        notes.append(Note("broken_rows", (), message, serious=True))
    if short:
        message = (
            f"{count(len(short), 'row')} had fewer than {width} cells "
            f"({grid.where(short)}); the last cells were taken to be the gaps."
        )
        notes.append(Note("short_rows", (), message, serious=True))
    return grid.without(long)
