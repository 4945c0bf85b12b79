"""What each column of a table is to a model."""

import warnings
from collections.abc import Hashable
from typing import Any, Literal

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from fitdoctor.arrays import as_pandas
from fitdoctor.models.levels import MOST_LEVELS

Role = Literal["number", "category", "many-valued", "date", "text"]

FREE_TEXT_WORDS = 4


def find_roles(X: Any) -> dict[Hashable, Role]:
    """Each column's role. Decide it once: a role that followed the row count would bend curves."""
    return {name: _role(column) for name, column in as_pandas(X).items()}


def stored_role(column: "pd.Series[Any]") -> Role:
    if column.dtype.kind in "biufm":
        return "number"
    if isinstance(column.dtype, pd.StringDtype):
        return "category"
    kind = pd.api.types.infer_dtype(column)
    if kind in ("integer", "floating", "mixed-integer-float", "decimal"):
        return "number"
    return "date" if kind in ("datetime64", "datetime", "date", "period") else "category"


def as_dates(column: "pd.Series[Any]") -> "pd.Series[Any] | None":
    """A column of dates, or of text that the reader of files would take for dates."""
    if stored_role(column) != "category":
        return column if stored_role(column) == "date" else None
    if not column.head(100).astype("string").str.contains(r"\d\D+\d|\d{4}").any():
        return None  # spares the reader's import
    from fitdoctor.tables import text_as_dates

    return text_as_dates(column)


def date_format(column: "pd.Series[Any]") -> str | None:
    """The format that reads any subset of a text column as the reader reads the whole."""
    if stored_role(column) != "category" or (dates := as_dates(column)) is None:
        return None
    texts, dates = column[dates.notna()].astype(str), dates.dropna()
    with warnings.catch_warnings(action="ignore"):
        guesses = [guess_datetime_format(texts.iloc[0], dayfirst=day) for day in (False, True)]
    days = pd.to_datetime(dates, utc=True).dt.normalize()
    for guess in filter(None, ["ISO8601", *guesses]):
        read = pd.to_datetime(texts, format=guess, errors="coerce", utc=True).dt.normalize()
        if ((read - days).abs() <= pd.Timedelta(days=1)).all():
            return guess
    return None


def is_mixed(column: "pd.Series[Any]") -> bool:
    return column.dtype == object and pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")


def is_free_text(column: "pd.Series[Any]") -> bool:
    return bool(column.head(1000).astype(str).str.count(r"\S+").mean() >= FREE_TEXT_WORDS)


def _role(column: "pd.Series[Any]") -> Role:
    if (role := stored_role(column)) != "category":
        return role
    if date_format(column):
        return "date"
    levels = pd.Series(column.dropna().astype(str).unique())
    if len(levels) <= MOST_LEVELS:
        return "category"
    return "text" if is_free_text(levels) and column.dtype != "category" else "many-valued"
