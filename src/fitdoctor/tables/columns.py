"""What one column holds, judged from all its cells: numbers, dates or labels."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitdoctor.errors import InputError
from fitdoctor.tables import numbers
from fitdoctor.tables.dates import are_stamps, looks_like_date, parse_dates, plain_dates
from fitdoctor.tables.gaps import GAPS, GAPS_AMONG_VALUES, SPACES
from fitdoctor.tables.grid import Mask, Positions, Values, among, blanked, sample
from fitdoctor.tables.notes import Role, quote, some
from fitdoctor.tables.readings import Readings

MOST_STRAYS = 0.05  # the share of a column's cells that can be slips rather than labels
FEW_VALUES = 10  # this many numbers beside a recurring word may be labels too: 2, 3, 4, "more"
MOST_LABELS = 1000  # with more, a column holds names, keys or prose, where case may matter
# Beside these, "NA" is North America or Namibia.
REGIONS = ("EU", "EMEA", "APAC", "LATAM", "ASIA", "AF", "OC", "ZA", "BW", "GB", "US")


class Parsed(NamedTuple):
    """Numbers or dates, still under both conventions. Row i holds texts[codes[i]]."""

    texts: pa.Array
    codes: Positions
    readings: Readings
    strays: Mask  # texts that are neither a value nor a gap


def survey(cells: pa.ChunkedArray, role: Role, missing: Sequence[str]) -> Values | Parsed:
    kind = role.kind
    if kind is None and are_stamps(role.name, sample(cells)):
        kind = "date"
        role.tell("digit_dates", "digits read as dates; --number overrides.")
    # A word for a gap stops the fast ways by itself; a code such as -999 would get through.
    has_codes = any(numbers.looks_like_number(text) or looks_like_date(text) for text in missing)
    if pa.types.is_timestamp(cells.type) or not has_codes:
        if kind in (None, "number") and (plain := numbers.plain_numbers(cells)):
            role.proven.update(plain[1])
            return plain[0]
        if kind in (None, "date") and (moments := plain_dates(cells)) is not None:
            return moments
    texts, codes = _distinct(cells, missing)
    if kind != "category" and (kind or not pa.types.is_dictionary(cells.type)):
        gaps = among(pc.utf8_lower(texts), GAPS_AMONG_VALUES)
        if gaps.all() and not among(pc.utf8_lower(texts), ["none"]).any():
            return np.full(len(cells), np.nan)
        if parsed := _parse(texts, codes, gaps, kind, role):
            role.proven.update(parsed.readings.proven)
            return parsed
    return as_labels(texts, codes, role)


def _parse(
    texts: pa.Array, codes: Positions, gaps: Mask, forced: str | None, role: Role
) -> Parsed | None:
    """None if the texts are better read as labels."""
    glance = [text for text in sample(texts.filter(~gaps), 60) if len(text) < 60]
    figures, dates = sum(map(numbers.looks_like_number, glance)), sum(map(looks_like_date, glance))
    if not forced and max(figures, dates) <= len(glance) / 10:
        return None
    kind = forced or ("number" if figures >= dates else "date")
    is_date = kind == "date"
    readings = parse_dates(texts, bool(forced), role) if is_date else numbers.parse_numbers(texts)
    readable, strays = readings.readable, ~readings.readable & ~gaps
    if forced and not readable.any():
        held = some(texts.filter(strays)[:4].to_pylist())
        raise InputError(f"--{kind} names {quote(role.name)}, but it holds no {kind}s: {held}.")
    if not forced and kind == "number" and (reason := _why_codes(readings)):
        role.tell("codes", f"read as labels for {reason}; --number overrides.")
        return None
    many = bool(readable.sum() > FEW_VALUES)
    if not forced and not many:  # "None" beside 1 and 2 may be a label
        strays |= among(texts, ["None"])
    values, words = np.count_nonzero(readable[codes]), np.count_nonzero(strays[codes])
    few_words = words <= max(1, MOST_STRAYS * (values + words))
    if forced or (values >= words if few_words else many and strays.sum() <= 3):
        if not readings.texts.equals(texts):
            _tell_units(texts.filter(readable), role)
        return Parsed(texts, codes, readings, strays)
    if values >= words:
        mix = f"it mixes {kind}s with {some(texts.filter(strays).to_pylist())}"
        fixes = f"--{kind} makes those gaps; --category confirms the labels"
        role.tell("mixed_column", f"read as labels, since {mix}. {fixes}.", serious=many)
    return None


def _distinct(cells: pa.ChunkedArray, missing: Sequence[str]) -> tuple[pa.Array, Positions]:
    """The trimmed distinct texts, with "" for an empty or `missing` cell, and each row's place."""
    if pa.types.is_dictionary(cells.type):
        cells = cells.cast(pa.string())
    encoded = cells.dictionary_encode(null_encoding="encode").combine_chunks()
    texts = encoded.dictionary
    if pa.types.is_floating(texts.type):
        texts = pa.array(map(numbers.as_text, texts.to_pylist()), pa.string())
    texts = pc.utf8_trim(texts.cast(pa.string()).fill_null(""), SPACES)
    if wanted := [text.strip().lower() for text in missing]:
        # -999 is also written -999.0, in a column that has fractions.
        bare = pc.replace_substring_regex(pc.utf8_lower(texts), r"(\d)[.,]0{1,2}$", r"\1")
        texts = pc.if_else(among(bare, wanted) | among(pc.utf8_lower(texts), wanted), "", texts)
    return texts, np.asarray(encoded.indices).astype(np.intp)


