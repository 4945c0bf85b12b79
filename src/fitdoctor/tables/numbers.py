"""Numbers as people write them, under either decimal mark."""

import re
import unicodedata
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.tables.gaps import GAPS
from fitdoctor.tables.grid import blanked, matches, sample
from fitdoctor.tables.readings import OTHER, Readings

EXACT = 2**53  # floats hold every whole number below this
TWO_WAYS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"  # 1.234: about one, or over a thousand
UNIT = r"(?:[A-Z]{0,2}\$|[€£¥₹₩₽₺₪%]|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|BRL|SEK|PLN|kr\.?|zł)"
_DRESS = (
    ("[\u2212\u2013]", "-"),
    (r"^'|^=\"|\"$", ""),  # a spreadsheet's marks for "keep as text"
    (rf"^([-+(]?) ?{UNIT} ?", r"\1"),
    (rf" ?{UNIT}(\)?)$", r"\1"),
    (r"^\(([\d.,' ]+)\)$|^([\d.,' ]*\d)-$", r"-\1\2"),  # accountants' negatives
)


def _pattern(decimal: str) -> str:
    groups = f"[{OTHER[decimal]} '\u2019]"
    whole = rf"(?:\d+|[1-9]\d{{0,2}}(?:{groups}\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})"
    return rf"^[-+]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][-+]?\d+)?$"


_ANY_NUMBER = re.compile(f"{_pattern('.')}|{_pattern(',')}", re.ASCII)


def parse_numbers(texts: pa.Array) -> Readings:
    if matches(texts, r".-|[^\d.,-]").any():
        texts = pc.utf8_normalize(texts, "NFKC")  # no-break spaces, full-width digits
        for dress, plain in _DRESS:
            texts = pc.replace_substring_regex(texts, dress, plain)
    return Readings("number", texts, {mark: _read(texts, mark) for mark in ".,"})


def _read(texts: pa.Array, decimal: str) -> NDArray[np.float64]:
    valid = blanked(texts, ~matches(texts, _pattern(decimal)))
    for group in (OTHER[decimal], " ", "'", "\u2019"):
        valid = pc.replace_substring(valid, group, "")
    values = np.asarray(pc.replace_substring(valid, decimal, ".").cast(pa.float64()))
    return np.where(np.isfinite(values), values, np.nan)


def plain_numbers(cells: pa.ChunkedArray) -> tuple[NDArray[np.number], set[str]] | None:
    """The fast way for the usual column: its values and the mark they prove, if beyond doubt."""
    if cells.type in (pa.int64(), pa.float64()):
        values, rounded = np.asarray(cells), cells.type == pa.int64() and cells.null_count
        return None if (np.abs(values) >= (EXACT if rounded else np.inf)).any() else (values, set())
    glance = set(sample(cells) if cells.type == pa.string() else ())
    texts = glance - GAPS
    if not texts or not all(map(_ANY_NUMBER.match, texts)):
        return None
    marks = {mark for mark in ".," if any(mark in text for text in texts)}
    settled = any(re.search("[.,]", text) and not re.match(TWO_WAYS, text) for text in texts)
    if len(marks) > 1 or (marks and not settled):
        return None
    for gap in glance & GAPS:
        cells = blanked(cells, pc.equal(cells, gap))
    if marks == {","}:
        cells = pa.chunked_array(map(_swap_marks, cells.chunks), pa.string())
    elif not marks:
        padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 2))
        if pc.any(padded).as_py():
            return None
    try:
        values = np.asarray(cells.cast(pa.float64() if marks else pa.int64()))
    except pa.ArrowInvalid:
        return None
    if values.dtype.kind == "f" and (np.abs(values) >= (np.inf if marks else EXACT)).any():
        return None
    return values, marks


def _swap_marks(texts: pa.Array) -> pa.Array:
    """Commas become points, and points fail the cast. Far faster than replacing in each text."""
    valid, offsets, characters = texts.buffers()
    swapped = pa.py_buffer(characters.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    return pa.StringArray.from_buffers(len(texts), offsets, swapped, valid, offset=texts.offset)


def looks_like_number(text: str) -> bool:
    if not any(map(str.isdigit, text)):
        return False
    if _ANY_NUMBER.match(text):
        return True
    text = unicodedata.normalize("NFKC", text)
    for dress, plain in _DRESS:
        text = re.sub(dress, plain, text)
    return bool(_ANY_NUMBER.match(text))


def likely_marks(numbers: Readings) -> set[str]:
    """The decimal mark suggested by the whole numbers among values such as 1,234."""
    two_ways = numbers.two_ways
    if numbers.proven or not two_ways.any() or len(written := written_marks(numbers)) != 1:
        return set()
    (mark,) = written
    sizes = np.abs(numbers.under(mark))
    bare = sizes[numbers.readable & ~two_ways & (sizes > 0)]
    if bare.max(initial=0) >= 1000:  # would have had the mark, if it grouped thousands
        return {mark}
    # 870, 950, 1,020 runs on as thousands. As fractions, only the large values would be whole.
    runs_on = bare.max(initial=0) >= 100 and np.median(bare) > 2 * sizes[two_ways].min()
    return {OTHER[mark]} if runs_on else set()


def written_marks(numbers: Readings) -> set[str]:
    return {mark for mark in ".," if (numbers.matches(f"[{mark}]") & numbers.two_ways).any()}


def as_text(cell: object) -> str:
    """A stored value as text in which a point cannot be taken for a thousands mark."""
    if isinstance(cell, float):
        text = str(cell).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." and re.match(TWO_WAYS, text) else text
    return "" if cell is None else cell.isoformat() if isinstance(cell, date) else str(cell)
