"""The overrides for everything the reader otherwise works out."""

import codecs
from collections.abc import Sequence
from dataclasses import dataclass

from fitdoctor.errors import InputError

SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_table`, checked."""

    sheet: str | int | None = None
    separator: str | None = None
    encoding: str | None = None
    header: int | None = None
    decimal: str | None = None
    date_order: str | None = None
    missing: Sequence[str] = ()
    numbers: Sequence[str] = ()
    categories: Sequence[str] = ()
    dates: Sequence[str] = ()

    def __post_init__(self) -> None:
        for field in ("missing", "numbers", "categories", "dates"):
            given = getattr(self, field)
            words = [given] if isinstance(given, str) else given or ()
            object.__setattr__(self, field, tuple(map(str, words)))
        if self.separator is not None:
            separator = SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
                raise InputError(
                    f"--separator takes one ASCII character, 'tab' or 'space', not {separator!r}."
                )
            object.__setattr__(self, "separator", separator)
        if self.header is not None and self.header < 0:
            raise InputError(f"--header takes a line number, or 0 for none, not {self.header}.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal takes '.' or ',', not {self.decimal!r}.")
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"--date-order takes 'dmy' or 'mdy', not {self.date_order!r}.")
        if self.encoding is not None:
            try:
                codecs.lookup(self.encoding)
            except LookupError:
                raise InputError(
                    f"--encoding takes a name such as utf-8 or cp1252, not {self.encoding!r}."
                ) from None
