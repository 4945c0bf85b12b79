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
from fitdoctor.tables.dialect import Dialect, closed_up, continued_lines, find_dialect
from fitdoctor.tables.grid import Grid, text_table, to_numpy
from fitdoctor.tables.notes import Note
from fitdoctor.tables.options import ReadOptions

MOST_BROKEN = 0.1  # with more overlong rows than this, the split itself is wrong


def read_delimited(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    if re.match(rb"[^\r\n]*\r(?!\r?\n)", data):  # the line ends of old Macs
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    try:
        data, dialect = find_dialect(data, options)
        # numpy counts the line breaks faster than bytes.count.
        blocks = np.array_split(np.frombuffer(data, np.uint8)[:-1], len(data) // 2**18 + 1)
        breaks = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
        limits.check_shape(breaks, dialect.width)
        cells, ragged = _parse(data, dialect)
        size = len(cells) + len(ragged)
        continued = np.fromiter(continued_lines(data, dialect) if breaks >= size else (), int)
        lines = np.delete(np.arange(1, size + len(continued) + 1), continued - 1)
        grid = Grid(cells, lines, dialect.separator)
        return _with_ragged(grid, ragged, dialect, notes) if ragged else grid
    except (pa.ArrowInvalid, csv.Error) as error:
        fault = "The file cannot be split into cells; look for a quote that never closes"
        raise InputError(f"{fault} ({error}).") from None


def _parse(data: bytes, dialect: Dialect) -> tuple[pa.Table, dict[int, str]]:
    """The rows of the usual width, and the text of the others by their position."""
    texts = dict.fromkeys(map(str, range(dialect.width)), pa.string())
    reading = pyarrow.csv.ReadOptions(column_names=[*texts], block_size=2**20 + 500 * len(texts))
    parsing = pyarrow.csv.ParseOptions(
        delimiter=dialect.separator,
        quote_char=dialect.quote or False,
        escape_char=dialect.escape or False,
        newlines_in_values=(dialect.quote or '"').encode() in data,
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
    width, places = dialect.width, np.array(list(ragged))
    rows = [dialect.split(text)[0] for text in ragged.values()]
    if dialect.separator == "\t":
        rows = [closed_up(row) if len(closed_up(row)) == width else row for row in rows]
    padded = text_table(zip(*((row + [""] * width)[:width] for row in rows), strict=True))
    order = np.append(np.delete(np.arange(len(grid)), places), places).argsort(kind="stable")
    cells = pa.concat_tables([grid.cells, padded]).take(order)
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
