"""Bytes to UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import filterfalse, islice

import chardet
import pyarrow as pa

from fitdoctor.errors import InputError
from fitdoctor.tables.notes import Note, some


def as_utf8(data: bytes, encoding: str | None, notes: list[Note]) -> bytes:
    sample = _sample(data)
    # Among all the code pages that chardet knows, a lone € or ° is taken for a DOS letter.
    found = (
        encoding or chardet.detect(sample, encoding_era=chardet.EncodingEra.MODERN_WEB)["encoding"]
    )
    if found is None:
        raise InputError("The file is not CSV or a known format. If text, name its --encoding.")
    found = codecs.lookup(found).name
    try:
        if found in ("ascii", "utf-8"):  # checking is several times faster than recoding
            pa.array([data], pa.binary()).cast(pa.string())
        else:
            data = b"".join(map(str.encode, codecs.iterdecode(_blocks(data), found)))
    except (UnicodeError, LookupError, pa.ArrowInvalid):
        raise InputError(f"Not all of the file is {found} text. Name its --encoding.") from None
    if not encoding and not found.startswith(("ascii", "utf")):
        words = filterfalse(str.isascii, re.split("[ \n]", sample.decode(found, "replace")))
        guess = f"Guessed the encoding {found}, which reads {some(islice(words, 3))}."
        notes.append(Note("encoding", (), f"{guess} --encoding confirms or overrides it.", True))
    return data.removeprefix(codecs.BOM_UTF8)


def _sample(data: bytes) -> bytes:
    """The distinct cells beyond ASCII. Digits and repeats mislead, and accents may come late."""
    if b"\0" in data[:1000]:  # UTF-16 and UTF-32 cannot be cut at single bytes
        return data[:100_000]
    start = b"".join(islice((block for block in _blocks(data) if not block.isascii()), 2))
    cells = dict.fromkeys(re.split(rb'[\d,.;\t\r\n"]+', start))
    return b"\n" + b" ".join(cell for cell in cells if not cell.isascii())


def _blocks(data: bytes) -> Iterator[bytes]:
    file = io.BytesIO(data)
    return iter(lambda: file.read(50_000) + file.readline(), b"")
