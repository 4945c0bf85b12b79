"""How a text file sets its cells apart, judged from its first lines."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import dropwhile

import clevercsv

from fitdoctor.errors import InputError
from fitdoctor.tables.header import is_value

SEPARATORS = ",;\t|"


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def split(self, text: str) -> list[list[str]]:
        lines = io.StringIO(text, newline="")
        options = {"delimiter": self.separator, "quotechar": self.quote, "escapechar": self.escape}
        return list(csv.reader(lines, **options))  # type: ignore[arg-type]


def first_lines(data: bytes, header: int | None) -> list[str]:
    """The first lines, from the header on if its place is given."""
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8")
    head: list[str] = []
    size = 0
    for number, line in enumerate(lines, 1):
        if number >= (header or 0) and line.strip():
            head.append(line.replace("\0", ""))
            size += len(line)
        if len(head) >= 200 or (size > 100_000 and len(head) >= 5):
            break
    if not head:
        raise InputError(
            f"--header is {header}, but the file ends sooner." if header else "The file is empty."
        )
    uncommented = list(dropwhile(lambda line: line.startswith("#"), head))
    return uncommented or head


def sniff(head: list[str], separator: str | None) -> Dialect:
    # clevercsv is slow, and the start of each line shows the dialect as well as all of it.
    text = "".join(line if len(line) < 500 else line[:500] + "\n" for line in head[:60])
    presence = {mark: sum(mark in line for line in head) for mark in SEPARATORS + " "}
    most = max(presence[mark] for mark in SEPARATORS)
    if separator:
        marks = [separator]
    elif most > len(head) / 10:
        marks = [mark for mark in SEPARATORS if presence[mark] >= 0.8 * most]
        # Decimal commas look as regular as a separator, but the true one is on no fewer lines.
        rivals = [mark for mark in marks if mark != "," and presence[mark] >= presence[","]]
        if rivals and any(mark in re.sub(r'"[^"]*"', "", text) for mark in rivals):
            marks = rivals
    else:
        marks = [" " if sum(len(line.split()) > 1 for line in head) > 0.9 * len(head) else ","]
    found = clevercsv.Detector().detect(text, delimiters=marks) if text else None
    if found is None or found.delimiter not in marks:
        return Dialect(marks[0])
    single = found.quotechar == "'" and text.count("'") >= len(head)
    escaped = found.escapechar == "\\" and '\\"' in text
    return Dialect(found.delimiter, "'" if single else '"', "\\" if escaped else None)


def without_padding(data: bytes, dialect: Dialect) -> bytes:
    """Drop the spaces that line columns up, or that hide an opening quote from the parser."""
    mark = dialect.separator.encode()
    if mark == b" ":
        padding = rb"^[ \t]+|[ \t]+(?=[ \r\n]|\Z)"
    elif re.search(re.escape(mark) + rb' +"[^"]', data[:100_000]):
        padding = rb"(?<=" + re.escape(mark) + rb') +(?=")'
    else:
        return data
    return re.sub(rb'(?m)("[^"]*")|' + padding, rb"\1", data)


def table_width(rows: list[list[str]]) -> int:
    """The usual number of cells in a row; a lone cell is a title unless there is nothing else."""
    several = [row for row in rows if len(row) > 1]
    if len(several) <= len(rows) / 10:
        return 1
    widths = Counter(map(len, several))
    usual = max(widths, key=lambda width: (widths[width], width))
    # Some writers leave off a row's empty last cells, but never the header's.
    starts_with_header = len(several) > 1 and any(is_value(cell.strip()) for cell in several[1])
    return max(usual, len(several[0])) if starts_with_header and several[0][-1] else usual
