"""CSV and its relatives: how the file sets its cells apart, and its split into a grid of text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import dropwhile, islice
from typing import NamedTuple

import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables import limits
from fitdoctor.tables.grid import Grid, text_table
from fitdoctor.tables.header import is_value
from fitdoctor.tables.notes import Note
from fitdoctor.tables.options import ReadOptions

OFTEN_UNQUOTED = "\t|"  # writers of such files count on no cell holding the separator
MOST_BROKEN = 0.1  # with more overlong rows than this, the split itself is wrong


class Dialect(NamedTuple):
    separator: str
    quote: str | None = None
    escape: str | None = None
    width: int = 0

    def split(self, text: str) -> list[list[str]]:
        lines, mark = io.StringIO(text, newline=""), self.separator
        return list(csv.reader(lines, delimiter=mark, quotechar=self.quote, escapechar=self.escape))


def find_dialect(data: bytes, options: ReadOptions) -> tuple[bytes, Dialect]:
    """The text without padding, and how to split it."""
    dialect = _sniff(_first_lines(data, options.header), options.separator)
    data = _without_padding(data, dialect.separator.encode())
    head, plain = _first_lines(data, options.header), Dialect(dialect.separator)
    if dialect.separator in OFTEN_UNQUOTED:
        width = _width(head, plain)
        proper = [_is_cell(found, dialect, width) for found in islice(_quotes(data, dialect), 1000)]
        dialect = plain if 0 < len(proper) >= 2 * sum(proper) else dialect
    return data, dialect._replace(width=_width(head, dialect))


def _first_lines(data: bytes, header: int | None) -> str:
    """The first lines that are not blank, from the header on if its place is given."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    head, size = [], 0
    for line in filter(str.strip, islice(lines, (header or 1) - 1, None)):
        head.append(line.replace("\0", ""))
        if len(head) > 200 or ((size := size + len(line)) > 100_000 and len(head) > 5):
            break
    if not head:
        sooner = f"--header is {header}, but the file ends sooner."
        raise InputError(sooner if header else "The file is empty.")
    return "".join(list(dropwhile(lambda line: line.startswith("#"), head)) or head)


def _sniff(head: str, separator: str | None) -> Dialect:
    sample = _outline(head.replace(separator, "\t") if separator else head)
    found = clevercsv.Detector().detect(sample, delimiters="\t" if separator else "\t;,| ")
    if found is None and separator:
        return Dialect(separator, '"')
    if found is None:
        raise InputError("The file splits into cells in more than one way. Name its --separator.")
    escape = "\\" if found.escapechar == "\\" else None
    # What the first lines do without, later ones may need.
    return Dialect(separator or found.delimiter or ",", found.quotechar or '"', escape)


def _outline(head: str) -> str:
    """The lines without the prose, units and padding that clevercsv would take for structure."""
    head = re.sub(r'(?<![^\s,;|])"(?>[^"]|"")*+"(?![^\s,;|])', '"q"', head)
    head = re.sub(r"""[^\w\s,;|.'"\\-]|(?<=\w)'(?=\w)|\\(?!")""", "", head)
    lines = [line[:500] for line in head.split("\n")[:40] if line]
    spaced = sum(len(line.split()) > 1 for line in lines) > 0.9 * len(lines)

    def outline(line: str) -> str:
        lined_up = "\t" not in line or re.search(r"\d  +-?\d", line)
        if spaced and lined_up and not re.search("[,;|]", line):
            return " ".join(line.split())
        return re.sub(",? " if re.search("[;\t]", line) else " ", "", line)

    return "\n".join(map(outline, lines))


def _without_padding(data: bytes, separator: bytes) -> bytes:
    """Drop the spaces that line columns up, or that hide an opening quote from the parser."""
    mark = re.escape(separator)
    if separator == b" ":
        data, padding = data.replace(b"\t", b" "), rb"^ +| +(?=[ \r\n]|\Z)"
    elif re.search(mark + rb' +"[^"]', data[:100_000]):
        padding = rb'(?<=%b) +(?=")' % mark
    else:
        return data
    return re.sub(rb'(?m)("[^"]*")|' + padding, rb"\1", data)


