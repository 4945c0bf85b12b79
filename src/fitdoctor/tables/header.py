"""Column names: finding them in the file, making them usable, and matching a typed one."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, pairwise

import numpy as np

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables.dates import looks_like_date
from fitdoctor.tables.gaps import is_gap
from fitdoctor.tables.grid import Grid
from fitdoctor.tables.notes import Note, quote, some
from fitdoctor.tables.numbers import looks_like_number

Row = list[str]


def is_value(text: str) -> bool:
    return looks_like_number(text) or looks_like_date(text)


def are_values(cells: Iterable[str]) -> bool:
    """Whether at least half of the cells that are no gaps hold numbers or dates."""
    found = [is_value(cell) for cell in cells if not is_gap(cell)]
    return 0 < len(found) <= 2 * sum(found)


def take_header(grid: Grid, line: int | None, notes: list[Note]) -> tuple[Grid, Row]:
    """The rows below the header under their names, and the header as it was written."""
    first = int(np.searchsorted(grid.lines, line or 0))
    head = grid.texts(first, first + max(20, min(200, 50_000 // grid.cells.num_columns)))
    places = [place for place, row in enumerate(head, first) if any(row)]
    if line and (not places or grid.lines[places[0]] != line):
        raise InputError(f"--header is {line}, but no row of names starts on that line.")
    if not places:
        raise InputError("The file has no table at its start. Name its first line with --header.")
    rows = list(filter(any, head))
    values = [at for at, cells in enumerate(zip(*rows[1:][-9:], strict=True)) if are_values(cells)]
    shorts = [grid.one_short.get(number, "") for number in grid.lines[places]]
    top = 0 if line else _first_table_row(rows, values)
    if top and re.fullmatch(r'"[^"]*"', shorts[top - 1]):  # R's one name is no title
        top -= not _is_header(rows[top], rows[top + 1 :], values)
    if top:
        message = f"Skipped the title ({grid.where(places[:top])}); --header overrides."
        notes.append(Note("title", (), message))
    (written, *below), start, where = rows[top:], places[top] + 1, grid.where([places[top]])
    short_of_names = shorts[top] and not any(map(is_value, written))
    if line == 0 or not (line or short_of_names or _is_header(written, below, values)):
        written, below, start = [""] * len(written), [], start - 1
    elif shorts[top] and any(row[-1] for row in below):
        written = _with_one_more(grid, grid.lines[start - 1], written, below, bool(line), notes)
    if line is None and not any(written):
        message = (
            f"No header found: {where} looks like data, so the columns are named column_1, "
            "column_2 and so on. Say so with --header 0, or give the header's line."
        )
        notes.append(Note("no_header", (), message, serious=True))
    elif line is None and values and all(is_value(written[at] or "0") for at in values):
        message = f"Took the numbers in {where} for column names; --header 0 reads them as data."
        notes.append(Note("numeric_header", (), message, serious=True))
    if len(below) > 2 and _is_units(below[0], values):
        start = places[top + 1] + 1
        message = f"Skipped a second row of names or units ({grid.where([start - 1])})."
        could_be_header = all(below[0]) and len(set(below[0])) == len(written)
        notes.append(Note("units_row", (), message, could_be_header and below[0] != written))
    cells = grid.cells.slice(start)
    used = [at for at, name in enumerate(written) if name or cells[at].null_count < len(cells)]
    written = [written[at] for at in used]
    cells = cells.select(used).rename_columns(unique_names(written, notes))
    return Grid(cells, grid.lines[start:], grid.separator), written


def _first_table_row(rows: list[Row], values: list[int]) -> int:
    widths = [sum(map(bool, row)) for row in rows]
    usual = float(np.median(widths[len(widths) // 2 :]))

    def is_title(place: int) -> bool:
        row, width = rows[place], widths[place]
        unnamed_index = len(row) == 2 and not row[0]
        remark = row[0].startswith(("# ", "//")) and width < usual
        return remark or (width == 1 < usual and not unnamed_index) or width < usual / 2

    top = next((place for place in range(len(rows)) if not is_title(place)), 0)
    # Names outrank the "Exported, 2024-01-31" or the sparse group names above them.
    for place, row in enumerate(rows[top + 1 : min(top + 15, len(rows) - 1)], top + 1):
        names_most = 2 * sum(not is_gap(row[at]) for at in values) > len(values)
        if names_most and widths[place] > max(widths[top:place]) and not any(map(is_value, row)):
            return place
    return top


def _is_units(row: Row, values: list[int]) -> bool:
    over_values = [place in values for place, cell in enumerate(row) if not is_gap(cell)]
    return not any(map(is_value, row)) and (sum(over_values) > 1 or over_values == [True])


def _is_header(row: Row, below: list[Row], values: list[int]) -> bool:
    if not below or any(not is_gap(row[place]) and not is_value(row[place]) for place in values):
        return True
    # A word above a column of a few labels is a name, unless it is one of them.
    others = [other for other in below if other != row]
    verdicts = []
    for place in set(range(len(row))) - set(values):
        labels = [other[place] for other in others if other[place]]
        if row[place] and len(set(labels)) <= len(labels) / 5:
            verdicts.append(row[place] not in labels)
    if not values:
        return len(verdicts) < len(row) or any(verdicts)
    names = [row[place] for place in values if row[place]]
    return _counts_up(names) or (bool(verdicts) and all(verdicts))


def _counts_up(names: Row) -> bool:
    """Whether numbers are likely names: 0, 1, 2, or years, or evenly spaced wavelengths."""
    numbers = [int(name) for name in names if name.isdecimal() and len(name) < 10]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(numbers) < len(names) or len(steps) != 1 or min(steps) <= 0:
        return False
    return len(numbers) > 3 or (numbers[0] == 0 and steps == {1}) or 1900 <= numbers[0] <= 2100


def _with_one_more(
    grid: Grid, line: int, names: Row, below: list[Row], sure: bool, notes: list[Note]
) -> Row:
    """A header one name short. R writes it so, over a first column of row names."""
    labels = {row[0] for row in below if not re.fullmatch(r"(-?\d*[.,]\d+)?", row[0])}
    side = "first" if len(labels) == len(below) else "last"
    fault = f"The rows have one more cell than line {line} has names"
    bare = '"' not in grid.one_short[line]  # a writer that quotes would have quoted 12,5
    split = [re.search(r"^[^.]*\d,\d[^.]*$|\d,\d{3}\b", ",".join(row)) for row in below]
    is_split = all(split) if side == "first" else any(is_value(row[-1]) for row in below)
    if bare and not sure and is_split and grid.separator == ",":
        raise InputError(
            f"{fault}. If numbers with commas were split in two, save the file with quotes or "
            f"semicolons; if the {side} column has no name, confirm with --header {line}."
        )
    doubtful = not sure and (side == "last" or (bare and any(map(is_value, labels))))
    notes.append(Note("short_header", (), f"{fault}; the {side} column gets none.", doubtful))
    return ["", *names[:-1]] if side == "first" else names


def find_column(columns: Iterable[str], name: str) -> str:
    """The column called `name`: exactly, or else ignoring letter case and spaces around it."""
    names = list(columns)
    if name in names:
        return name
    wanted = _tidy(name).casefold()
    matches = [column for column in names if _tidy(column).casefold() == wanted]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{quote(name)} could be any of {some(matches)}. Type it exactly.")
    is_list = "," in name and any(part.strip() in names for part in name.split(","))
    hint = "Name one column at a time, and repeat the flag." if is_list else suggest(name, names)
    raise InputError(f"There is no column {quote(name)}. {hint}")


def _tidy(name: str) -> str:
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def unique_names(written: Sequence[str], notes: list[Note]) -> list[str]:
    """Names with blanks filled by position (column_3) and repeats numbered (price_2)."""
    names = [_tidy(name) or f"column_{place}" for place, name in enumerate(written, 1)]
    taken, renamed = set(names), []
    copies: dict[str, Iterator[str]] = {}
    for place, name in enumerate(names):
        if name in copies:
            names[place] = next(copy for copy in copies[name] if copy not in taken)
            renamed.append(names[place])
        copies.setdefault(name, (f"{name}_{number}" for number in count(2)))
    if renamed:
        message = f"Some columns share a name; the later ones are now {some(renamed)}."
        notes.append(Note("duplicate_names", tuple(renamed), message, serious=True))
    return names
