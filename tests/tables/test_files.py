"""Sources, formats, limits and files that hold no table."""

import bz2
import gzip
import io
import lzma
import random
import re
import sys
import zipfile

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from fitdoctor.errors import InputError
from fitdoctor.tables import ReadOptions, ReadWarning, limits, read_table


def test_standard_input_and_one_warning_for_each_doubt(monkeypatch):
    data = gzip.compress(b"Title\nx;y\n1.234;a\n2.345;b\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    with pytest.warns(ReadWarning, match="--decimal") as caught:
        assert read_table("-")["y"].tolist() == ["a", "b"]
    assert len(caught) == 1


def zipped(data, name="table.csv", **others):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in {name: data, **others}.items():
            archive.writestr(member, content)
    return file.getvalue()


def saved(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


TABLE = pd.DataFrame({"x": [1.5, 2.5, 4.0], "y": [3, 1, 7]})
PACKINGS = {
    "gzip": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
    "zip": zipped,
    "zip of a Mac": lambda data: zipped(data, "a/t", **{"a/": "", "__MACOSX/a/._t": "\0"}),
    "zip of gzip": lambda data: zipped(gzip.compress(data)),
}


@pytest.mark.parametrize("packing", PACKINGS)
@pytest.mark.parametrize("writer", ["to_csv", "to_parquet", "to_excel"])
def test_a_packed_file(load, packing, writer):
    data = PACKINGS[packing](saved(getattr(TABLE, writer), index=False))
    pd.testing.assert_frame_equal(load(data).frame, TABLE)


@pytest.mark.parametrize("packing", PACKINGS)
def test_a_packed_file_that_is_cut_short(load, packing):
    data = PACKINGS[packing]("".join(f"{row},{row**2}\n" for row in range(999)).encode())
    with pytest.raises(InputError, match=f"{packing.split()[0]}.*cut short"):
        load(data[:-30])


@pytest.mark.parametrize(
    "names",
    [
        "<OPEN>,<HIGH>",
        "<DATE>\t<TIME>",
        "<a> <b>",
        "<table>;<br/>",
        "{x},{y}",
        "[x],[y]",
        "BMI (kg/m²),age",
        "ID3,MZ",
        "PAR1,PAR2",
        "ORC,BZh1",
    ],
)
def test_names_that_resemble_another_format(load, names):
    separator = re.search("[,;\t]| (?=<)", names)[0]
    frame = load(names + f"\n1.5{separator}2\n3.5{separator}4\n").frame
    assert (list(frame), len(frame)) == (names.split(separator), 2)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \n\n", "empty"),
        (b",,\n,,\n", "no table"),
        (b"x,y\n", "no rows"),
        (b"x,y", "no rows"),
        (random.Random(0).randbytes(5000), "not CSV"),
        (b"<!DOCTYPE html>\n<p>Sign in</p>", "HTML"),
        (b'[{"x": 1}]', "JSON"),
        (TABLE.to_json().encode(), "JSON"),
        (TABLE.to_json(indent=2).encode("utf-16"), "JSON"),
        (TABLE.to_html().encode(), "HTML"),
        (b"<rows>\n<row x='1'/>\n</rows>", "XML"),
        (b"@relation trees\n@attribute x numeric\n@data\n1\n", "ARFF"),
        (b"% A remark\n%\n\n" * 900 + b"@RELATION trees\n", "ARFF"),
        (b"+1 1:0.5 3:-1e-05\n-1 2:1\n", "LIBSVM"),
        (b"version https://git-lfs.github.com/spec/v1\n", "LFS"),
        (b"SQLite format 3\0", "SQLite"),
        (saved(TABLE.to_stata), "Stata"),
        (saved(TABLE.to_stata, version=118), "Stata"),
        (saved(TABLE.to_pickle), "pickle"),
        (saved(np.save, arr=TABLE), "NumPy"),
        (saved(TABLE.to_csv, compression={"method": "tar", "archive_name": "t"}), "tar"),
        (gzip.compress(b"X\n\0\0\0\3"), "R data"),
        (zipped("x\n1", **{"test.csv": "x\n2"}), "'table.csv', 'test.csv'"),
        (zipped("", "[Content_Types].xml"), "not a readable workbook"),
        (gzip.compress(b"x,y\n1,2\n")[:-9], "gzip"),
        (saved(TABLE.to_feather)[:-30], "Feather"),
        (saved(TABLE[:0].to_feather), "no rows"),
        (saved(TABLE[:0].to_parquet), "no rows"),
        (b'{"x": 1}\n{"x": 2}\n{"x":', "JSON Lines"),
        (b'{"x": 1}\n{"x": 2}\n3\n', "JSON Lines"),
        (b"PAR1\0\0", "Parquet"),
        (b"PK\x03\x04\0\0", "workbook"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_holds_no_table(load, content, cause):
    with pytest.raises(InputError, match=cause):
        load(content)


def test_a_path_that_is_no_file(tmp_path):
    (tmp_path / "houses.csv").touch()
    with pytest.raises(InputError, match="folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'houses"):
        read_table(tmp_path / "house.csv")


@pytest.mark.parametrize("pack", [bytes, *PACKINGS.values()])
def test_the_size_limit_counts_unpacked_bytes(load, monkeypatch, pack):
    data = pack(b"x,y\n" + b"1,2\n" * 5000)
    assert len(load(data).frame) == 5000
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        load(data)


def test_shape_limits(load):
    with pytest.raises(InputError, match="20,001 columns"):
        load(("x," * limits.MAX_COLUMNS + "x\n") * 2)
    with pytest.raises(InputError, match="cells"):
        load("x," * 9999 + "x\n" + "1," * 9999 + "1" + "\n" * 30_000)


@pytest.mark.parametrize(
    ("option", "value"),
    [("separator", ";;"), ("header", -1), ("decimal", ";"), ("date_order", "x"), ("encoding", "x")],
)
def test_a_bad_option_names_its_flag(option, value):
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')}"):
        ReadOptions(**{option: value})
