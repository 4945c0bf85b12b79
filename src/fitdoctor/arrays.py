"""Access that treats arrays, sparse matrices, frames and lists alike."""

import math
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fitdoctor.errors import InputError

Floats = NDArray[np.float64]
Index = NDArray[np.intp]


def count_rows(values: Any) -> int:
    return int(values.shape[0]) if hasattr(values, "shape") else len(values)


def take(values: Any, rows: Index) -> Any:
    """A copy of these rows, of the same type as `values`."""
    if values is None:
        return None
    if isinstance(values, np.ndarray):
        # ndarray.take first copies the whole of an array that is not in row order.
        return values.take(rows, axis=0) if values.flags.c_contiguous else values[rows]
    if isinstance(values, pd.DataFrame | pd.Series):
        return values.take(rows)
    if isinstance(values, list | tuple):
        return [values[row] for row in rows]
    if sparse.issparse(values):
        return values.tocsr()[rows]
    if nw.dependencies.is_into_dataframe(values):
        return nw.from_native(values, eager_only=True)[rows].to_native()
    return values[rows]


def thin(rows: Index, most: int) -> Index:
    """Every k-th of these rows, so that no more than `most` are left."""
    return rows[:: -(-len(rows) // most)]


def take_per_row(params: dict[str, Any], rows: Index, total: int) -> dict[str, Any]:
    """Cut the parameters that have a value per row; pass the others on."""

    def per_row(value: Any) -> bool:
        sized = isinstance(value, list | tuple) or len(getattr(value, "shape", ())) > 0
        return sized and count_rows(value) == total

    return {name: take(value, rows) if per_row(value) else value for name, value in params.items()}


def as_float64(X: Any) -> Floats | None:
    """X as a dense matrix, if scikit-learn would compute on it in double precision."""
    if isinstance(X, np.ndarray):
        dtypes = [X.dtype]
    elif isinstance(X, pd.DataFrame):
        dtypes = list(set(X.dtypes))
    elif nw.dependencies.is_into_dataframe(X):
        return as_float64(nw.from_native(X, eager_only=True).to_numpy())
    else:
        return None
    if X.ndim != 2 or not X.size or not all(isinstance(dtype, np.dtype) for dtype in dtypes):
        return None
    if not all(dtype.kind in "biuf" for dtype in dtypes):
        return None
    common = np.result_type(*dtypes)
    if common.kind == "f" and common != np.float64:
        return None
    return np.asarray(X, dtype=np.float64)


def size_in_bytes(X: Any) -> int:
    """Roughly the memory of X as a model sees it."""
    if sparse.issparse(X):
        return int(X.nnz) * 12
    return math.prod(map(int, X.shape)) * 8 if hasattr(X, "shape") else 100 * len(X)


def stack(first: Any, second: Any) -> Any:
    """The rows of `second` below those of `first`."""
    if nw.dependencies.is_into_dataframe(first) and type(first) is type(second):
        top, bottom = (nw.from_native(frame, eager_only=True) for frame in (first, second))
        if missing := [name for name in top.columns if name not in bottom.columns]:
            raise InputError(f"The test table lacks the column {missing[0]!r}.")
        if isinstance(first, pd.DataFrame):
            return pd.concat([first, second[first.columns]], ignore_index=True)
        return nw.concat([top, bottom.select(top.columns)]).to_native()
    same_width = getattr(first, "shape", ())[1:] == getattr(second, "shape", ())[1:]
    if not same_width or hasattr(first, "columns"):
        raise InputError("The test table must be of the same kind as X, with the same columns.")
    if sparse.issparse(first):
        return sparse.vstack([first, second], format="csr")
    return np.concatenate([first, second]) if isinstance(first, np.ndarray) else [*first, *second]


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
