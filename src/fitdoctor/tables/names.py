"""Column names: making them usable, and finding the one that the user typed."""

import unicodedata
from collections.abc import Iterable, Sequence

from fitdoctor.errors import InputError, suggest
from fitdoctor.tables.notes import Note, quote, some


def find_column(columns: Iterable[str], name: str) -> str:
    """The column called `name`: exactly, or else ignoring letter case and spaces around it."""
    names = list(columns)
    if name in names:
        return name
    wanted = tidy(name).casefold()
    matches = [column for column in names if tidy(column).casefold() == wanted]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise InputError(f"{quote(name)} could be any of {some(matches)}. Type it exactly.")
    is_list = "," in name and any(part.strip() in names for part in name.split(","))
    hint = "Name one column at a time, and repeat the flag." if is_list else suggest(name, names)
    raise InputError(f"There is no column {quote(name)}. {hint}")


def tidy(name: str) -> str:
    visible = name.replace("\ufeff", "").replace("\u200b", "")
    return " ".join(unicodedata.normalize("NFC", visible).split())


def unique_names(written: Sequence[str], notes: list[Note]) -> list[str]:
    """Names with blanks filled by position (column_3) and repeats numbered (price_2)."""
    wanted = [tidy(name) or f"column_{place}" for place, name in enumerate(written, 1)]
    reserved = set(wanted)
    copies: dict[str, int] = {}
    names, renamed = [], []
    for name in wanted:
        if name in copies:
            stem = name
            while name in reserved:
                copies[stem] += 1
                name = f"{stem}_{copies[stem]}"
            reserved.add(name)
            renamed.append(name)
        copies[name] = 1
        names.append(name)
    if renamed:
        message = f"Some columns share a name; the later ones are now {some(renamed)}."
        notes.append(Note("duplicate_names", tuple(renamed), message, serious=True))
    return names
