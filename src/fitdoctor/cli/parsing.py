"""The small languages of the flags: values, KEY=VALUE and module:object."""

import ast
import sys
from functools import reduce
from importlib import import_module
from pathlib import Path
from typing import Any

from fitdoctor.errors import InputError

WORDS = {"none": None, "true": True, "false": False, "inf": float("inf")}


def value(text: str) -> Any:
    """A Python literal, or else the text itself."""
    text = text.strip()
    try:
        return WORDS[text.lower()] if text.lower() in WORDS else ast.literal_eval(text)
    except (ValueError, SyntaxError):
        return text


def values(text: str | None) -> list[Any] | None:
    if text is None:
        return None
    whole = value(f"[{text}]")  # so that "(8,),(8,8)" keeps its tuples
    return whole if isinstance(whole, list) else [value(part) for part in text.split(",")]


def pairs(flag: str, texts: list[str] | None) -> dict[str, Any]:
    found = {}
    for text in texts or ():
        key, equals, given = text.rpartition("=")
        if not (equals and key.strip()):
            raise InputError(f"{flag} takes NAME=VALUE; got {text!r}.")
        if key.strip() in found:
            raise InputError(f"{flag} names {key.strip()!r} twice.")
        found[key.strip()] = value(given)
    return found


def located(reference: str) -> tuple[str, str, str]:
    """The folder, module and name in "package.module:name" or "path/to/file.py:name"."""
    module, _, name = reference.rpartition(":")
    if module.endswith(".py"):
        return str(Path(module).parent), Path(module).stem, name
    return ".", module, name


def file_of(reference: str) -> str | None:
    folder, module, _ = located(reference)
    return str(Path(folder, *module.split("."))) + ".py" if module else None


def imported(flag: str, reference: str) -> Any:
    folder, module, name = located(reference)
    sys.path.insert(0, str(Path(folder).resolve()))
    try:
        return reduce(getattr, name.split("."), import_module(module))
    except Exception as error:
        raise InputError(
            f"{flag} {reference}: cannot load it ({type(error).__name__}: {error})."
        ) from None
