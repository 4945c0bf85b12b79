"""Rows that are not observations: empty ones, captions, repeated headers and totals."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitdoctor.phrases import count
from fitdoctor.tables.gaps import SPACES, is_gap
from fitdoctor.tables.grid import Grid, Mask, sample, to_mask
from fitdoctor.tables.header import is_value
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
        filled += to_mask(column.is_valid()) if column.null_count else 1
    first = grid.cells[0]
    glance = [cell.strip() for cell in sample(first).to_pylist() if cell and not is_gap(cell)]
    among_values = 2 * sum(map(is_value, glance)) > len(glance)
    empty = filled == 0
    headers = _repeated_headers(grid, header)
    captions = _captions(grid, (filled == 1) & to_mask(first.is_valid()), headers, among_values)
    totals = to_mask(pc.is_in(first, pa.array(_TOTALS if among_values else _SUBTOTALS)))
    totals |= _closing_summaries(grid, empty | captions)
    captions &= ~totals
    kinds = {"repeated header": headers, "caption": captions, "totals row": totals}
    skipped = [
        f"{count(rows.sum(), kind)} ({grid.where(rows)})"
        for kind, rows in kinds.items()
        if rows.any()
    ]
    if empty.any():
        skipped.append(count(empty.sum(), "empty row"))
    if skipped:
        notes.append(Note("skipped_rows", (), f"Skipped {', '.join(skipped)}."))
    return grid.without(empty | headers | captions | totals)


def all_gaps(frame: pd.DataFrame) -> Mask:
    """Rows that were not empty as text, but hold only spaces or words for a gap."""
    found = np.ones(len(frame), bool)
    for _, column in frame.items():
        if found.any():
            found &= column.isna().to_numpy()
    return found


def ends_with_sums(frame: pd.DataFrame) -> bool:
    """Whether the last row adds up the others, whatever it is labelled."""
    sums = 0
    numeric = [column.to_numpy() for _, column in frame.items() if column.dtype.kind in "if"]
    for values in numeric:
        last, rest = values[-1], values[:-1]
        sums += bool(
            last > 0
            and np.isclose(np.nansum(rest), last, rtol=1e-4, atol=0)
            and np.nanmax(np.abs(rest)) < last / 2
        )
    return len(frame) > 4 and sums >= (1 if frame.iloc[-1].isna().any() else 2)


def _repeated_headers(grid: Grid, header: list[str]) -> Mask:
    found = np.zeros(len(grid), bool)
    words = [(place, name) for place, name in enumerate(header) if name and not is_value(name)]
    if not words:
        return found
    # The last name: joined files leave a byte-order mark before the first.
    place, name = words[-1]
    rows = np.flatnonzero(to_mask(pc.match_substring(grid.cells[place], name)))
    for place, name in words:
        if not len(rows):
            break
        cells = pc.utf8_trim(grid.cells[place].take(rows), SPACES)
        rows = rows[to_mask(pc.equal(pc.utf8_lower(cells), name.lower()))]
    found[rows] = True
    return found


def _captions(grid: Grid, lone: Mask, headers: Mask, among_values: bool) -> Mask:
    """Rows with words in the first cell and nothing else: section titles and footnotes."""
    found = np.zeros(len(grid), bool)
    if not lone.any() or grid.cells.num_columns == 1:
        return found
    first, rows = grid.cells[0], np.flatnonzero(lone)
    texts = first.take(rows)
    is_label = to_mask(pc.is_in(texts, first.filter(~lone).combine_chunks()))
    last_full = np.flatnonzero(~lone & to_mask(first.is_valid())).max(initial=-1)
    for row, text in zip(rows[~is_label], texts.filter(~is_label).to_pylist(), strict=True):
        if is_value(text.strip()) or is_gap(text.strip()):
            continue
        footnote = row > last_full and bool(re.search(r":|\S \S+ \S", text))
        found[row] = among_values or footnote or text[0] in "#*" or headers[row : row + 3].any()
    return found


def _closing_summaries(grid: Grid, skipped: Mask) -> Mask:
    """The last rows, for as long as they start with a "Total" that is no label of their column."""
    found = np.zeros(len(grid), bool)
    for row in np.flatnonzero(~skipped)[:-5:-1]:
        cells = grid.texts(row, row + 1)[0]
        place = next((place for place, cell in enumerate(cells) if cell), 0)
        if not any(cells):
            continue
        if not _SUMMARY.fullmatch(cells[place]):
            break
        if pc.any(pc.equal(grid.cells[place][:row], cells[place])).as_py():
            break
        found[row] = True
    return found
