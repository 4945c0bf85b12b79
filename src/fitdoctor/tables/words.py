"""Labels: one spelling for each, and gaps told from categories that resemble them."""

import unicodedata

import pyarrow as pa
import pyarrow.compute as pc

from fitdoctor.tables.gaps import GAPS
from fitdoctor.tables.grid import Positions, among, blanked
from fitdoctor.tables.notes import Note, about, quote
from fitdoctor.tables.numbers import looks_like_number

MOST_LABELS = 1000  # with more, a column holds names, keys or prose, where case may matter
# Beside these, "NA" is North America or Namibia.
REGIONS = ("EU", "EMEA", "APAC", "LATAM", "ASIA", "AF", "OC", "ZA", "BW", "GB", "US")


def tidy_labels(
    name: str, texts: pa.Array, counts: Positions, exact: bool, notes: list[Note]
) -> pa.Array:
    """The label for each distinct text, null for a gap. `exact` keeps "NA" and letter case."""
    labels = blanked(texts, among(texts, GAPS - {"NA"}))
    if (is_na := among(labels, ["NA"])).any():
        others = blanked(labels, is_na)
        if among(labels, REGIONS).any():
            notes.append(about("na_label", name, "'NA' read as a region; --missing NA overrides."))
        elif all(map(looks_like_number, others.drop_null()[:MOST_LABELS].to_pylist())):
            labels = others
        elif not exact:
            notes.append(about("na_gap", name, "'NA' read as a gap; --category keeps it."))
            labels = others
    if not pc.all(pc.string_is_ascii(labels)).as_py():
        composed = [text and unicodedata.normalize("NFC", text) for text in labels.to_pylist()]
        labels = pa.array(composed, pa.string())
    if exact or len(labels) > MOST_LABELS:
        return labels
    return pa.array(_one_spelling(name, labels.to_pylist(), counts, notes), pa.string())


def _one_spelling(
    name: str, labels: list[str | None], counts: Positions, notes: list[Note]
) -> list[str | None]:
    spellings: dict[str, dict[str, int]] = {}
    for label, rows in zip(labels, counts.tolist(), strict=True):
        if label is not None:
            key = " ".join(unicodedata.normalize("NFKC", label).casefold().split())
            uses = spellings.setdefault(key, {})
            uses[label] = uses.get(label, 0) + rows
    chosen: dict[str | None, str] = {}
    for key, uses in spellings.items():
        usual = max(uses, key=uses.__getitem__)
        for label, rows in uses.items():
            # Short codes that are common in both cases differ on purpose: the genes AA, Aa, aa.
            on_purpose = len(key) <= 2 and key != "no" and rows > uses[usual] / 3
            chosen[label] = label if on_purpose else usual
    if merged := [label for label, usual in chosen.items() if label and label != usual]:
        remark = (
            f"spellings such as {quote(merged[0])} and {quote(chosen[merged[0]])} read as one "
            "label; --category keeps them apart."
        )
        notes.append(about("label_case", name, remark))
    if spellings.keys() <= {"true", "false"}:  # each program has its own case for these
        return [label and label.capitalize() for label in labels]
    return [chosen.get(label) for label in labels]
