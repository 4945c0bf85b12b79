"""The bytes behind a path or standard input, unpacked and within the size limit."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import pyarrow as pa

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables import limits
from fitdoctor.tables.formats import identify
from fitdoctor.tables.notes import some

DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def read_bytes(path: Path) -> bytes:
    data = sys.stdin.buffer.read(limits.MAX_BYTES + 1) if str(path) == "-" else _read_file(path)
    limits.check_bytes(len(data))
    for _ in range(2):  # an archive may hold a packed file
        if (packing := identify(data)) in OPENERS:
            try:
                data = _unpack(data, OPENERS[packing])
            except DAMAGED as error:
                what = "zip file or workbook" if packing == "zip" else f"{packing} file"
                raise InputError(f"The {what} is damaged, cut short or locked: {error}.") from None
    return data


def _read_file(path: Path) -> bytes:
    try:
        limits.check_bytes(size := path.stat().st_size)
        with path.open("rb") as file:
            return file.read(size or limits.MAX_BYTES + 1)  # a pipe reports no size
    except FileNotFoundError:
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        raise InputError(f"There is no file {path}.{f' {hint}' * hint.endswith('?')}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unpack(packed: bytes, opener: Callable[[IO[bytes]], Any]) -> bytes:
    # A bomb is found by counting. Text seldom packs over twentyfold: past that, nothing is kept
    # until the count is done.
    with opener(io.BytesIO(packed)) as file:
        start: bytes = file.read(min(20 * len(packed), limits.MAX_BYTES))
        size = len(start)
        while block := file.read(2**20):
            limits.check_bytes(size := size + len(block))
    return start if size == len(start) else opener(io.BytesIO(packed)).read()


def _open_zip(file: io.BytesIO) -> IO[bytes]:
    """The one file in an archive. A workbook is a zip file too, and is left whole."""
    archive = zipfile.ZipFile(file)
    limits.check_bytes(sum(member.file_size for member in archive.infolist()))
    if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
        return io.BytesIO(file.getvalue())
    names = [name for name in archive.namelist() if name.rpartition("/")[2][:1] not in "."]
    if len(names) != 1:
        raise InputError(f"The zip file holds {some(names) or 'no file'}. Unpack it, and name one.")
    return archive.open(names[0])


OPENERS: dict[str, Callable[[Any], Any]] = {
    "gzip": gzip.open,
    "bz2": bz2.open,
    "xz": lzma.open,
    "zstd": lambda file: pa.CompressedInputStream(file, "zstd"),
    "zip": _open_zip,
}
