"""Counts, lists and users' text, as every message and every output writes them."""

import re
from collections.abc import Iterable

# Control characters, line separators, direction overrides and halves of surrogate pairs.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def count(many: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("y") else noun + "s"
    return f"{many:,} {noun if many == 1 else plural}"


def rough(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def listing(names: Iterable[str], most: int = 4) -> str:
    """The first few names, and how many are not shown.

    >>> listing("abcd", 2), listing("abc", 2)
    ('a, b and 2 more', 'a, b, c')
    """
    names = list(names)
    if len(names) > most + 1:
        return f"{', '.join(names[:most])} and {len(names) - most:,} more"
    return ", ".join(names)


def joined(names: Iterable[str], word: str = "and") -> str:
    """
    >>> joined("abc"), joined("a")
    ('a, b and c', 'a')
    """
    *first, last = names
    return f"{', '.join(first)} {word} {last}" if first else last


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def one_line(text: object) -> str:
    """Text that cannot move a cursor or break a line: such characters are spelled out."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))
