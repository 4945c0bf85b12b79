"""Bytes to UTF-8."""

import codecs

import chardet
import pyarrow as pa

from fitdoctor.errors import InputError
from fitdoctor.tables.notes import Note

# A table has too few words to tell one Latin code page from another: given them all, chardet
# takes a small cp1252 file for Central European or Mac Icelandic.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "cp949", "gb18030"),
)
BLOCK = 50_000


def as_utf8(data: bytes, encoding: str | None, notes: list[Note]) -> bytes:
    # All of a large file would take chardet longer than the rest of the read, so it is shown the
    # part where plain ASCII ends.
    starts = range(0, len(data), BLOCK)
    start = next((start for start in starts if not data[start : start + BLOCK].isascii()), 0)
    telling = data[start : start + 2 * BLOCK]
    found = encoding or chardet.detect(telling, include_encodings=ENCODINGS)["encoding"]
    if found is None:
        raise InputError(
            "The file is not CSV, Parquet or a workbook. If it is text, name its --encoding."
        )
    found = codecs.lookup(found).name
    if not encoding and not found.startswith(("ascii", "utf")):
        notes.append(Note("encoding", (), f"Text read as {found}; --encoding overrides."))
    try:
        if found == "utf-8":  # checking is several times faster than decoding and encoding
            pa.array([data], pa.binary()).cast(pa.string())
        elif found != "ascii" or encoding:
            blocks = (data[start : start + BLOCK] for start in starts)
            data = b"".join(text.encode() for text in codecs.iterdecode(blocks, found))
    except (UnicodeError, LookupError, pa.ArrowInvalid):
        raise InputError(f"Not all of the file is {found} text. Name its --encoding.") from None
    return data.removeprefix(codecs.BOM_UTF8)
