"""Counts, lists and users' text, as every message and every output writes them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import SupportsInt

# Control characters, line separators, direction overrides and halves of surrogate pairs.
UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# A word or several in a script that runs from right to left, such as Arabic or Hebrew.
_LEFTWARD = r"\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc"
RIGHT_TO_LEFT = re.compile(rf"[{_LEFTWARD}](?:[{_LEFTWARD}\d_\u200c]|[ -](?=[{_LEFTWARD}]))*")
_ALIKE = (
    "budget cache input_noise keep noise rounds row_cost rows_in_hand target_error test test_size "
    "time time_budget sheet separator encoding header decimal date_order missing"
)
FLAGS = {name: name.replace("_", "-") for name in _ALIKE.split()} | {
    "candidates": "candidate", "categories": "category", "cv": "folds", "dates": "date",
    "feature_costs": "cost", "features_in_hand": "feature-in-hand", "groups": "group",
    "n_jobs": "jobs", "numbers": "number", "param_name": "param", "param_range": "values",
    "random_state": "seed", "rivals": "rival", "sample_weight": "weight", "scoring": "metric",
    "train_sizes": "sizes",
}  # fmt: skip


def count(many: SupportsInt, noun: str) -> str:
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


def isolated(text: str) -> str:
    """A name that runs leftward must not take the words and figures around it along."""
    return RIGHT_TO_LEFT.sub("\N{FIRST STRONG ISOLATE}\\g<0>\N{POP DIRECTIONAL ISOLATE}", text)


def width(text: str) -> int:
    """In Latin letters; a Chinese one takes the room of two."""
    return sum(1 + (unicodedata.east_asian_width(letter) in "WF") for letter in text)


def as_flags(message: str) -> str:
    """The library names its arguments in backticks; the command line has flags for them.

    >>> as_flags("Give `param_name`, or `time=False`; not `this`.")
    'Give --param, or --time none; not `this`.'
    """

    def flag(found: re.Match[str]) -> str:
        if found[1] not in FLAGS:
            return found[0]
        return f"--{FLAGS[found[1]]}{' none' * bool(found[2])}"

    return re.sub(r"`(\w+)(=False)?`", flag, message)
