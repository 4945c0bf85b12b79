"""The reader's date typing on a pandas column."""

import pandas as pd
import pyarrow as pa
import pytest

from fitdoctor.tables import convert, text_as_dates

pytestmark = pytest.mark.filterwarnings("error")
DAYS = pd.date_range("2020-01-01", periods=400, unit="us")


@pytest.mark.parametrize("dtype", [object, "string", "category", pd.ArrowDtype(pa.string())])
@pytest.mark.parametrize("layout", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", " %d %B %Y", "%Y%m%d"])
def test_text_becomes_dates_in_place(dtype, layout):
    expected = pd.Series(DAYS, index=[7, 3] * 200, name="order date")
    expected.iloc[[0, 50]] = None
    texts = expected.dt.strftime(layout).astype(object)
    texts.iloc[50] = "n/a"
    texts = texts.astype(dtype)
    before = texts.copy()
    pd.testing.assert_series_equal(text_as_dates(texts), expected)
    pd.testing.assert_series_equal(texts, before)


def test_a_column_that_is_nearly_all_gaps():
    texts = pd.Series([None, "13/04/2020", *[None] * 998], dtype=object)
    assert text_as_dates(texts).dropna().to_dict() == {1: pd.Timestamp("2020-04-13")}


@pytest.mark.parametrize(
    "cells",
    [
        [],
        [None, None],
        ["?", "n/a"],
        ["Oslo", "Rome"],
        ["1.5", "2"],
        ["20200131"],
        ["1.2.10", "2.0.1"],
        ["03/04/2020", "04/03/2020"],
        ["03/04/2020", "03/05/2020"],
        ["13/04/2020", "04/13/2020"],
        ["2020-01-01", "a", "b", "c"],
        ["2020-01-01", 5, *["2020-01-01"] * 500],
        ["2020-01-01", "\ud800", *["2020-01-01"] * 500],
        [[1], {}],
        [1.5, 2],
        DAYS,
    ],
)
def test_what_is_no_sure_date(cells):
    assert text_as_dates(pd.Series(cells, dtype=object)) is None


def test_words_are_turned_down_on_a_sample(monkeypatch):
    monkeypatch.delattr(convert, "survey")
    assert text_as_dates(pd.Series([f"note {row}" for row in range(5000)])) is None
