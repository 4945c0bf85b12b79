"""Quotes that enclose a cell, told from those that are plain characters or never close."""

import re
from collections.abc import Iterator
from itertools import islice

from fitdoctor.errors import InputError
from fitdoctor.tables.dialect import Dialect

OFTEN_UNQUOTED = "\t|"  # writers of these files count on no cell holding the separator


def quotes_are_plain(data: bytes, dialect: Dialect, width: int) -> bool:
    if dialect.delimiter not in OFTEN_UNQUOTED:
        return False
    proper = [_is_cell(found, dialect, width) for found in islice(_quotes(data, dialect), 1000)]
    return 0 < len(proper) >= 2 * sum(proper)


def continued_lines(data: bytes, dialect: Dialect, width: int) -> Iterator[int]:
    """The lines that start inside a quoted cell. A cell that is really rows is an error."""
    line, seen = 1, 0
    for found in _quotes(data, dialect):
        if breaks := found[0].count(b"\n"):
            line, seen = line + data.count(b"\n", seen, found.start()), found.start()
            if not _is_cell(found, dialect, width):
                fault = f"A quote opened on line {line} swallows the rows after it."
                raise InputError(f"{fault} Close or remove it.")
            yield from range(line + 1, line + breaks + 1)


def _quotes(data: bytes, dialect: Dialect) -> Iterator[re.Match[bytes]]:
    """Each quote within a cell, and each that starts one, with all up to the closing quote."""
    quote, edge = dialect.quotechar, re.escape(dialect.delimiter) + r"\r\n"
    inside = rf"[^{quote}\\]++|\\." if dialect.escapechar else f"[^{quote}]++"
    cell = (
        rf"(?<![^{edge}]{quote})(?:{inside}|{quote}{quote})*+({quote}(?= *(?![^{edge}])))?{quote}?"
    )
    return re.finditer(f"(?s){quote}(?:{cell})?".encode(), data)


def _is_cell(found: re.Match[bytes], dialect: Dialect, width: int) -> bool:
    """Whether the quote closes at a cell's end, and what it encloses is not whole rows."""
    mark = dialect.delimiter.encode()
    if not found[1] or b"\n" not in found[0] or mark not in found[0]:
        return bool(found[1])
    first, *middle, last = found[0].splitlines()
    rows = [first + last, *filter(None, middle)]
    # Prose has a comma or two on most lines.
    telling = len(rows) > 2 and (width > 3 or not re.search(rb"[,;]\s", found[0]))
    whole = sum(row.count(mark) == width - 1 for row in rows) > 0.8 * len(rows)
    return not (whole and (telling or dialect.delimiter in OFTEN_UNQUOTED))
