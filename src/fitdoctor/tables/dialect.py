"""How a text file sets its cells apart: its separator, its quotes and its width."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import NamedTuple

import clevercsv

from fitdoctor.errors import InputError
from fitdoctor.tables.header import is_value
from fitdoctor.tables.options import ReadOptions

OFTEN_UNQUOTED = "\t|"  # writers of such files count on no cell holding the separator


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
    head = re.sub(r'(?<![^\s,;|])"(?:[^"]|"")*+"(?![^\s,;|])', '"q"', head)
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
    cell = f"{quote}(?:{within}|{run}(?:(?:{pair}){run})*+{closing})"
    short = f"{quote}(?:{within}|{short_run}(?:(?:{pair}){short_run})*+{quote})"
    pattern = rf"(?:[^{quote}]*+{short})*+[^{quote}]*+({cell}|\Z)" if only_long else f"({cell})"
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
