"""What the reader tells the user about its choices."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from fitdoctor.phrases import listing, shorten


@dataclass(frozen=True)
class Note:
    """One assumption. A serious one is in doubt, or lost cells or rows."""

    kind: str
    columns: tuple[str, ...]
    message: str
    serious: bool = False


class ReadWarning(UserWarning):
    """A serious note, as `read_table` gives it."""


def some(items: Iterable[object]) -> str:
    return listing(quote(item) if isinstance(item, str) else str(item) for item in items)


def quote(text: str) -> str:
    return repr(shorten(text, 50))


def about(kind: str, column: str, remark: str, serious: bool = False) -> Note:
    """A note on one column, which `merge` can join with the same remark on others."""
    return Note(kind, (column,), f"{quote(column)}: {remark}", serious)


def merge(notes: Iterable[Note]) -> tuple[Note, ...]:
    """One note for each remark, however many columns it applies to."""
    alike: dict[tuple[str, str], list[Note]] = {}
    for note in notes:
        remark = note.message.removeprefix(f"{some(note.columns)}: ")
        alike.setdefault((note.kind, remark), []).append(note)
    merged = []
    for (_, remark), (first, *others) in alike.items():
        columns = first.columns + tuple(name for note in others for name in note.columns)
        joined = replace(first, columns=columns, message=f"{some(columns)}: {remark}")
        merged.append(joined if others else first)
    return tuple(merged)
