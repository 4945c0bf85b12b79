"""How a text file sets its cells apart, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from itertools import dropwhile, islice
from typing import NamedTuple

import clevercsv

from fitdoctor.errors import InputError
from fitdoctor.tables.header import is_value


class Dialect(NamedTuple):
    delimiter: str
    quotechar: str | None = None
    escapechar: str | None = None

    def split(self, text: str) -> list[list[str]]:
        return list(csv.reader(io.StringIO(text, newline=""), **self._asdict()))


def first_lines(data: bytes, header: int | None) -> str:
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


def sniff(head: str, separator: str | None) -> Dialect:
    sample = _outline(head.replace(separator, "\t") if separator else head)
    found = clevercsv.Detector().detect(sample, delimiters="\t" if separator else "\t;,| ")
    if found is None and separator is None:
        raise InputError("The file splits into cells in more than one way. Name its --separator.")
    delimiter, quote, escape = (
        (found.delimiter, found.quotechar, found.escapechar) if found else ("",) * 3
    )
    # What the first lines do without, later ones may need.
    return Dialect(separator or delimiter or ",", quote or '"', escape if escape == "\\" else None)


def _outline(head: str) -> str:
    """The lines without the prose, units and padding that clevercsv would take for structure."""
    head = re.sub(r'(?<![^\s,;|])"(?:[^"\\]|""|\\.)*+"', _quoted_outline, head)
    head = re.sub(r"""[^\w\s,;|.'"\\-]|(?<=\w)'(?=\w)|\\(?!")""", "", head)
    lines = [line[:500] for line in head.split("\n")[:60] if line]
    spaced = sum(len(line.split()) > 1 for line in lines) > 0.9 * len(lines)

    def outline(line: str) -> str:
        if spaced and not re.search("[,;|]" if re.search(r"\d  +-?\d", line) else "[,;|\t]", line):
            return " ".join(line.split())
        return re.sub(",? " if re.search("[;\t]", line) else " ", "", line)

    return "\n".join(map(outline, lines))


def _quoted_outline(cell: re.Match[str]) -> str:
    return '"q\\",q"' if '\\"' in cell[0] else '"q"'


def without_padding(data: bytes, dialect: Dialect) -> bytes:
    """Drop the spaces that line columns up, or that hide an opening quote from the parser."""
    mark = re.escape(dialect.delimiter.encode())
    if dialect.delimiter == " ":
        data, padding = data.replace(b"\t", b" "), rb"^ +| +(?=[ \r\n]|\Z)"
    elif re.search(mark + rb' +"[^"]', data[:100_000]):
        padding = rb'(?<=%b) +(?=")' % mark
    else:
        return data
    return re.sub(rb'(?m)("[^"]*")|' + padding, rb"\1", data)


def closed_up(row: list[str]) -> list[str]:
    """The row if its runs of tabs only line columns up."""
    return row[:1] + [cell for cell in row[1:] if cell.strip()]


def table_width(head: str, dialect: Dialect) -> int:
    """The usual number of cells in a row; a lone cell is a title unless there is nothing else."""
    rows = dialect.split(head)
    several = [row for row in rows if len(row) > 1]
    if len(several) <= len(rows) / 10:
        return 1
    has_values = [any(is_value(cell.strip()) for cell in row) for row in several[:2]]
    tight = list(map(closed_up, several))
    if dialect.delimiter == "\t" and _usual(tight)[0] + (not has_values[0]) > _usual(several)[0]:
        several = tight
    # Some writers leave off a row's empty last cells, but never the header's.
    return max(_usual(several)[1], len(several[0]) if any(has_values[1:]) and several[0][-1] else 0)


def _usual(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest width, and that width."""
    return max((many, width) for width, many in Counter(map(len, rows)).items())
