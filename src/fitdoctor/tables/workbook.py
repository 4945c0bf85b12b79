"""One sheet of a workbook as a grid of text, so that it is tidied like any other file."""

import io
import re
import zipfile
import zlib

import numpy as np
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables import limits
from fitdoctor.tables.grid import Grid, text_table
from fitdoctor.tables.notes import Note, quote, some
from fitdoctor.tables.numbers import as_text


def read_workbook(data: bytes, sheet: str | int | None, notes: list[Note]) -> Grid:
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        name = _fullest(book, notes) if sheet is None else _named(book.sheet_names, str(sheet))
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(
            skip_empty_area=False
        )
    except (CalamineError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"The file is not a readable workbook ({error}). If it is a zip archive, unpack it; "
            "if it has a password, save it without."
        ) from None
    if not rows:
        raise InputError(f"The sheet {quote(name)} is empty. Choose another with --sheet.")
    limits.check_shape(len(rows), len(rows[0]))
    cells = text_table(list(map(as_text, column)) for column in zip(*rows, strict=True))
    return Grid(cells, np.arange(1, len(rows) + 1))


def _check_size(data: bytes) -> None:
    """calamine allocates a sheet's whole rectangle, even for one stray cell far away."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_bytes(sum(member.file_size for member in archive.infolist()))
        for name in archive.namelist():
            with archive.open(name) as member:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', member.read(4096))
            if corner:
                letters = enumerate(reversed(corner[1]))
                columns = sum((letter - ord("A") + 1) * 26**place for place, letter in letters)
                limits.check_shape(int(corner[2]), columns)


def _fullest(book: CalamineWorkbook, notes: list[Note]) -> str:
    """The largest visible sheet: the first is often a cover page."""
    sizes = {}
    for about in book.sheets_metadata:
        if about.visible == SheetVisibleEnum.Visible and len(book.sheet_names) > 1:
            sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
            sizes[about.name] = sheet.height * sheet.width
    name = max(sizes, key=sizes.__getitem__, default=book.sheet_names[0])
    if others := [other for other, size in sizes.items() if size and other != name]:
        message = f"Read the largest sheet, {quote(name)}, not {some(others)}; --sheet overrides."
        rivalled = max(sizes[other] for other in others) > sizes[name] / 5
        notes.append(Note("sheet", (), message, serious=rivalled))
    return name


def _named(names: list[str], wanted: str) -> str:
    for name in names:
        if name.strip().casefold() == wanted.strip().casefold():
            return name
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise InputError(
        f"--sheet takes a name or a position from 1; there is no {wanted!r}. "
        + suggest(wanted, names)
    )
