"""A table written in any mix of ordinary conventions comes back as it was."""

import csv
import gzip
import io
import random

import numpy as np
import pandas as pd
import pytest

DATE_FORMATS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d-%b-%y", "%B %d, %Y"),
    *("%m/%d/%y %I:%M %p", "%Y-%m-%dT%H:%M:%SZ", "%a, %d %b %Y"),
]


def planted(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(25, 260))
    frame = pd.DataFrame(
        {
            "day": pd.date_range("2019-12-20", periods=rows, freq="3D", unit="us"),
            "city": rng.choice(["Zürich", "São Paulo", "None", "Paris, TX", 'a "b"; c'], rows),
            "größe": rng.normal(0, 30, rows).round(2),
            "visits": rng.integers(200, 9000, rows),
            "share": rng.uniform(0, 100, rows).round(1),
            "price": rng.uniform(500, 3e6, rows).round(2),
        }
    )
    frame.loc[rng.choice(rows, 3), "größe"] = np.nan
    frame.loc[rng.choice(rows, 2), "city"] = np.nan
    return frame[rng.permutation(frame.columns)]


def saved(frame, choose):
    decimal, group = choose([(".", ""), (".", ","), (",", ""), (",", "."), (",", "\u00a0")])
    date_format, gap = choose(DATE_FORMATS), choose(["", "?", "NA", "n/a", "#N/A", "NULL"])
    dress = {"price": choose(["{}", "${}", "{} €"]), "share": choose(["{}", "{}%", "{} %"])}
    pad = choose(["{}", "{}", " {} "])

    def cell(name, value):
        if pd.isna(value):
            return gap
        if name in ("day", "city"):
            return value.strftime(date_format) if name == "day" else value
        number = f"{value:,}".translate({ord(","): group, ord("."): decimal})
        return dress.get(name, "{}").format(number)

    header = [pad.format(name) for name in frame]
    rows = [[pad.format(cell(*item)) for item in row.items()] for row in frame.to_dict("records")]
    filler = choose([[], [""] * (len(header) - 1)])
    rows[10:10] = choose([[], [[]], [header], [["", *filler], ["Second half", *filler], header]])
    total = ["Total", *[cell("sum", 123456.5)] * (len(header) - 1)]
    rows += choose([[], [total], [[], ["Source: our own survey", *filler]], [[""] * len(header)]])
    title = choose([[], [["Sales report", *filler], []], [["Exported", "2024-01-31"]]])
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=choose(",;\t|"),
        lineterminator=choose(["\n", "\r\n", "\r"]),
        quoting=choose([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    ).writerows([*title, header, *rows])
    encoding = choose(["utf-8", "utf-8-sig", "cp1252", "utf-16"])
    return choose([bytes, bytes, gzip.compress])(text.getvalue().encode(encoding)), encoding


@pytest.mark.parametrize("seed", range(80))
def test_mixed_conventions_read_back(load, seed):
    frame = planted(seed)
    data, encoding = saved(frame, random.Random(seed).choice)
    table = load(data)
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)
    doubts = [note.kind for note in table.notes if note.serious]
    assert doubts == (["encoding"] if encoding == "cp1252" else [])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("writer", ["to_parquet", "to_excel", "to_feather", "to_json"])
def test_binary_formats_read_back(load, seed, writer):
    frame, file = planted(seed), io.BytesIO()
    options = {
        "to_feather": {},
        "to_json": {"orient": "records", "lines": True, "date_format": "iso"},
    }
    getattr(frame, writer)(file, **options.get(writer, {"index": False}))
    table = load(file.getvalue())
    pd.testing.assert_frame_equal(table.frame, frame, check_exact=True)
    assert table.notes == ()
