"""The reader's typing, for a column that is already in a pandas frame."""

import numpy as np
import pandas as pd
import pyarrow as pa

from fitdoctor.tables.columns import Ready, Role, survey
from fitdoctor.tables.conventions import date_order
from fitdoctor.tables.dates import are_stamps, looks_like_date
from fitdoctor.tables.gaps import is_gap


def text_as_dates(column: pd.Series) -> pd.Series | None:
    """A column of text as the reader's dates; None if it is not, or has no sure day and month."""
    name, glance = str(column.name), column.iloc[:: len(column) // 100 + 1].dropna().tolist()
    if column.dtype.kind not in "OU" or not all(isinstance(cell, str) for cell in glance):
        return None
    glance = [text for text in map(str.strip, glance) if not is_gap(text)]
    if glance and not any(map(looks_like_date, glance)) and not are_stamps(name, glance):
        return None
    try:
        cells = pa.array(column.astype(object), pa.string())
        found = survey(pa.chunked_array([cells]), Role(name), (), [])
    except (pa.ArrowException, ValueError):  # not text throughout, or stamps that name no day
        return None
    if isinstance(found, Ready):
        moments = found.values
    elif found.parsed and found.parsed.kind == "date" and len(found.parsed.proven) < 2:
        order, guessed, _ = date_order(found.parsed, None, set())
        moments = np.array([]) if guessed else found.parsed.under(order)[found.codes]
    else:
        return None
    is_date = moments.dtype.kind == "M"
    return pd.Series(moments, column.index, name=column.name, copy=True) if is_date else None
