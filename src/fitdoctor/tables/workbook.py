"""One sheet of a workbook as a grid of text, so that it is tidied like any other file."""

import io
import re
import zipfile
from itertools import product
from string import ascii_uppercase

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fitdoctor.errors import InputError, suggest
from fitdoctor.phrases import count, listing
from fitdoctor.tables.grid import Grid, Mask, Positions, text_table
from fitdoctor.tables.notes import Note, quote, some
from fitdoctor.tables.numbers import as_text
from fitdoctor.tables.options import ReadOptions
from fitdoctor.tables.source import refusing

SHOWN = SheetVisibleEnum.Visible
LETTERS = ["".join(name) for size in (1, 2, 3) for name in product(ascii_uppercase, repeat=size)]
PLACES = {name.encode(): place for place, name in enumerate(LETTERS)}
FILLED = re.compile(rb'(?s)<c r="([A-Z]{1,3})(\d+)"[^>]*(?<!/)>(?!</c>).*?</c>')


def read_workbook(data: bytes, options: ReadOptions, notes: list[Note]) -> Grid:
    cause = "The file is not a readable workbook. If it has a password, save it without"
    with refusing(cause, CalamineError, zipfile.BadZipFile):
        book = CalamineWorkbook.from_filelike(_without_strays(data, notes))
        names = _candidates(book, options.sheet)
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
    cells = {name: np.array(sheets[name].to_python(), object) for name in names}
    sizes = {name: np.count_nonzero(cells[name] != "") for name in names}
    name = max(names, key=sizes.__getitem__)  # the first is often a cover page
    if others := [other for other in names if sizes[other] and other != name]:
        message = f"Read the largest sheet, {quote(name)}, not {some(others)}; --sheet overrides."
        rivalled = max(sizes[other] for other in others) > sizes[name] / 5
        notes.append(Note("sheet", (), message, serious=bool(rivalled)))
    if not sizes[name]:
        raise InputError(f"The sheet {quote(name)} is empty. Choose another with --sheet.")
    filled, (top, left) = np.argwhere(cells[name] != ""), sheets[name].start or (0, 0)
    bottom, right = filled[~_strays(np.add(filled, (top, left)), notes)].max(axis=0) + 1
    texts = text_table([*map(as_text, column)] for column in cells[name][:bottom, :right].T)
    return Grid(texts, np.arange(bottom) + top + 1)


def _strays(filled: Positions, notes: list[Note]) -> Mask:
    """Of the (row, column) of each filled cell, the few far below or to the right of the rest."""
    strays = np.zeros(len(filled), bool)
    for places, far in zip(filled.T, (20, 3), strict=True):
        used, counts = np.unique(places, return_counts=True)
        last_full = used[counts > max(1, counts.max() / 3)].max(initial=np.median(places))
        beyond = used[1:][(np.diff(used) > far) & (used[1:] > last_full)]
        strays |= places >= beyond.min(initial=used[-1] + 1)
    if strays.any():
        names = listing(f"{LETTERS[column]}{row + 1}" for row, column in filled[strays])
        message = f"Skipped {count(strays.sum(), 'cell')} far from the table ({names})."
        notes.append(Note("stray_cells", (), message, serious=bool(strays.sum() > 10)))
    return strays


def _without_strays(data: bytes, notes: list[Note]) -> io.BytesIO:
    """calamine allocates a sheet's whole rectangle, so cells that stretch it go beforehand."""
    if not data.startswith(b"PK"):
        return io.BytesIO(data)
    archive, mended = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(mended, "w") as copy:
        for name in archive.namelist():
            xml = archive.read(name)
            corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d+)"', xml[:4096])
            is_dense = corner and (PLACES[corner[1]] + 1) * int(corner[2]) < len(xml)
            if not is_dense and (cells := FILLED.findall(xml)):
                filled = np.array([(int(row) - 1, PLACES[column]) for column, row in cells])
                is_stray = iter(_strays(filled, notes))
                xml = FILLED.sub(lambda cell: b"" if next(is_stray) else cell[0], xml)  # noqa: B023
            copy.writestr(name, xml)
    mended.seek(0)
    return mended


def _candidates(book: CalamineWorkbook, sheet: str | int | None) -> list[str]:
    """The sheet that was asked for, or else the visible ones."""
    names, wanted = book.sheet_names, str(sheet).strip()
    if sheet is None:
        return [one.name for one in book.sheets_metadata if one.visible == SHOWN] or names
    found = [name for name in names if name.strip().casefold() == wanted.casefold()]
    if found := found or [name for place, name in enumerate(names, 1) if str(place) == wanted]:
        return found[:1]
    hint = suggest(wanted, names)
    raise InputError(f"--sheet takes a name or a position from 1; there is no {wanted!r}. {hint}")
