"""What each column of a table is to a model."""

from collections.abc import Hashable
from typing import Any, Literal

import pandas as pd

from fitdoctor.models.frames import as_pandas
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


def is_mixed(column: "pd.Series[Any]") -> bool:
    return column.dtype == object and pd.api.types.infer_dtype(column) in ("mixed", "mixed-integer")


def is_free_text(column: "pd.Series[Any]") -> bool:
    return bool(column.head(1000).astype(str).str.count(r"\S+").mean() >= FREE_TEXT_WORDS)


def _role(column: "pd.Series[Any]") -> Role:
    if (role := stored_role(column)) != "category":
        return role
    levels = pd.Series(column.dropna().astype(str).unique())
    if len(levels) <= MOST_LEVELS:
        return "category"
    return "text" if is_free_text(levels) and column.dtype != "category" else "many-valued"
