"""How large a table may be. Each is checked before the memory it guards is spent."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fitdoctor.errors import InputError

MAX_BYTES = 2**30
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES / 2**20:,.0f} MiB, unpacked. "
            "Diagnose a random sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save the columns that the model uses."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Diagnose a random sample of its rows."
        )


def check_table(table: pa.Table) -> int:
    """Check the size with every value spelt out, at 8 bytes a cell or more, and return it."""
    check_shape(*table.shape)
    size = sum(max(8 * len(column), sum(map(_size, column.chunks))) for column in table.columns)
    check_bytes(size)
    return size


def _size(values: pa.Array, uses: NDArray[np.intp] | int = 1) -> int:
    if pa.types.is_dictionary(values.type):
        texts = values.dictionary
        return _size(texts, np.bincount(values.indices.drop_null(), minlength=len(texts)))
    if pa.types.is_run_end_encoded(values.type):
        return _size(values.values, np.diff(values.run_ends, prepend=0))
    if len(values) and values.type in (pa.string_view(), pa.binary_view()):
        lengths = np.frombuffer(values.buffers()[1], np.int32, 4 * len(values))[::4]
    elif values.type in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        lengths = pc.binary_length(values).fill_null(0).to_numpy()
    else:
        return int(values.nbytes * np.mean(uses)) if len(values) else 0
    return int((lengths * uses).sum())