def closed_up(row: list[str]) -> list[str]:
    """The row if its runs of tabs only line columns up."""
    return row[:1] + [cell for cell in row[1:] if cell.strip()]


def _width(head: str, dialect: Dialect) -> int:
    """The usual number of cells in a row; a lone cell is a title unless there is nothing else."""
    rows = dialect.split(head)
    several = [row for row in rows if len(row) > 1]
    if len(several) <= len(rows) / 10:
        return 1
    has_values = [any(is_value(cell.strip()) for cell in row) for row in several[:2]]
    tight = list(map(closed_up, several))
    if dialect.separator == "\t" and _usual(tight)[0] + (not has_values[0]) > _usual(several)[0]:
        several = tight
    # Some writers leave off a row's empty last cells, but never the header's.
    return max(_usual(several)[1], len(several[0]) if any(has_values[1:]) and several[0][-1] else 0)


def _usual(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    return max((many, width) for width, many in Counter(map(len, rows)).items())


def continued_lines(data: bytes, dialect: Dialect) -> Iterator[int]:
    """The lines that start inside a quoted cell. A cell that is really rows is an error."""
    line, seen, trusted = 1, 0, False
    for found in _quotes(data, dialect, only_long=True):
        start, end = found.span(1)
        line += data.count(b"\n", seen, start)
        first, line, seen = line, line + data.count(b"\n", start, end), end
        if line > first and not (found[2] if trusted else _is_cell(found, dialect, dialect.width)):
            fault = f"A quote opened on line {first} swallows the rows after it."
            raise InputError(f"{fault} Close or remove it.")
        # After one true cell, a narrow table's prose is likelier than rows that look like a cell.
        trusted = dialect.width <= 3
        yield from range(first + 1, line + 1)


def _quotes(data: bytes, dialect: Dialect, only_long: bool = False) -> Iterator[re.Match[bytes]]:
    """Each quote within a cell, and each cell that starts with one. A long cell spans lines.

    The groups are its text, and its closing quote if that ends the cell.
    """
    quote, edge = dialect.quote, re.escape(dialect.separator) + r"\r\n"
    slash, pair = (
        (r"\\", rf"{quote}{quote}|\\[\s\S]") if dialect.escape else ("", f"{quote}{quote}")
    )
    run, short_run = f"[^{quote}{slash}]*+", rf"[^{quote}{slash}\n]*+"
    within, closing = f"(?<=[^{edge}]{quote})", f"({quote}(?= *(?![^{edge}])))?{quote}?"
    # Before Python 3.11.5, a possessive repeat loses its place unless its group is atomic.
    cell = f"{quote}(?:{within}|{run}(?>(?:{pair}){run})*+{closing})"
    short = f"{quote}(?:{within}|{short_run}(?>(?:{pair}){short_run})*+{quote})"
    pattern = rf"(?>[^{quote}]*+{short})*+[^{quote}]*+({cell}|\Z)" if only_long else f"({cell})"
    return re.finditer(pattern.encode(), data)


def _is_cell(found: re.Match[bytes], dialect: Dialect, width: int) -> bool:
    """Whether the quote closes at a cell's end, and what it encloses is not whole rows."""
    (text, closed), mark = found.groups(), dialect.separator.encode()
    if not closed or b"\n" not in text or text.count(mark) < max(1, width - 1):
        return bool(closed)
    first, *middle, last = text.splitlines()
    rows = [first + last, *filter(None, middle)]
    # Prose has a comma or two on most lines.
    telling = len(rows) > 2 and (width > 3 or not re.search(rb"[,;]\s", text))
    whole = sum(row.count(mark) == width - 1 for row in rows) > 0.8 * len(rows)
    return not (whole and (telling or dialect.separator in OFTEN_UNQUOTED))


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
    whole = (sizes == width) & (np.asarray(cells[0].is_valid()) | np.asarray(cells[-1].is_valid()))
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
