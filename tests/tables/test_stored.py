"""Parquet, Feather and JSON Lines."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from fitdoctor.errors import InputError
from fitdoctor.tables import limits, load_table, read_table


def parquet(table, **options):
    file = io.BytesIO()
    pq.write_table(table, file, **{"compression": "zstd", **options})
    return file.getvalue()


def feather(table, compression="zstd"):
    file, options = io.BytesIO(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_file(file, table.schema, options=options) as writer:
        writer.write_table(table)
    return file.getvalue()


@pytest.mark.parametrize("save", [parquet, feather])
def test_stored_types(load, save):
    stored = pd.DataFrame(
        {
            " when ": pd.to_datetime(["2020-01-01 02:00+02:00"] * 2),
            "cost": [Decimal("1.25"), None],
            "flag": [True, False],
            "code": pd.Categorical(["1", "2"]),
            "text": ["1,5", "?"],
            "ratio": [1.234, float("inf")],
            "wait": pd.to_timedelta(["90s", None]),
            "list": [[1], [2]],
            "words": [["a"], []],
            "bytes": [b"\xff", b""],
        },
        index=[7, 3],
    )
    table = load(save(pa.table(stored)))
    assert table.frame.iloc[0].to_dict() == {
        "when": pd.Timestamp("2020-01-01"),
        "cost": 1.25,
        "flag": "True",
        "code": "1",
        "text": 1.5,
        "ratio": 1.234,
        "wait": 90,
    }
    assert [note.columns for note in table.notes] == [("list", "words", "bytes"), ("ratio",)]
    assert table.lines.tolist() == [1, 2]


@pytest.mark.parametrize("save", [parquet, feather])
@pytest.mark.parametrize(
    ("period", "unit", "start"),
    [
        ("2020-02", "M", "2020-02-01"),
        ("2020Q3", "Q", "2020-07-01"),
        ("1500", "Y", "1500-01-01"),
        ("2020-02-05", "W", "2020-02-03"),
        ("2020-02-05 13:00", "h", "2020-02-05T13"),
    ],
)
def test_a_period_is_its_start(load, save, period, unit, start):
    periods = pd.PeriodIndex([period, None], freq=unit)
    frame = load(save(pa.table(pd.DataFrame({"x": [1, 2], "p": periods}, periods)))).frame
    for place in (1, 2):
        np.testing.assert_array_equal(frame.iloc[:, place], np.array([start, "NaT"], "M8[us]"))


def test_other_ways_to_store_texts(load):
    words = pa.array(["a", "a", None, "longer than twelve bytes"])
    views = words.cast(pa.string_view())
    coded = pa.DictionaryArray.from_arrays([0, 1, None, 3], views)
    kinds = [views, coded, pa.compute.run_end_encode(words), words.cast(pa.large_string())]
    delta = {"use_dictionary": False, "column_encoding": {"x": "DELTA_BYTE_ARRAY"}}
    files = [feather(pa.table({"x": kind, "y": range(4)})) for kind in kinds]
    for file in (*files, parquet(pa.table({"x": words, "y": range(4)}), **delta)):
        assert load(file).frame["x"].fillna("-").tolist() == words.fill_null("-").to_pylist()


LONG, MANY = "x" * 20_000, 200_000  # 4 GB if spelt out


def repeated(values):
    return pa.DictionaryArray.from_arrays(np.zeros(MANY, np.int8), values)


def in_chunks(values, chunks):
    return pa.table({"x": pa.chunked_array([values] * chunks)})


def shared_views():
    """Every row points at the same bytes, as polars writes a repeated text."""
    polars = pytest.importorskip("polars")
    texts = polars.repeat(LONG, MANY, eager=True)
    return texts.to_arrow(compat_level=polars.CompatLevel.newest())


BOMBS = {
    "declared labels": lambda: parquet(pa.table({"x": repeated([LONG])})),
    "repeated text": lambda: parquet(in_chunks(pa.array([LONG] * 500), 120)),
    "shared prefixes": lambda: parquet(
        in_chunks(pa.array([LONG] * 500), 120),
        use_dictionary=False,
        column_encoding={"x": "DELTA_BYTE_ARRAY"},
    ),
    "lists of texts": lambda: parquet(in_chunks(pa.array([[LONG]] * 500), 120)),
    "runs of numbers": lambda: parquet(in_chunks(pa.array(np.zeros(10**6, bool)), 140)),
    "Feather labels": lambda: feather(pa.table({"x": repeated([LONG])})),
    "Feather runs": lambda: feather(
        pa.table({"x": pa.RunEndEncodedArray.from_arrays([MANY], [LONG])})
    ),
    "Feather views": lambda: feather(in_chunks(shared_views(), 1)),
    "Feather nulls": lambda: feather(in_chunks(pa.nulls(10**6), 140)),
    "Feather zstd": lambda: feather(in_chunks(pa.array([LONG] * 500), 120)),
    "Feather lz4": lambda: feather(in_chunks(pa.array([LONG] * 500), 120), "lz4"),
}


@pytest.fixture
def most_memory():
    """The peak of what Arrow allocates during the test."""
    usual = pa.default_memory_pool()
    POOLS.append(pa.proxy_memory_pool(usual))
    pa.set_memory_pool(POOLS[-1])
    yield POOLS[-1].max_memory
    pa.set_memory_pool(usual)


POOLS = []  # a pool must outlive its buffers


@pytest.mark.parametrize("bomb", BOMBS)
def test_a_small_file_that_expands_hugely_is_refused_unexpanded(load, bomb, most_memory):
    with pytest.raises(InputError, match="limit of 1,024 MiB"):
        load(BOMBS[bomb]())
    assert most_memory() < limits.MAX_BYTES / 4


def test_a_folder_of_parts(tmp_path):
    for part in range(12):
        numbers = [part, None] if part == 3 else [part, part]
        pd.DataFrame({"x": numbers, "y": "a"}).to_parquet(tmp_path / f"part.{part}.parquet")
    (tmp_path / "_SUCCESS").touch()
    (tmp_path / ".part.0.crc").touch()
    table = load_table(tmp_path)
    assert table.frame["x"][::2].tolist() == list(range(12))
    assert table.lines.tolist() == list(range(1, 25))


def test_partitions_become_columns(tmp_path):
    frame = pd.DataFrame({"x": [1.5, 2.5, 3.5], "zip": ["02134", "10001", "20002"]})
    frame["town"] = ["São Paulo", None, "a/b"]
    pq.write_to_dataset(pa.table(frame), tmp_path, partition_cols=["zip", "town"])
    pd.testing.assert_frame_equal(read_table(tmp_path).fillna("-"), frame.fillna("-"))


def test_parts_count_together(tmp_path, monkeypatch):
    for part in range(5):
        pd.DataFrame({"x": ["word" * 100] * 10}).to_parquet(tmp_path / str(part))
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("b.parquet", parquet(pa.table({"x": [1], "y": [2]})), "same columns"),
        ("b.csv", b"x\n1\n", "folder"),
        ("_delta_log", b"", "Delta"),
    ],
    ids=["columns", "text", "delta"],
)
def test_a_folder_that_is_not_one_table(tmp_path, name, content, cause):
    (tmp_path / "a.parquet").write_bytes(parquet(pa.table({"x": [1]})))
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_table(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_lines(load, encoding):
    text = (
        '{"x": 1.234, "id": 9007199254740993, "tags": ["a"]}\r\n\r\n'
        '{"id": null, "x": "?", "town": "Łódź"}\r\n'
        '{"x": 0.1, "id": 2, "day": "2020-04-13"}\r\n'
    )
    table = load(text.encode(encoding))
    assert table.frame.astype(object).where(table.frame.notna(), None).to_dict("list") == {
        "x": [1.234, None, 0.1],
        "id": ["9007199254740993", None, "2"],
        "town": [None, "Łódź", None],
        "day": [None, None, pd.Timestamp("2020-04-13")],
    }
    assert [note.columns for note in table.notes if note.serious] == [("tags",)]
    assert table.lines.tolist() == [1, 3, 4]
