"""What to call the columns that come out of a fitted step."""

from typing import Any

import numpy as np
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import Pipeline


def output_names(step: Any, names: list[str], width: int | None = None) -> list[str]:
    """A step that names nothing, but keeps the number of columns, is taken to keep them."""
    try:
        given = None if hasattr(step, "feature_names_in_") else names
        names = [str(name).rpartition("__")[2] for name in step.get_feature_names_out(given)]
    except (AttributeError, ValueError):
        if isinstance(step, ColumnTransformer):
            names = _side_by_side(step, np.array(names))
        elif isinstance(step, Pipeline):
            for _, inner in step.steps:
                names = output_names(inner, names)
    return names if width in (None, len(names)) else [f"column {at}" for at in range(width or 0)]


def _side_by_side(step: Any, names: Any) -> list[str]:
    found = []
    for label, part, columns in step.transformers_:
        own = np.atleast_1d(names if isinstance(columns, slice) else columns)
        own = names[own] if own.dtype.kind in "bi" else own
        span = step.output_indices_[label]
        found += output_names(part, [str(name) for name in own], span.stop - span.start)
    return found
