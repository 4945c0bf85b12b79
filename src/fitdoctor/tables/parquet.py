"""A Parquet file as a grid that keeps the file's own types."""

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from fitdoctor.errors import InputError
from fitdoctor.tables import limits
from fitdoctor.tables.grid import Grid
from fitdoctor.tables.names import unique_names
from fitdoctor.tables.notes import Note, about


def read_parquet(data: bytes, notes: list[Note]) -> Grid:
    try:
        file = pyarrow.parquet.ParquetFile(pa.BufferReader(data))
        meta = file.metadata
        limits.check_shape(meta.num_rows, meta.num_columns)
        groups = map(meta.row_group, range(meta.num_row_groups))
        limits.check_bytes(sum(group.total_byte_size for group in groups))
        table = file.read()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged or cut short: {error}") from None
    columns = {}
    for name, column in zip(unique_names(table.column_names, notes), table.columns, strict=True):
        if name.startswith("__index_level_"):  # pandas' unnamed row labels
            continue
        try:
            columns[name] = column.cast(_plain_type(column.type), safe=False)
            columns[name].validate(full=True)
        except pa.ArrowException:
            columns.pop(name, None)
            remark = f"left out, as it holds {column.type}, not numbers, dates or words."
            notes.append(about("unreadable_column", name, remark, serious=True))
    return Grid(pa.table(columns), np.arange(1, len(table) + 1))


def _plain_type(stored: pa.DataType) -> pa.DataType:
    if pa.types.is_floating(stored) or pa.types.is_decimal(stored):
        return pa.float64()
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        return pa.timestamp("us")
    if pa.types.is_dictionary(stored):
        return stored
    return pa.int64() if _fits_int64(stored) else pa.string()


def _fits_int64(stored: pa.DataType) -> bool:
    return bool(
        pa.types.is_duration(stored) or (pa.types.is_integer(stored) and stored != pa.uint64())
    )
