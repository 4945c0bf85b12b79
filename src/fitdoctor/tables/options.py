"""The overrides for everything the reader otherwise works out."""

import encodings
import re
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
        separator = SEPARATOR_NAMES.get(self.separator or "", self.separator)
        object.__setattr__(self, "separator", separator)
        is_character = re.fullmatch(r'(?!["\r\n])[\x01-\x7f]', separator or "")
        self._check("separator", is_character, "one ASCII character, 'tab' or 'space'")
        self._check("header", (self.header or 0) >= 0, "a line number, or 0 for none")
        self._check("decimal", self.decimal in (".", ","), "'.' or ','")
        self._check("date_order", self.date_order in ("dmy", "mdy"), "'dmy' or 'mdy'")
        is_codec = encodings.search_function((self.encoding or "").lower())
        self._check("encoding", is_codec, "a name such as utf-8 or cp1252")

    def _check(self, field: str, is_valid: object, wanted: str) -> None:
        if (given := getattr(self, field)) is not None and not is_valid:
            raise InputError(f"--{field.replace('_', '-')} takes {wanted}, not {given!r}.")
