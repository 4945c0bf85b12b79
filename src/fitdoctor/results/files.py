"""Output files: checked before the work starts, and written whole or not at all."""

import os
import uuid
from pathlib import Path

from fitdoctor.errors import InputError

FORMATS = {"html", "json", "pdf", "png", "jpg", "jpeg", "svg", "csv", "xlsx", "docx", "parquet"}


def check_writable(path: str | os.PathLike[str]) -> None:
    target = Path(path)
    if target.is_dir():
        raise InputError(f"{target} is a folder. Name a file.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {target}: the folder {target.parent} does not exist.")
    if not _is_stream(target):
        _write_beside(target.resolve(), "").unlink()


def check_kind(path: str | os.PathLike[str], *kinds: str) -> None:
    """Refuse a name that promises another format than one of these, such as a picture."""
    if Path(path).suffix[1:].lower() in FORMATS - {*kinds}:
        raise InputError(
            f"{path} would not be what its name says. End it in .{' or .'.join(kinds)}. "
            "For a PDF, print the report; for a picture, save the figure of plot()."
        )


def write_atomically(path: str | os.PathLike[str], text: str) -> None:
    target = Path(path)
    if _is_stream(target):
        target.write_text(text, encoding="utf-8")
    else:
        _write_beside(target.resolve(), text).replace(target.resolve())


def _is_stream(target: Path) -> bool:
    """A pipe or a device must be written to, not replaced."""
    return target.exists() and not target.is_file() and not target.is_dir()


def _write_beside(target: Path, text: str) -> Path:
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_text(text, encoding="utf-8")
    except OSError as error:
        if os.path.exists(draft):
            draft.unlink()
        raise InputError(f"Cannot write {target}: {error.strerror}.") from None
    return draft
