"""What one column holds, judged from all its cells."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.errors import InputError
from fitdoctor.tables.dates import are_stamps, looks_like_date, parse_dates, plain_dates
from fitdoctor.tables.gaps import GAPS_AMONG_VALUES, SPACES
from fitdoctor.tables.grid import Mask, Positions, among, sample, to_numpy
from fitdoctor.tables.notes import Note, about, quote, some
from fitdoctor.tables.numbers import EXACT, as_text, looks_like_number, parse_numbers, plain_numbers
from fitdoctor.tables.readings import Readings

MOST_STRAYS = 0.05  # the share of a column's cells that can be slips rather than labels
FEW_VALUES = 10  # this many numbers beside a recurring word may be labels too: 2, 3, 4, "more"


@dataclass(frozen=True)
class Role:
    """What the caller said about a column. `kind` is "number", "category" or "date"."""

    name: str
    kind: str | None = None
    needed: bool = False
    ignored: bool = False

    def refuse(self, cause: str) -> None:
        if not self.ignored:
            raise InputError(f"In column {quote(self.name)}, {cause}")


class Ready(NamedTuple):
    """Values that needed no judgement, and the decimal marks they prove."""

    values: NDArray[Any]
    proven: Set[str] = frozenset()


class Written(NamedTuple):
    """A column as its distinct texts: row i holds texts[codes[i]]."""

    texts: pa.Array
    codes: Positions
    counts: Positions
    parsed: Readings | None  # None for words
    strays: Mask  # texts that are neither a value nor a gap


def survey(
    cells: pa.ChunkedArray, role: Role, missing: Sequence[str], notes: list[Note]
) -> Ready | Written:
    name, kind = role.name, role.kind
    if kind is None and are_stamps(name, sample(cells)):
        kind = "date"
        notes.append(about("digit_dates", name, "digits read as dates; --number overrides."))
    # A word for a gap stops the fast ways by itself; a code such as -999 would get through.
    has_codes = any(looks_like_number(text) or looks_like_date(text) for text in missing)
    if (pa.types.is_timestamp(cells.type) or not has_codes) and (ready := _ready(cells, kind)):
        return ready
    texts, codes = _distinct(cells, missing)
    counts = np.bincount(codes, minlength=len(texts))
    words = Written(texts, codes, counts, None, np.zeros(len(texts), bool))
    if kind == "category" or (kind is None and pa.types.is_dictionary(cells.type)):
        return words
    gaps = among(pc.utf8_lower(texts), GAPS_AMONG_VALUES)
    if gaps.all() and not among(pc.utf8_lower(texts), ["none"]).any():
        return Ready(np.full(len(cells), np.nan))
    guess = kind or _likely_kind(texts.filter(~gaps))
    if guess is None:
        return words
    parsed = parse_numbers(texts) if guess == "number" else parse_dates(name, texts, kind, notes)
    readable = parsed.readable
    strays = ~readable & ~gaps
    if kind and not readable.any():
        held = some(texts.filter(strays)[:4].to_pylist())
        raise InputError(f"--{kind} names {quote(name)}, but it holds no {kind}s: {held}.")
    if not kind and guess == "number" and (reason := _why_codes(parsed)):
        notes.append(about("codes", name, f"read as labels for {reason}; --number overrides."))
        return words
    if not kind and readable.sum() <= FEW_VALUES:  # "None" beside 1 and 2 may be a label
        strays |= among(texts, ["None"])
    if kind or _are_slips(counts, readable, strays):
        return Written(texts, codes, counts, parsed, strays)
    if counts[readable].sum() >= counts[strays].sum():
        mix = f"it mixes {guess}s with {some(texts.filter(strays).to_pylist())}"
        fixes = f"--{guess} makes those gaps; --category confirms the labels"
        remark = f"read as labels, since {mix}. {fixes}."
        notes.append(about("mixed_column", name, remark, bool(readable.sum() > FEW_VALUES)))
    return words


def _ready(cells: pa.ChunkedArray, kind: str | None) -> Ready | None:
    if pa.types.is_timestamp(cells.type) and kind in (None, "date"):
        return Ready(to_numpy(cells))
    if cells.type in (pa.int64(), pa.float64()) and kind in (None, "number"):
        values = to_numpy(cells)
        rounded = cells.type == pa.int64() and cells.null_count
        return None if (np.abs(values) >= (EXACT if rounded else np.inf)).any() else Ready(values)
    if cells.type != pa.string():
        return None
    if kind in (None, "number") and (plain := plain_numbers(cells)):
        return Ready(*plain)
    if kind in (None, "date") and (moments := plain_dates(cells)) is not None:
        return Ready(moments)
    return None


def _distinct(cells: pa.ChunkedArray, missing: Sequence[str]) -> tuple[pa.Array, Positions]:
    """The trimmed distinct texts, with "" for an empty or `missing` cell, and each row's place."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string())
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = encoded.dictionary
    if pa.types.is_floating(texts.type):
        texts = pa.array(map(as_text, texts.to_pylist()), pa.string())
    texts = pc.utf8_trim(texts.cast(pa.string()).fill_null(""), SPACES)
    if wanted := [text.strip().lower() for text in missing]:
        # -999 is also written -999.0, in a column that has fractions.
        bare = pc.replace_substring_regex(pc.utf8_lower(texts), r"(\d)[.,]0{1,2}$", r"\1")
        texts = pc.if_else(among(bare, wanted) | among(pc.utf8_lower(texts), wanted), "", texts)
    return texts, to_numpy(encoded.indices).astype(np.intp)


def _likely_kind(texts: pa.Array) -> str | None:
    glance = [text for text in sample(texts, 60) if len(text) < 60]
    numbers, dates = sum(map(looks_like_number, glance)), sum(map(looks_like_date, glance))
    if max(numbers, dates) <= len(glance) / 10:
        return None
    return "number" if numbers >= dates else "date"


def _why_codes(numbers: Readings) -> str | None:
    """Why digits would lose something as numbers, if they would."""
    digits = numbers.matches(r"^-?\d+$")
    if (numbers.readable & ~digits).any():
        return None
    if numbers.matches(r"^0\d\d").any():
        return "its leading zeros"
    too_long = np.abs(numbers.under(".")[digits]) >= EXACT
    return "whole numbers too long to hold exactly" if too_long.any() else None


def _are_slips(counts: Positions, readable: Mask, strays: Mask) -> bool:
    """Whether the words among a column's values are better read as gaps than as labels."""
    values, words = counts[readable].sum(), counts[strays].sum()
    if words <= max(1, MOST_STRAYS * (values + words)):
        return bool(values >= words)
    return bool(readable.sum() > FEW_VALUES and strays.sum() <= 3)
