"""CSV and its relatives, split into a grid of text."""

import csv
import re
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.csv

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables import limits
from fitdoctor.tables.dialect import (
    Dialect,
    closed_up,
    first_lines,
    sniff,
    table_width,
    without_padding,
)
from fitdoctor.tables.grid import Grid, text_table, to_numpy
from fitdoctor.tables.notes import Note
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.quotes import continued_lines, quotes_are_plain

MOST_BROKEN = 0.1  # with more overlong rows than this, the split itself is wrong


def read_delimited(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    if re.match(rb"[^\r\n]*\r(?!\r?\n)", data):  # the line ends of old Macs
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    dialect = sniff(first_lines(data, options.header), options.separator)
    data = without_padding(data, dialect)
    head, plain = first_lines(data, options.header), Dialect(dialect.delimiter)
    try:
        if quotes_are_plain(data, dialect, table_width(head, plain)):
            notes.append(Note("plain_quotes", (), "Quotes read as plain characters."))
            dialect = plain
        return _split(data, dialect, table_width(head, dialect), notes)
    except (pa.ArrowInvalid, csv.Error) as error:
        fault = "The file cannot be split into cells; look for a quote that never closes"
        raise InputError(f"{fault} ({error}).") from None


def _split(data: bytes, dialect: Dialect, width: int, notes: list[Note]) -> Grid:
    # numpy counts the line breaks faster than bytes.count.
    blocks = np.array_split(np.frombuffer(data, np.uint8)[:-1], len(data) // 2**18 + 1)
    breaks = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
    limits.check_shape(breaks, width)
    cells, ragged = _parse(data, dialect, width)
    lines = np.arange(1, len(cells) + len(ragged) + 1)
    if breaks >= len(lines):
        continued = list(continued_lines(data, dialect, width))
        lines = np.setdiff1d(np.arange(1, len(lines) + len(continued) + 1), continued, True)
    grid = Grid(cells, lines, dialect.delimiter)
    return _with_ragged(grid, ragged, dialect, notes) if ragged else grid


def _parse(data: bytes, dialect: Dialect, width: int) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the given width, and the text of the others by their position."""
    texts = dict.fromkeys(map(str, range(width)), pa.string())
    reading = pyarrow.csv.ReadOptions(column_names=[*texts], block_size=max(2**20, 500 * width))
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.delimiter,
        quote_char=dialect.quotechar or False,
        escape_char=dialect.escapechar or False,
        newlines_in_values=(dialect.quotechar or '"').encode() in data,
        ignore_empty_lines=False,
    )
    as_text = pyarrow.csv.ConvertOptions(
        column_types=texts, null_values=[""], strings_can_be_null=True, check_utf8=False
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


def _with_ragged(grid: Grid, ragged: dict[int, str], dialect: Dialect, notes: list[Note]) -> Grid:
    """Put short rows back with gaps at their end, and leave out those with cells to spare."""
    width, places = grid.cells.num_columns, np.array(list(ragged))
    rows = [dialect.split(text)[0] for text in ragged.values()]
    if dialect.delimiter == "\t":
        rows = [closed_up(row) if len(closed_up(row)) == width else row for row in rows]
    padded = text_table(zip(*((row + [""] * width)[:width] for row in rows), strict=True))
    regular = np.delete(np.arange(len(grid)), places)
    cells = pa.concat_tables([grid.cells, padded]).take(
        np.r_[regular, places].argsort(kind="stable")
    )
    sizes, long = np.full(len(grid), width), np.zeros(len(grid), bool)
    sizes[places] = list(map(len, rows))
    long[places] = [bool("".join(row[width:]).strip()) for row in rows]
    one_short = {grid.lines[row]: ragged[row] for row in places[sizes[places] == width - 1][:200]}
    grid = Grid(cells, grid.lines, grid.separator, one_short)
    whole = (sizes == width) & (to_numpy(cells[0].is_valid()) | to_numpy(cells[-1].is_valid()))
    body = np.arange(len(grid)) >= whole.argmax()  # what comes before is titles or the header
    if (title := long & ~body).any():
        message = f"Skipped the title ({grid.where(title)}); --header overrides."
        notes.append(Note("title", (), message))
    if (broken := long & body).any():
        fault = f"{count(broken.sum(), 'row')} with more than {count(width, 'cell')}"
        fault += f" ({grid.where(broken)}). Put quotes around cells that hold {grid.separator!r}"
        if broken.sum() > max(2, MOST_BROKEN * len(grid)):
            raise InputError(f"The file has {fault}, or name the --separator or --header.")
        notes.append(Note("broken_rows", (), f"Left out {fault}.", serious=True))
    if (short := (sizes > 1) & (sizes < width) & body).any():
        fault = f"{count(short.sum(), 'row')} had fewer than {width} cells ({grid.where(short)})"
        message = f"{fault}; the last cells were taken to be the gaps."
        notes.append(Note("short_rows", (), message, serious=True))
    return grid.without(long)
