"""What the reader tells the user about its choices."""

from collections.abc import Iterable
from dataclasses import dataclass, field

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


@dataclass(frozen=True)
class Role:
    """What the caller said about a column, and what there is to say back."""

    name: str
    kind: str | None = None  # "number", "category" or "date"
    needed: bool = False
    ignored: bool = False
    remarks: dict[str, tuple[str, bool]] = field(default_factory=dict)
    proven: set[str] = field(default_factory=set)  # the decimal mark or order that its cells prove

    def tell(self, kind: str, remark: str, serious: bool = False) -> None:
        self.remarks[kind] = remark, serious


def column_notes(roles: Iterable[Role]) -> Iterable[Note]:
    """One note for each remark, however many columns it applies to."""
    alike: dict[tuple[str, tuple[str, bool]], list[str]] = {}
    for role in roles:
        for remark in role.remarks.items():
            alike.setdefault(remark, []).append(role.name)
    for (kind, (text, serious)), names in alike.items():
        yield Note(kind, tuple(names), f"{some(names)}: {text}", serious)


def some(items: Iterable[object]) -> str:
    return listing(quote(item) if isinstance(item, str) else str(item) for item in items)


def quote(text: str) -> str:
    return repr(shorten(text, 50))
