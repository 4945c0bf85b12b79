"""Any dense input as a pandas frame."""

from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd


def as_pandas(X: Any) -> pd.DataFrame:
    """Columns of an array are numbered; a list of texts is one column."""
    if isinstance(X, pd.DataFrame):
        return X
    if nw.dependencies.is_into_dataframe(X):
        frame: pd.DataFrame = nw.from_native(X, eager_only=True).to_pandas()
        return frame
    if isinstance(X, np.ndarray) and X.dtype.kind in "biuf":
        return pd.DataFrame(X.reshape(len(X), -1), copy=False)
    return pd.DataFrame(list(X)).infer_objects()


def column_names(X: Any) -> list[str]:
    """What to call each column of X when talking to people."""
    if nw.dependencies.is_into_dataframe(X):
        return [str(name) for name in getattr(X, "column_names", X.columns)]
    shape: tuple[int, ...] = getattr(X, "shape", (0,))
    return [f"x{place}" for place in range(shape[1])] if len(shape) > 1 else ["text"]
