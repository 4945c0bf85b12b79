"""What one column holds, judged from all its cells."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.errors import InputError
from fitdoctor.tables.dates import Dates, looks_like_date, parse_dates, plain_dates
from fitdoctor.tables.gaps import GAPS_AMONG_VALUES, SPACES
from fitdoctor.tables.grid import Mask, Positions, sample, to_mask, to_numpy
from fitdoctor.tables.notes import Note, about, quote, some
from fitdoctor.tables.numbers import (
    EXACT,
    Numbers,
    looks_like_number,
    parse_numbers,
    plain_numbers,
    unmistakable,
)

Kind = Literal["number", "category", "date"]

MOST_STRAYS = 0.05  # the share of a column's cells that can be slips rather than labels
FEW_VALUES = 10  # this many numbers beside a recurring word may be labels too: 2, 3, 4, "more"


@dataclass(frozen=True)
class Ready:
    """Values that needed no judgement, and the decimal marks they prove."""

    values: NDArray[Any]
    marks: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Written:
    """A column as its distinct texts: row i holds texts[codes[i]]."""

    texts: pa.Array
    codes: Positions
    counts: Positions
    parsed: Numbers | Dates | None  # None for words
    strays: Mask  # texts that are neither a value nor a gap


def survey(
    name: str, cells: pa.ChunkedArray, kind: Kind | None, missing: set[str], notes: list[Note]
) -> Ready | Written:
    """`kind` is the type that the user forced."""
    declared_labels = pa.types.is_dictionary(cells.type) and kind is None
    if kind is None and _is_stamp(name, cells):
        kind = "date"
        notes.append(about("digit_dates", name, "digits read as dates; --number overrides."))
    if ready := _ready(cells, kind, missing):
        return ready
    texts, codes = _distinct(cells, missing)
    counts = np.bincount(codes, minlength=len(texts))
    words = Written(texts, codes, counts, None, np.zeros(len(texts), bool))
    if kind == "category" or declared_labels:
        return words
    gaps = to_mask(pc.is_in(pc.utf8_lower(texts), pa.array(GAPS_AMONG_VALUES)))
    if gaps.all() and not pc.any(pc.equal(pc.utf8_lower(texts), "none")).as_py():
        return Ready(np.full(len(cells), np.nan))
    parsed = _parse(texts, ~gaps, kind)
    if parsed is None:
        return words
    readable = parsed.readable
    strays = ~readable & ~gaps
    if kind and not readable.any():
        raise InputError(
            f"--{kind} names {quote(name)}, but it holds no {kind}s: "
            f"{some(texts.filter(strays)[:4].to_pylist())}."
        )
    if not kind and isinstance(parsed, Numbers) and (reason := _why_codes(parsed)):
        notes.append(about("codes", name, f"read as labels for {reason}; --number overrides."))
        return words
    if not kind and readable.sum() <= FEW_VALUES:  # "None" beside 1 and 2 may be a label
        strays |= to_mask(pc.equal(texts, "None"))
    if kind or _are_slips(counts, readable, strays):
        return Written(texts, codes, counts, parsed, strays)
    if counts[readable].sum() >= counts[strays].sum():
        flag = "number" if isinstance(parsed, Numbers) else "date"
        remark = (
            f"read as labels, since it mixes {flag}s with "
            f"{some(texts.filter(strays).to_pylist())}. --{flag} makes those gaps; "
            "--category confirms the labels."
        )
        notes.append(about("mixed_column", name, remark, bool(readable.sum() > FEW_VALUES)))
    return words


def _ready(cells: pa.ChunkedArray, kind: Kind | None, missing: set[str]) -> Ready | None:
    if pa.types.is_timestamp(cells.type):
        return Ready(to_numpy(cells)) if kind in (None, "date") else None
    # A word for a gap stops the fast ways by itself; a code such as -999 would get through.
    if any(looks_like_number(text) or looks_like_date(text) for text in missing):
        return None
    if cells.type in (pa.int64(), pa.float64()) and kind in (None, "number"):
        values = to_numpy(cells)
        rounded = cells.type == pa.int64() and cells.null_count
        return None if (np.abs(values) >= (EXACT if rounded else np.inf)).any() else Ready(values)
    if cells.type != pa.string():
        return None
    if kind in (None, "number") and (plain := plain_numbers(cells)):
        return Ready(plain[0], frozenset(plain[1]))
    if kind in (None, "date") and (moments := plain_dates(cells)) is not None:
        return Ready(moments)
    return None


def _is_stamp(name: str, cells: pa.ChunkedArray) -> bool:
    """20200131, or a spreadsheet's day 43861, is a date only where the column's name says so."""
    if not re.search(r"(?i:(?<![a-z])(date|datum|fecha)(?![a-z]))|[a-z]Date", name):
        return False
    texts = [str(cell) for cell in sample(cells).to_pylist() if cell]
    stamps = sum(
        bool(re.fullmatch(r"(19|20)\d\d[01]\d[0-3]\d|[34]\d{4}(\.\d+)?", text)) for text in texts
    )
    return stamps > 0.9 * len(texts)


def _distinct(cells: pa.ChunkedArray, missing: set[str]) -> tuple[pa.Array, Positions]:
    """The trimmed distinct texts, with "" for an empty or `missing` cell, and each row's place."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string())
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = encoded.dictionary
    if pa.types.is_floating(texts.type):
        texts = pa.array(
            [number if number is None else unmistakable(number) for number in texts.to_pylist()],
            pa.string(),
        )
        texts = pc.replace_substring_regex(texts, r"\.0$", "")
    texts = pc.utf8_trim(texts.cast(pa.string()).fill_null(""), SPACES)
    if missing:
        # -999 is also written -999.0, in a column that has fractions.
        bare = pc.replace_substring_regex(pc.utf8_lower(texts), r"(\d)[.,]0{1,2}$", r"\1")
        wanted = pa.array([text.strip().lower() for text in missing])
        is_missing = pc.or_(pc.is_in(bare, wanted), pc.is_in(pc.utf8_lower(texts), wanted))
        texts = pc.if_else(is_missing, "", texts)
    return texts, to_numpy(encoded.indices).astype(np.intp)


def _parse(texts: pa.Array, filled: Mask, kind: Kind | None) -> Numbers | Dates | None:
    if kind:
        return parse_numbers(texts) if kind == "number" else parse_dates(texts, digits=True)
    glance = [text for text in sample(texts.filter(filled), 60).to_pylist() if len(text) < 60]
    numbers, dates = sum(map(looks_like_number, glance)), sum(map(looks_like_date, glance))
    if max(numbers, dates) <= len(glance) / 10:
        return None
    return parse_numbers(texts) if numbers >= dates else parse_dates(texts)


def _why_codes(numbers: Numbers) -> str | None:
    """Why digits would lose something as numbers, if they would."""
    digits = numbers.matches(r"^-?\d+$")
    if (numbers.readable & ~digits).any():
        return None
    if numbers.matches(r"^0\d\d").any():
        return "its leading zeros"
    if (np.abs(numbers.under(".")[digits]) >= EXACT).any():
        return "whole numbers too long to hold exactly"
    return None


def _are_slips(counts: Positions, readable: Mask, strays: Mask) -> bool:
    """Whether the words among a column's values are better read as gaps than as labels."""
    values, words = counts[readable].sum(), counts[strays].sum()
    if words <= max(1, MOST_STRAYS * (values + words)):
        return bool(values >= words)
    return bool(readable.sum() > FEW_VALUES and strays.sum() <= 3)
