"""Labels: one spelling for each, and gaps told from categories that resemble them."""

import unicodedata
from collections import Counter, defaultdict

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitdoctor.tables.gaps import GAPS
from fitdoctor.tables.grid import Positions, Values, among, blanked
from fitdoctor.tables.notes import Role, quote
from fitdoctor.tables.numbers import looks_like_number

MOST_LABELS = 1000  # with more, a column holds names, keys or prose, where case may matter
# Beside these, "NA" is North America or Namibia.
REGIONS = ("EU", "EMEA", "APAC", "LATAM", "ASIA", "AF", "OC", "ZA", "BW", "GB", "US")


def as_labels(texts: pa.Array, codes: Positions, role: Role) -> Values:
    """Row i holds texts[codes[i]]. A forced category keeps "NA" and letter case."""
    labels, exact = blanked(texts, among(texts, GAPS - {"NA"})), role.kind == "category"
    if (is_na := among(labels, ["NA"])).any():
        others = blanked(labels, is_na)
        if among(labels, REGIONS).any():
            role.tell("na_label", "'NA' read as a region; --missing NA overrides.")
        elif all(map(looks_like_number, others.drop_null()[:MOST_LABELS].to_pylist())):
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
