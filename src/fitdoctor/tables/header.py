"""Where the column names are, if the file has any."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from fitdoctor.errors import InputError
from fitdoctor.tables.dates import looks_like_date
from fitdoctor.tables.gaps import is_gap
from fitdoctor.tables.grid import Grid
from fitdoctor.tables.names import unique_names
from fitdoctor.tables.notes import Note
from fitdoctor.tables.numbers import looks_like_number

Row = list[str]


def is_value(text: str) -> bool:
    return looks_like_number(text) or looks_like_date(text)


def value_columns(rows: list[Row]) -> list[int]:
    """The places of the columns that hold mostly numbers or dates."""
    places = []
    for place, cells in enumerate(zip(*rows[-9:], strict=True)):
        filled = [cell for cell in cells if not is_gap(cell)]
        if filled and 2 * sum(map(is_value, filled)) >= len(filled):
            places.append(place)
    return places


def take_header(grid: Grid, line: int | None, notes: list[Note]) -> tuple[Grid, Row]:
    """The rows below the header under their names, and the header as it was written."""
    first = int(np.searchsorted(grid.lines, line or 0))
    head = grid.texts(first, first + max(20, min(200, 50_000 // grid.cells.num_columns)))
    filled = [place for place, row in enumerate(head) if any(row)]
    if line and (not filled or filled[0] or grid.lines[first] != line):
        raise InputError(f"--header is {line}, but no row of names starts on that line.")
    if not filled:
        raise InputError("The file has no table at its start. Name its first line with --header.")
    rows = [head[place] for place in filled]
    values = value_columns(rows[1:])
    top = 0 if line else _first_table_row(rows, values)
    named = bool(line) if line is not None else _is_header(rows[top], rows[top + 1 :], values)
    start = first + filled[top]
    if top:
        above = grid.where(first + np.array(filled[:top]))
        notes.append(Note("title", (), f"Skipped the title ({above}); --header overrides."))
    written = rows[top] if named else [""] * len(rows[top])
    below = rows[top + 1 :]
    if named and _has_row_labels(written, below, grid.separator):
        written = ["", *written[:-1]]
    if line is None:
        _tell_doubts(grid, start, written, values, notes)
    body = grid.after(start + named)
    if named and len(below) > 2 and _is_units(below[0], values):
        start = first + filled[top + 1]
        message = f"Skipped a second row of names or units ({grid.where(np.array([start]))})."
        could_be_header = all(below[0]) and len(set(below[0])) == len(written)
        notes.append(Note("units_row", (), message, could_be_header and below[0] != written))
        body = grid.after(start + 1)
    used = [
        place
        for place, column in enumerate(body.cells.columns)
        if written[place] or column.null_count < len(column)
    ]
    written = [written[place] for place in used]
    cells = body.cells.select(used).rename_columns(unique_names(written, notes))
    return replace(body, cells=cells), written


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
    for place in range(top + 1, min(top + 15, len(rows) - 1)):
        above = range(top, place)
        if (
            _names_all(rows[place], values)
            and not any(map(is_value, rows[place]))
            and rows[place] != rows[top]
            and all(widths[other] < widths[place] for other in above)
        ):
            return place
    return top


def _names_all(row: Row, values: list[int]) -> bool:
    """Whether the row has words, and no value, where the columns hold values."""
    cells = [row[place] for place in values if not is_gap(row[place])]
    return 2 * len(cells) > len(values) and not any(map(is_value, cells))


def _is_units(row: Row, values: list[int]) -> bool:
    words = [place for place, cell in enumerate(row) if not is_gap(cell)]
    among_values = set(words) & set(values)
    return not any(map(is_value, row)) and (
        len(among_values) > 1 or 0 < len(among_values) == len(words)
    )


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
    if not names or not all(name.isdecimal() and len(name) < 10 for name in names):
        return False
    numbers = [int(name) for name in names]
    steps = {later - earlier for earlier, later in pairwise(numbers)}
    if len(steps) != 1 or min(steps) <= 0:
        return False
    return len(numbers) > 3 or (numbers[0] == 0 and steps == {1}) or 1900 <= numbers[0] <= 2100


def _has_row_labels(names: Row, below: list[Row], separator: str | None) -> bool:
    """R's write.table names every column but the first, which holds the row labels."""
    return (
        separator in ("\t", " ")
        and all(names[:-1])
        and not names[-1]
        and all(row[-1] for row in below)
        and len({row[0] for row in below}) == len(below) > 1
    )


def _tell_doubts(grid: Grid, start: int, row: Row, values: list[int], notes: list[Note]) -> None:
    where = grid.where(np.array([start]))
    if not any(row):
        message = (
            f"No header found: {where} looks like data, so the columns are named column_1, "
            "column_2 and so on. Say so with --header 0, or give the header's line."
        )
        notes.append(Note("no_header", (), message, serious=True))
    elif values and all(is_value(row[place]) or not row[place] for place in values):
        message = f"Took the numbers in {where} for column names; --header 0 reads them as data."
        notes.append(Note("numeric_header", (), message, serious=True))
    elif grid.separator == "," and not row[-1] and len(row) - 1 in values:
        raise InputError(
            f"The rows have more cells than {where} has names. If numbers with commas were split "
            "in two, save the file with quotes or semicolons; if not, confirm with "
            f"--header {grid.lines[start]}."
        )
