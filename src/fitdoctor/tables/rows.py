"""Rows that are not observations: empty ones, captions, repeated headers and totals."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from fitdoctor.errors import InputError
from fitdoctor.phrases import count
from fitdoctor.tables.columns import Parsed
from fitdoctor.tables.gaps import SPACES, is_gap
from fitdoctor.tables.grid import Grid, Mask, Values, among, matches, sample
from fitdoctor.tables.header import are_values, is_value
from fitdoctor.tables.notes import Note

_SUMMARY = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|sum|summe|suma|gesamt|average|mean)( \(.*\))? ?:?",
    re.IGNORECASE,
)
_SUBTOTALS = ["Subtotal", "subtotal", "SUBTOTAL", "Sub-total"]
_TOTALS = ["Total", "total", "TOTAL", *_SUBTOTALS]


def drop_furniture(grid: Grid, header: list[str], notes: list[Note]) -> Grid:
    filled = np.zeros(len(grid), np.int32)
    for column in grid.cells.columns:
        filled += np.asarray(column.is_valid()) if column.null_count else 1
    first = grid.cells[0]
    among_values = are_values(map(str.strip, sample(first)))
    empty = filled == 0
    headers = _repeated_headers(grid, header)
    captions = _captions(grid, (filled == 1) & np.asarray(first.is_valid()), headers, among_values)
    totals = among(first, _TOTALS if among_values else _SUBTOTALS)
    totals |= _closing_summaries(grid, empty | captions)
    kinds = {"repeated header": headers, "caption": captions & ~totals, "totals row": totals}
    for kind, rows in {**kinds, "empty row": empty}.items():
        _skip(grid, rows, kind, notes)
    return grid.without(empty | headers | captions | totals)


def shifted(grid: Grid, columns: list[Values | Parsed], notes: list[Note]) -> Mask:
    """Rows that lost a separator, so that two numbers share a cell."""
    found = np.zeros(len(grid), bool)
    for column in columns:
        if isinstance(column, Parsed) and column.readings.kind == "number" and column.strays.any():
            joined = matches(column.texts, r"^-?\d+([.,]\d+)? +-?\d+([.,]\d+)?$")
            found |= (joined & column.strays)[column.codes]
    if found.any():
        cause = "two numbers share a cell, so that the cells after it may be shifted"
        message = f"Left out {count(found.sum(), 'row')} where {cause} ({grid.where(found)})."
        notes.append(Note("broken_rows", (), message, serious=True))
    return found


def without_values(grid: Grid, columns: list[Values], notes: list[Note]) -> Mask:
    """Rows that were not empty as text, but hold only spaces or words for a gap."""
    found = np.ones(len(grid), bool)
    for values in columns:
        found &= found.any() and pd.isna(values)
    if found.all():
        raise InputError("Every cell of the table is empty or a gap.")
    return _skip(grid, found, "empty row", notes)


def closing_sums(grid: Grid, columns: list[Values], notes: list[Note]) -> Mask:
    """The last row if it adds up the others, whatever it is labelled."""
    numeric = [np.asarray(values) for values in columns if values.dtype.kind in "if"]
    large = [x for x in numeric if len(x) > 4 and x[-1] / 2 > np.fmax.reduce(np.abs(x[:-1])) > 0]
    sums = sum(np.isclose(np.nansum(x[:-1]), x[-1], rtol=1e-4, atol=0) for x in large)
    found = np.zeros(len(grid), bool)
    found[-1] = sums > 1 or (sums and any(pd.isna(values[-1]) for values in columns))
    return _skip(grid, found, "totals row", notes)


def _skip(grid: Grid, rows: Mask, kind: str, notes: list[Note]) -> Mask:
    if rows.any():
        message = f"Skipped {count(rows.sum(), kind)} ({grid.where(rows)})."
        notes.append(Note("skipped_rows", (), message))
    return rows


def _repeated_headers(grid: Grid, header: list[str]) -> Mask:
    words = [(place, name) for place, name in enumerate(header) if name and not is_value(name)]
    if not words:
        return np.zeros(len(grid), bool)
    # The last name: joined files leave a byte-order mark before the first.
    found = np.asarray(pc.match_substring(grid.cells[words[-1][0]], words[-1][1]).fill_null(False))
    for place, name in words:
        if found.any():
            cells = pc.utf8_trim(grid.cells[place].filter(found), SPACES)
            found[found] = among(pc.utf8_lower(cells), [name.lower()])
    return found


def _captions(grid: Grid, lone: Mask, headers: Mask, among_values: bool) -> Mask:
    """Rows with words in the first cell and nothing else: section titles and footnotes."""
    found = np.zeros(len(grid), bool)
    if not lone.any() or grid.cells.num_columns == 1:
        return found
    first, rows = grid.cells[0], np.flatnonzero(lone)
    texts = first.take(rows)
    is_label = np.asarray(pc.is_in(texts, first.filter(~lone).combine_chunks()))
    last_full = np.flatnonzero(~lone & np.asarray(first.is_valid())).max(initial=-1)
    for row, text in zip(rows[~is_label], texts.filter(~is_label).to_pylist(), strict=True):
        if is_value(text.strip()) or is_gap(text.strip()):
            continue
        footnote = row > last_full and bool(re.search(r":|\S \S+ \S", text))
        found[row] = among_values or footnote or text[0] in "#*" or headers[row : row + 3].any()
    return found


def _closing_summaries(grid: Grid, skipped: Mask) -> Mask:
    """The last rows, for as long as they start with a "Total" that is no label of their column."""
    found = np.zeros(len(grid), bool)
    for row in np.flatnonzero(~skipped)[:-5:-1].tolist():
        cells = grid.texts(row, row + 1)[0]
        place, word = next(((place, cell) for place, cell in enumerate(cells) if cell), (0, ""))
        if word and (not _SUMMARY.fullmatch(word) or among(grid.cells[place][:row], [word]).any()):
            break
        found[row] = bool(word)
    return found
