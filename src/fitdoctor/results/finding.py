"""Something about the data or the run that the user should know."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Finding:
    """`message` reads: evidence, meaning, remedy."""

    kind: str
    columns: tuple[str, ...]
    message: str
    harmless: bool = False  # it was measured, and changes nothing
    voids: bool = False  # the answer does not hold as it stands
    rows: tuple[int, ...] = ()  # the places in X of the rows that it is about
