"""What the columns are, judged without the target: identifiers, constants, dates, subjects."""

import re
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fitdoctor.arrays import Index
from fitdoctor.models.roles import as_dates, is_free_text

ID_WORDS = {"id", "no", "nr", "row", "index", "idx", "key", "uuid", "guid", "unnamed", "instant"}
SUBJECT_WORDS = {
    "id", "subject", "subj", "patient", "participant", "person", "user", "customer", "client",
    "speaker", "student", "animal", "individual", "household", "device", "session", "account",
}  # fmt: skip
NAME_WORDS = {"code", "name", "number"}
LEAST_SUBJECTS = 10
MOST_COMPARED = 40  # columns
ALIKE, SOMEWHAT_ALIKE = 0.4, 0.25  # the mean share of the other columns that a level settles
SAMPLE_ROWS = 20_000


@dataclass(frozen=True)
class Subjects:
    column: Hashable
    codes: Index
    sure: bool  # else the rows of a level are only somewhat alike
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
        return distinct > 0.95 and (named or not is_free_text(head)) and as_dates(head) is None
    span = float(values.max()) - float(values.min()) + 1
    counts_rows = distinct == 1 and span <= 1.1 * len(values)
    is_year = values.min() > 1500 and values.max() < 2200 and span < 300
    return bool((named and distinct > 0.95) or (counts_rows and not is_year))


def constants(frame: pd.DataFrame) -> list[Hashable]:
    suspects = [name for name, column in frame.head(50).items() if _is_constant(column)]
    return [name for name in suspects if _is_constant(frame[name])]


def _is_constant(column: "pd.Series[Any]") -> bool:
    return (column.astype(str) if column.dtype == object else column).nunique(dropna=False) <= 1


def _dates(name: Hashable, column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    if column.dtype.kind in "iuf":  # a decimal year, or seconds since 1970
        named = _words(name)[-1:] in (["date"], ["timestamp"])
        return column if named and column.min() > 1000 else None
    return as_dates(column)


def date_column(frame: pd.DataFrame) -> "pd.Series[Any] | None":
    """The dates most likely to say when each row happened: the nearest to being sorted."""
    dates = [
        pd.Series(found, name=name)
        for name, column in frame.items()
        if (found := _dates(name, column)) is not None
        and found.notna().mean() > 0.9
        and found.nunique() >= 10
    ]

    def sortedness(column: "pd.Series[Any]") -> float:
        return abs(
            float(np.corrcoef(np.arange(len(frame)), pd.factorize(column, sort=True)[0])[0, 1])
        )

    return max(dates, key=sortedness, default=None)


def _names_a_subject(name: Hashable) -> bool:
    """As "customer_id" does; "customer_age" only measures one."""
    words = _words(name)[-2:]
    return bool(SUBJECT_WORDS & {*words}) and words[-1] in SUBJECT_WORDS | ID_WORDS | NAME_WORDS


def subjects(frame: pd.DataFrame) -> Subjects | None:
    """A column with many levels, within each of which the other columns stay alike."""
    found, others = [], None
    for name, column in frame.items():
        text, named = _is_text(column), _names_a_subject(name)
        if not (text or _is_whole(column)):
            continue
        if is_prefix := text and _is_identifier(name, column):
            column = column.astype(str).str.replace(r"[-_./ #]+[^-_./ #]*$", "", regex=True)
        codes = pd.factorize(column, sort=not text)[0]
        codes = np.where(codes < 0, codes.max() + np.cumsum(codes < 0), codes)
        sizes = np.bincount(codes)
        if not LEAST_SUBJECTS <= len(sizes) <= 0.7 * len(codes) or sizes.max() > 0.2 * len(codes):
            continue
        if _dates(name, column) is not None:
            continue
        others = _comparable(frame) if others is None else others
        alike = _likeness(others.drop(columns=[name], errors="ignore"), codes)
        # Traits that never change within a level say more than measurements that resemble.
        mean = max(alike.mean(), ALIKE * ((alike > 0.99).sum() >= 2)) if alike.size else 0.0
        if named or is_prefix or mean >= (SOMEWHAT_ALIKE if text else ALIKE):
            found.append(Subjects(name, codes, named or is_prefix or mean >= ALIKE, is_prefix))
    return max(found, key=lambda one: (one.sure, one.codes.max()), default=None)


def _comparable(frame: pd.DataFrame) -> pd.DataFrame:
    """Numbers as ranks, and other values as codes."""
    head = frame.iloc[:SAMPLE_ROWS, :MOST_COMPARED]
    return pd.DataFrame(
        {
            name: column.astype(float).rank().fillna(0).to_numpy()
            if column.dtype.kind in "biuf"
            else pd.factorize(column.astype(str))[0]
            for name, column in head.items()
        }
    )


def _likeness(others: pd.DataFrame, codes: Index) -> Any:
    """For each column that varies: how much nearer two rows of a level are than two of adjacent
    levels. A count or a size only orders its rows, so its neighbours are as near.
    """
    codes = codes[: len(others)]
    mixed = np.random.default_rng(0).permutation(len(codes))
    order = mixed[codes[mixed].argsort(kind="stable")]
    steps, same = np.diff(others.to_numpy(float)[order], axis=0) ** 2, np.diff(codes[order]) == 0
    if min(same.sum(), (~same).sum()) < LEAST_SUBJECTS - 1:
        return np.zeros(0)
    # A column that is nearly constant is alike within any levels.
    varies = (steps[~same] > 0).sum(axis=0) >= max(0.1 * (~same).sum(), 5)
    between = steps[~same].mean(axis=0)[varies]
    return (1 - steps[same].mean(axis=0)[varies] / between).clip(min=0)
