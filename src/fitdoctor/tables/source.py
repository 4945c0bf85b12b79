"""The bytes behind a path or standard input: unpacked, named by their format, and as UTF-8."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import filterfalse, islice
from pathlib import Path
from typing import IO, Any

import chardet
import pyarrow as pa

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables import limits
from fitdoctor.tables.notes import Note, some

DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)
# How each format starts. Any other file is taken for delimited text.
READ = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK(\x03\x04|\x05\x06)",
    "xls": rb"\xd0\xcf\x11\xe0",
    "Parquet": rb"PAR1[\0\x15]",
    "Feather": rb"ARROW1\0",
    "JSON Lines": rb"\s*\{[^\n]*\}\s*\n\s*\{",
}
NOT_READ = {
    "a tar, 7z or RAR archive": rb".{257}ustar(\0|  \0)|7z\xbc\xaf|Rar!\x1a",
    "SQLite": rb"SQLite format 3\0",
    "HDF5, NetCDF or MATLAB data": rb"\x89HDF|CDF[\x01\x02]|MATLAB \d\.\d MAT",
    "a NumPy array or a pickle": rb"\x93NUMPY|\x80[\x02-\x05]",
    "R data": rb"RD[AX]\d\n|X\n\0\0\0",
    "Stata data": rb"<stata_dta>|[qrs][\x01\x02]\x01\0",
    "SPSS or SAS data": rb"\$FL[23]@|\0{12}\xc2\xea|HEADER RECORD\*",
    "ORC, Avro, Feather 1 or an Arrow stream": rb"ORC.{0,99}\0|Obj\x01|FEA1\0|\xff{4}",
    "PDF": rb"%PDF-",
    "ARFF": rb"(?>\s*%[^\n]*\n)*+\s*(?i:@relation)\s",
    "LIBSVM": rb"[-+.\d]+( \d+:[-+.\de]+){2,} *\r?\n",
    "a Git LFS pointer": rb"version https://git-lfs",
    "JSON": rb'(?>(#|//|```)[^\n]*\n)*+\s*(\[\s*[\[{]|\{\s*")',
    "HTML or XML": rb"\s*<([!?]|html[ >]|[^<>]*>(?![,;\t|]).{0,4000}?(</\w|/>))",
}


@contextmanager
def refusing(cause: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn what a library raises on a damaged file into an InputError."""
    try:
        yield
    except InputError:
        raise
    except DAMAGE + errors as error:
        raise InputError(f"{cause} ({error}).") from None


def identify(data: bytes) -> str | None:
    starts = (READ | NOT_READ).items()
    name = next((name for name, start in starts if re.match(start, data, re.DOTALL)), None)
    if name in NOT_READ:
        raise InputError(f"The file is {name}. Save the table as CSV or Parquet.")
    return name


def read_bytes(path: Path) -> bytes:
    data = sys.stdin.buffer.read(limits.MAX_BYTES + 1) if str(path) == "-" else _read_file(path)
    limits.check_bytes(len(data))
    for _ in range(2):  # an archive may hold a packed file
        if (packing := identify(data)) in OPENERS:
            what = "zip file or workbook" if packing == "zip" else f"{packing} file"
            with refusing(f"The {what} is damaged, cut short or locked", zipfile.BadZipFile):
                data = _unpack(data, OPENERS[packing])
    return data


def _read_file(path: Path) -> bytes:
    try:
        limits.check_bytes(size := path.stat().st_size)
        with path.open("rb") as file:
            return file.read(size or limits.MAX_BYTES + 1)  # a pipe reports no size
    except FileNotFoundError:
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f" {hint}" if hint.endswith("?") else ""
        raise InputError(f"There is no file {path}.{hint}") from None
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
