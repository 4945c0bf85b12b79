"""The error that every floor raises when the user's input cannot be used."""

from collections.abc import Iterable
from difflib import get_close_matches

from fitdoctor.phrases import listing


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the fix."""


class ArgumentError(InputError, TypeError):
    """An argument of the wrong kind: a ValueError and a TypeError, as in scikit-learn."""


class Interrupted(KeyboardInterrupt):
    """Ctrl-C stopped an analysis. `partial` is the result so far, or None."""

    def __init__(self, partial: object = None) -> None:
        super().__init__()
        self.partial = partial


def suggest(given: str, allowed: Iterable[str], most: int = 12) -> str:
    """A sentence with the allowed names nearest to a mistyped one."""
    names = list(allowed)
    folded = {name.casefold(): name for name in names}
    if near := get_close_matches(given.casefold(), folded, n=3):
        return f"Did you mean {' or '.join(repr(folded[name]) for name in near)}?"
    return f"Choose from {listing(map(repr, names), most)}."
