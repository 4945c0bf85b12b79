"""Parquet, Feather and JSON Lines as a grid that keeps the file's own types."""

import io
import re
from itertools import accumulate, chain
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.parquet import ParquetFile

from fitdoctor.errors import InputError
from fitdoctor.tables import limits
from fitdoctor.tables.grid import Grid, Positions
from fitdoctor.tables.header import unique_names
from fitdoctor.tables.notes import Note, some
from fitdoctor.tables.numbers import as_text
from fitdoctor.tables.source import read_bytes, refusing


def read_stored(source: bytes | Path, kind: str, notes: list[Note]) -> Grid:
    pa.array(pd.PeriodIndex([], freq="D"))  # makes pandas teach Arrow its types
    with refusing(f"The {kind} file is damaged or cut short", pa.ArrowException, TypeError):
        table = _folder(source) if isinstance(source, Path) else READERS[kind](source)
    columns, unread = {}, []
    for name, column in zip(unique_names(table.column_names, notes), table.columns, strict=True):
        if name.startswith("__index_level_") and pa.types.is_integer(column.type):
            continue  # pandas' row numbers
        try:
            columns[name] = pa.chunked_array([*map(_plain, column.chunks)] or [[]])
        except pa.ArrowException:
            unread.append(name)
    if unread:
        message = f"Left out {some(unread)}: nested or binary data, not numbers, dates or words."
        notes.append(Note("unreadable_column", tuple(unread), message, serious=True))
    lines = np.arange(len(table))
    if kind == "JSON Lines" and isinstance(source, bytes):
        lines = np.flatnonzero([not line.isspace() for line in io.BytesIO(source)])
    return Grid(pa.table(columns), lines + 1)


def _plain(values: pa.Array) -> pa.Array:
    """As whole numbers, floats, moments, texts or declared labels."""
    stored = values.type
    if pa.types.is_dictionary(stored):
        labels = _plain(values.dictionary).cast(pa.string())
        return pa.DictionaryArray.from_arrays(values.indices, labels)
    if pa.types.is_run_end_encoded(stored):
        return _plain(pc.run_end_decode(values))
    if getattr(stored, "extension_name", None) == "pandas.period":
        return pa.array(values.to_pandas().array.asfreq("us", "start").asi8.view("datetime64[us]"))
    if pa.types.is_duration(stored):
        return pa.array(values.to_pandas().dt.total_seconds())
    if pa.types.is_floating(stored) or pa.types.is_decimal(stored):
        return values.cast(pa.float64())
    if pa.types.is_timestamp(stored) or pa.types.is_date(stored):
        return values.cast(pa.timestamp("us"), safe=False)
    fits = pa.types.is_integer(stored) and stored != pa.uint64()
    return values.cast(pa.int64() if fits else pa.string())


def _checked_size(table: pa.Table) -> int:
    """Check the size with every value spelt out, at 8 bytes a cell or more, and return it."""
    limits.check_shape(*table.shape)
    size = sum(max(8 * len(column), sum(map(_size, column.chunks))) for column in table.columns)
    limits.check_bytes(size)
    return size


def _size(values: pa.Array, uses: Positions | int = 1) -> int:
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


def _parquet(data: bytes) -> pa.Table:
    file = ParquetFile(pa.BufferReader(data))
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    chunks = [group.column(place) for group in groups for place in range(group.num_columns)]
    limits.check_shape(file.metadata.num_rows, file.metadata.num_columns)
    limits.check_bytes(sum(max(8 * one.num_values, one.total_uncompressed_size) for one in chunks))
    # Those sizes count a repeated text once. So texts are read as dictionaries, and measured before
    # they are spelt out. What Arrow cannot read so is measured a few rows at a time.
    leaves = [leaf for leaf in file.schema if "BYTE" in leaf.physical_type and leaf.precision < 1]
    texts = {leaf.path for leaf in leaves}
    compact = texts & {leaf.name for leaf in leaves if leaf.physical_type == "BYTE_ARRAY"}
    compact -= {one.path_in_schema for one in chunks if "DELTA" in str(one.encodings)}
    batches = file.iter_batches(256, columns=[*texts - compact]) if texts - compact else ()
    for size in accumulate(batch.nbytes for batch in batches):
        limits.check_bytes(size)
    table = ParquetFile(pa.BufferReader(data), read_dictionary=compact).read()
    table.validate(full=True)
    _checked_size(table)
    spelt = [
        column if column.type.id == stored.id else column.cast(column.type.value_type)
        for column, stored in zip(table.columns, file.schema_arrow.types, strict=True)
    ]
    return pa.table(spelt, names=table.column_names)


def _folder(folder: Path) -> pa.Table:
    """The parts that Spark, Dask or pandas write, with each folder key=value as a column."""
    if (folder / "_delta_log").exists():
        raise InputError(f"{folder} is a Delta table, which keeps old parts. Save it as Parquet.")
    parts, size = {}, 0
    for path in folder.rglob("*"):
        steps = path.relative_to(folder).parts
        if path.is_dir() or any(step[0] in "._" and "=" not in step for step in steps):
            continue
        if not (data := read_bytes(path)).startswith(b"PAR1"):
            raise InputError(f"{folder} is a folder, and not of Parquet parts. Name a file in it.")
        part = _parquet(data)
        for key, value in (step.split("=", 1) for step in steps[:-1] if "=" in step):
            if key not in part.column_names:
                label = unquote(value).replace("__HIVE_DEFAULT_PARTITION__", "")
                part = part.append_column(key, pa.repeat(label, len(part)))
        limits.check_bytes(size := size + _checked_size(part))
        parts[re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))] = part  # 2 before 10
    if len({frozenset(part.column_names) for part in parts.values()}) != 1:
        raise InputError(f"{folder} is a folder, and not of parts with the same columns.")
    return pa.concat_tables([parts[name] for name in sorted(parts)], promote_options="permissive")


def _feather(data: bytes) -> pa.Table:
    # Arrow unpacks a batch whole. Each LZ4 or Zstandard frame in it follows its unpacked size.
    words = np.frombuffer(data, "<u8", len(data) // 8)
    frames = np.flatnonzero(np.isin(words.view("<u4")[::2], (0x184D2204, 0xFD2FB528)))
    sizes = words[frames[words[frames] >= 2**32] - 1]
    limits.check_bytes(int(sizes[sizes < 2**36].sum()))
    table = pa.ipc.open_file(data).read_all()
    table.validate(full=True)
    _checked_size(table)
    return table


def _json_lines(data: bytes) -> pa.Table:
    """Through pandas: Arrow's reader refuses a word among numbers."""
    records = pd.read_json(io.BytesIO(data), typ="series", lines=True, precise_float=True).tolist()
    columns = dict.fromkeys(chain.from_iterable(records))
    limits.check_shape(len(records), len(columns))
    for name in columns:
        values = [record.get(name) for record in records]
        try:
            columns[name] = pa.array(values)
        except (pa.ArrowException, OverflowError):
            columns[name] = pa.array(map(as_text, values))
    return pa.table(columns)


READERS = {"Parquet": _parquet, "Feather": _feather, "JSON Lines": _json_lines}
