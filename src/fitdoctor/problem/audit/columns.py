"""What the columns are, judged without the target: identifiers, constants, dates, subjects."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.models.roles import is_free_text, stored_role
from fitdoctor.problem.arrays import Index

ID_WORDS = {"id", "no", "nr", "row", "index", "idx", "key", "uuid", "guid", "unnamed", "instant"}
SUBJECT_WORDS = {
    "id", "subject", "subj", "patient", "participant", "person", "user", "customer", "client",
    "speaker", "student", "animal", "individual", "household", "device", "session", "account",
}  # fmt: skip
NAME_WORDS = {"code", "name", "number"}
LEAST_SUBJECTS = 10
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Subjects:
    column: Hashable
    codes: Index
    sure: bool  # the name or the values say so; else the rows of a level merely look alike
    is_prefix: bool = False  # the subject is the start of an identifier, as in "S01_3"


def _words(name: Hashable) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))]


def _is_text(column: "pd.Series[Any]") -> bool:
    return pd.api.types.infer_dtype(column) in ("string", "categorical")


def _is_whole(column: "pd.Series[Any]") -> bool:
    kind = column.dtype.kind
    return kind in "iu" or (kind == "f" and bool((column.head(1000).dropna() % 1 == 0).all()))


def identifiers(frame: pd.DataFrame) -> list[Hashable]:
    """Columns that name the rows: a row counter, a code for each row, or one called an id."""
    found = [name for name, column in frame.items() if _is_identifier(name, column)]
    return found if len(found) < frame.shape[1] else []  # a lone counter is the feature of a trend


def _is_identifier(name: Hashable, column: "pd.Series[Any]") -> bool:
    text = _is_text(column)
    if not (text or _is_whole(column)) or len(values := column.dropna()) < 20:
        return False
    named = bool(ID_WORDS & {*_words(name)[:1], *_words(name)[-1:]})
    head = values.head(SAMPLE_ROWS)
    distinct = head.nunique() / len(head)
    if text:
        return distinct > 0.95 and (named or not is_free_text(head))
    span = float(values.max()) - float(values.min()) + 1
    counts_rows = distinct == 1 and span <= 1.1 * len(values)
    is_year = values.min() > 1500 and values.max() < 2200 and span < 300
    return bool((named and distinct > 0.95) or (counts_rows and not is_year))


def constants(frame: pd.DataFrame) -> list[Hashable]:
    suspects = [name for name, column in frame.head(50).items() if _is_constant(column)]
    return [name for name in suspects if _is_constant(frame[name])]


def _is_constant(column: "pd.Series[Any]") -> bool:
    return (column.astype(str) if column.dtype == object else column).nunique(dropna=False) <= 1


def _is_date(name: Hashable, column: "pd.Series[Any]") -> bool:
    if column.dtype.kind in "iuf":  # a decimal year, or seconds since 1970
        return _words(name)[-1:] in (["date"], ["timestamp"]) and bool(column.min() > 1000)
    return stored_role(column) == "date"


def date_column(frame: pd.DataFrame) -> Hashable | None:
    """The date column most likely to say when each row happened: the nearest to being sorted."""
    dates = [
        name
        for name, column in frame.items()
        if _is_date(name, column) and column.notna().mean() > 0.9 and column.nunique() >= 10
    ]
    rows = np.arange(len(frame))

    def sortedness(name: Hashable) -> float:
        return abs(float(np.corrcoef(rows, pd.factorize(frame[name], sort=True)[0])[0, 1]))

    return max(dates, key=sortedness, default=None)


def _names_a_subject(name: Hashable) -> bool:
    """As "customer_id" does; "customer_age" only measures one."""
    words = _words(name)[-2:]
    return bool(SUBJECT_WORDS & {*words}) and words[-1] in SUBJECT_WORDS | ID_WORDS | NAME_WORDS


def subjects(frame: pd.DataFrame) -> Subjects | None:
    """A column with many levels of a few rows each, which may be repeated measurements."""
    found = []
    for name, column in frame.items():
        text, named = _is_text(column), _names_a_subject(name)
        if not (text or (named and _is_whole(column))):
            continue
        if is_prefix := text and _is_identifier(name, column):
            column = column.astype(str).str.replace(r"[-_./ #]+[^-_./ #]*$", "", regex=True)
        codes = pd.factorize(column)[0]
        codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        sizes = np.bincount(codes)
        if not LEAST_SUBJECTS <= len(sizes) <= 0.7 * len(codes) or sizes.max() > 0.2 * len(codes):
            continue
        if named or is_prefix or (len(sizes) >= 20 and _rows_look_alike(frame, codes)):
            found.append(Subjects(name, codes, named or is_prefix, is_prefix))
    return max(found, key=lambda one: (one.sure, one.codes.max()), default=None)


def _rows_look_alike(frame: pd.DataFrame, codes: Index) -> bool:
    """Whether most numeric columns vary between the levels rather than within them."""
    numbers = frame.head(SAMPLE_ROWS).select_dtypes("number", exclude="timedelta")
    if numbers.empty:
        return False
    within = numbers.groupby(codes[: len(numbers)]).var().mean()
    return bool((within / numbers.var()).median() < 0.3)
