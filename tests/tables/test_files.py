"""Sources, formats, limits and files that hold no table."""

import gzip
import io
import random
import sys
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from fitdoctor.errors import InputError
from fitdoctor.tables import ReadOptions, ReadWarning, limits, read_table


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def test_standard_input_and_one_warning_for_each_doubt(monkeypatch):
    data = gzip.compress(b"Title\nx;y\n1.234;a\n2.345;b\n")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    with pytest.warns(ReadWarning, match="--decimal") as caught:
        assert read_table("-")["y"].tolist() == ["a", "b"]
    assert len(caught) == 1


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le"])
def test_the_first_accent_comes_late(load, encoding):
    text = "x,town\n" + "1,Oslo\n" * 40_000 + "2,Besançon\n"
    assert load(text.encode(encoding)).frame["town"].iloc[-1] == "Besançon"


def test_a_named_encoding(load):
    data = "x,town\n1,Łódź\n".encode("cp1250")
    assert load(data, encoding="cp1250").frame["town"][0] == "Łódź"
    with pytest.raises(InputError, match="--encoding"):
        load(data, encoding="utf-8")


def test_a_workbook_is_tidied_like_text(load):
    rows = [["Report"], [], [" x ", "y"], [1.234, "1,5"], [2.5, "n/a"], [7, 2], ["Total", 3.5]]
    data = workbook(Cover=[["Hello"]], Data=rows, Other=[["z"], [1.234]])
    table = load(data)
    assert table.frame.equals(pd.DataFrame({"x": [1.234, 2.5, 7], "y": [1.5, None, 2]}))
    assert "'Data'" in table.notes[0].message
    for sheet in ("other", 3):
        assert load(data, sheet=sheet, decimal=",").frame["z"].tolist() == [1.234]
    with pytest.raises(InputError, match="Did you mean 'Data'"):
        load(data, sheet="Dta")


def test_parquet_types(load):
    stored = pd.DataFrame(
        {
            " when ": pd.to_datetime(["2020-01-01 02:00+02:00"] * 2),
            "cost": [Decimal("1.25"), None],
            "flag": [True, False],
            "code": pd.Categorical(["1", "2"]),
            "text": ["1,5", "?"],
            "ratio": [1.234, float("inf")],
            "list": [[1], [2]],
        },
        index=[7, 3],
    )
    table = load(stored.to_parquet())
    assert table.frame.iloc[0].to_dict() == {
        "when": pd.Timestamp("2020-01-01"),
        "cost": 1.25,
        "flag": "True",
        "code": "1",
        "text": 1.5,
        "ratio": 1.234,
    }
    assert [note.columns for note in table.notes] == [("list",), ("ratio",)]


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
        (gzip.compress(b"x,y\n1,2\n")[:-9], "gzip"),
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


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_limit_counts_unpacked_bytes(load, monkeypatch, pack):
    data = pack(b"x,y\n" + b"1,2\n" * 5000)
    assert len(load(data).frame) == 5000
    monkeypatch.setattr(limits, "MAX_BYTES", 10_000)
    with pytest.raises(InputError, match="limit"):
        load(data)


def test_shape_limits(load):
    with pytest.raises(InputError, match="20,001 columns"):
        load(("x," * limits.MAX_COLUMNS + "x\n") * 2)
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["ZZ1000000"] = 1
    book.save(file)
    with pytest.raises(InputError, match="cells"):
        load(file.getvalue())


@pytest.mark.parametrize(
    ("option", "value"),
    [("separator", ";;"), ("header", -1), ("decimal", ";"), ("date_order", "x"), ("encoding", "x")],
)
def test_a_bad_option_names_its_flag(option, value):
    with pytest.raises(InputError, match=f"--{option.replace('_', '-')}"):
        ReadOptions(**{option: value})
