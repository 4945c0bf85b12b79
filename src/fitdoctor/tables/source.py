"""The bytes behind a path or standard input, unpacked and within the size limit."""

import gzip
import io
import os
import sys
import zlib
from pathlib import Path

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables import limits


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    if os.fspath(path) == "-":
        data = sys.stdin.buffer.read(limits.MAX_BYTES + 1)
    else:
        data = _read_file(Path(path).expanduser())
    limits.check_bytes(len(data))
    return _unpack(data) if data.startswith(b"\x1f\x8b") else data


def _read_file(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name one file in it.")
        size = path.stat().st_size
        limits.check_bytes(size)
        with path.open("rb") as file:
            return file.read(size or limits.MAX_BYTES + 1)  # a pipe reports no size
    except FileNotFoundError:
        hint = suggest(path.name, (other.name for other in path.parent.glob("*")))
        hint = f" {hint}" if hint.endswith("?") else ""
        raise InputError(f"There is no file {path}.{hint}") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None


def _unpack(packed: bytes) -> bytes:
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(packed)) as file:
            # The size that gzip records wraps at 4 GiB, so a bomb is found by counting. Text
            # seldom packs over twentyfold: past that, nothing is kept until the count is done.
            start = file.read(min(20 * len(packed), limits.MAX_BYTES))
            while file.read(2**20):
                limits.check_bytes(file.tell())
            file.seek(len(start))
            return start + file.read()
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The gzip file is damaged or cut short: {error}.") from None