def as_labels(texts: pa.Array, codes: Positions, role: Role) -> Values:
    """Row i holds texts[codes[i]]. A forced category keeps "NA" and letter case."""
    labels, exact = blanked(texts, among(texts, GAPS - {"NA"})), role.kind == "category"
    if (is_na := among(labels, ["NA"])).any():
        others = blanked(labels, is_na)
        if among(labels, REGIONS).any():
            role.tell("na_label", "'NA' read as a region; --missing NA overrides.")
        elif all(map(numbers.looks_like_number, others.drop_null()[:MOST_LABELS].to_pylist())):
            labels = others
        elif not exact:
            role.tell("na_gap", "'NA' read as a gap; --category keeps it.")
            labels = others
    if len(labels) <= MOST_LABELS or not pc.all(pc.string_is_ascii(labels)).as_py():
        labels = [text and unicodedata.normalize("NFC", text) for text in labels.to_pylist()]
    if len(labels) <= MOST_LABELS and not exact:
        labels = list(map(_one_spelling(labels, np.bincount(codes), role).get, labels))
    words = pd.Series(labels, dtype="str")
    if words.dtype == object:  # before pandas 3, whose gap is NaN
        words[words.isna()] = np.nan
    return pd.Categorical(words).take(codes) if exact else words.array.take(codes)


def _one_spelling(labels: list[str | None], counts: Positions, role: Role) -> dict[str, str]:
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for label, rows in zip(labels, counts.tolist(), strict=True):
        if label is not None:
            key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
            spellings[key][label] += rows
    if spellings.keys() <= {"true", "false"}:  # each program has its own case for these
        return {label: key.title() for key, uses in spellings.items() for label in uses}
    chosen = {}
    for key, uses in spellings.items():
        usual = max(uses, key=uses.__getitem__)
        for label, rows in uses.items():
            # Short codes that are common in both cases differ on purpose: the genes AA, Aa, aa.
            on_purpose = len(key) <= 2 and key != "no" and rows > uses[usual] / 3
            chosen[label] = label if on_purpose else usual
            if chosen[label] != label:
                merged = f"spellings such as {quote(label)} and {quote(usual)} read as one label"
                role.tell("label_case", f"{merged}; --category keeps them apart.")
    return chosen


def _why_codes(readings: Readings) -> str | None:
    """Why digits would lose something as numbers, if they would."""
    digits = readings.matches(r"^-?\d+$")
    if (readings.readable & ~digits).any():
        return None
    if readings.matches(r"^0\d\d").any():
        return "its leading zeros"
    too_long = np.abs(readings.under(".")[digits]) >= numbers.EXACT
    return "whole numbers too long to hold exactly" if too_long.any() else None


def _tell_units(texts: pa.Array, role: Role) -> None:
    found = pc.extract_regex(texts, f"(?P<unit>{numbers.UNIT})")
    units = sorted(found.drop_null().field("unit").unique().to_pylist())
    if len(units) > 1 or (units == ["%"] and found.null_count):
        shown = some(units) + (" or none" if found.null_count else "")
        remark = f"its values do not share one unit ({shown}), and were not converted."
        role.tell("mixed_units", remark, serious=True)
    elif units:
        role.tell("unit", f"read as numbers without the {units[0]} sign.")
