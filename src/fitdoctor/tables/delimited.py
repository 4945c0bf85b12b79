"""CSV and its relatives, split into a grid of text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass

import chardet
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from fitdoctor.errors import InputError
from fitdoctor.tables import limits
from fitdoctor.tables.grid import Grid, Positions, places, text_table, to_numpy
from fitdoctor.tables.notes import Note, count
from fitdoctor.tables.options import ReadOptions

# A table has too few words to tell one Latin code page from another: given them all, chardet
# takes a small cp1252 file for Central European or Mac Icelandic.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
SEPARATORS = ",;\t|"
MOST_BROKEN = 0.1  # with more overlong rows than this, the split itself is wrong


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def split(self, text: str) -> list[list[str]]:
        lines = io.StringIO(text, newline="")
        options = {"delimiter": self.separator, "quotechar": self.quote, "escapechar": self.escape}
        return list(csv.reader(lines, **options))  # type: ignore[arg-type]


def read_delimited(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    data = _as_utf8(data, options.encoding, notes)
    if not re.search(rb"\S", data):
        raise InputError("The file is empty.")
    if re.match(rb"\s*(<[!?a-zA-Z][^,;\t]*>|\[\s*\{|\{\s*\")", data[:200]):
        raise InputError("The file holds HTML, XML or JSON. Save the table as CSV or Parquet.")
    dialect = _sniff(_head(data, options.header), options.separator)
    data = _without_padding(data, dialect)
    try:
        rows = dialect.split("".join(_head(data, options.header)))
        widths = Counter(len(row) for row in rows if any(row))
        width = _table_width(widths)
        limits.check_shape(data.count(b"\n") if len(data) * width > limits.MAX_CELLS else 0, width)
        return _split(data, dialect, width, notes)
    except (pa.ArrowInvalid, csv.Error) as error:
        raise InputError(
            f"The file cannot be split into cells; look for a quote that never closes ({error})."
        ) from None


def _as_utf8(data: bytes, encoding: str | None, notes: list[Note]) -> bytes:
    found = encoding or chardet.detect(
        data, max_bytes=len(data) or 1, include_encodings=ENCODINGS, compat_names=False
    ).get("encoding")
    if found is None:
        raise InputError(
            "The file is not CSV, Parquet or a workbook. If it is text, name its --encoding."
        )
    if found == "ascii" and not encoding:
        return data
    if not encoding and not found.startswith("utf"):
        notes.append(Note("encoding", (), f"Text read as {found}; --encoding overrides."))
    try:
        return data.decode(found).lstrip("\ufeff").encode()
    except (UnicodeError, LookupError) as error:
        raise InputError(f"The file is not {found} text; name its --encoding ({error}).") from None


def _head(data: bytes, header: int | None) -> list[str]:
    """The first lines, from the header on if its place is given."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    head: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        if number >= (header or 0) and line.strip() and not (line[0] == "#" and number < 100):
            head.append(line)
            size += len(line)
        if len(head) >= 200 or (size > 100_000 and len(head) >= 5):
            break
    return head


def _sniff(head: list[str], separator: str | None) -> Dialect:
    # clevercsv is slow, and the start of each line shows the dialect as well as all of it.
    text = "".join(line if len(line) < 500 else line[:500] + "\n" for line in head[:60])
    presence = {mark: sum(mark in line for line in head) for mark in SEPARATORS + " "}
    most = max(presence[mark] for mark in SEPARATORS)
    if separator:
        marks = [separator]
    elif most > len(head) / 10:
        marks = [mark for mark in SEPARATORS if presence[mark] >= 0.8 * most]
        # Decimal commas make a comma look as regular as the mark that is on every line.
        if (
            len(marks) > 1
            and "," in marks
            and presence[","] <= max(map(presence.__getitem__, marks[1:]))
        ):
            marks = marks if '"' in text else marks[1:]
    else:
        marks = [" " if sum(len(line.split()) > 1 for line in head) > 0.9 * len(head) else ","]
    found = clevercsv.Detector().detect(text, delimiters=marks) if text else None
    if found is None or found.delimiter not in marks:
        return Dialect(marks[0])
    single = found.quotechar == "'" and text.count("'") >= len(head)
    escaped = found.escapechar == "\\" and '\\"' in text
    return Dialect(found.delimiter, "'" if single else '"', "\\" if escaped else None)


def _without_padding(data: bytes, dialect: Dialect) -> bytes:
    """Drop the spaces that line columns up, or that hide an opening quote from the parser."""
    mark = dialect.separator.encode()
    if mark == b" ":
        padding = rb"(?m)^[ \t]+|[ \t]+(?=[ \r\n]|\Z)"
    elif re.search(re.escape(mark) + rb' +"[^"]', data[:100_000]):
        padding = rb"(?<=" + re.escape(mark) + rb') +(?=")'
    else:
        return data
    return re.sub(rb'(?m)("[^"]*")|' + padding.removeprefix(b"(?m)"), rb"\1", data)


def _table_width(widths: Counter[int]) -> int:
    """The usual number of cells in a row; a lone cell is a title unless there is nothing else."""
    several = [width for width in widths if width > 1]
    if sum(widths[width] for width in several) <= widths[1] / 10:
        return 1
    usual = max(several, key=lambda width: (widths[width], width))
    # Some writers leave off a row's empty last cells. The header, which comes first, is whole.
    return max(usual, several[0])


def _split(data: bytes, dialect: Dialect, width: int, notes: list[Note]) -> Grid:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    names = [str(place) for place in range(width)]
    quoted = dialect.quote.encode() in data
    cells = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        # Arrow numbers the ragged rows only when it reads in one thread.
        pyarrow.csv.ReadOptions(
            column_names=names, use_threads=False, block_size=max(2**22, 2000 * width)
        ),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char=dialect.quote,
            escape_char=dialect.escape or False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=[""],
            strings_can_be_null=True,
            check_utf8=False,
        ),
    )
    rows = {place: dialect.split(text)[0] for place, text in ragged.items()}
    if rows:
        is_ragged = np.zeros(len(cells) + len(rows), bool)
        is_ragged[list(rows)] = True
        order = np.where(is_ragged, len(cells) + is_ragged.cumsum(), (~is_ragged).cumsum()) - 1
        cells = pa.concat_tables([cells, text_table(list(rows.values()), width)]).take(order)
    lines = np.arange(1, len(cells) + 1)
    if quoted and data.count(b"\n", 0, -1) >= len(cells):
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
    if long.any():
        message = (
            f"Left out {count(long.sum(), 'row')} with more than {count(width, 'cell')} "
            f"({grid.where(long)}). Put quotes around cells that hold {grid.separator!r}."
        )
        notes.append(Note("broken_rows", (), message, serious=bool(long[start:].any())))
    if short:
        message = (
            f"{count(len(short), 'row')} had fewer than {width} cells "
            f"({places(grid.lines[short].tolist())}); the last cells were taken to be the gaps."
        )
        notes.append(Note("short_rows", (), message, serious=True))
    return grid.without(long)
