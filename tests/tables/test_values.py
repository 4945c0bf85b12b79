"""Numbers, dates and labels, one column at a time."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from fitdoctor.errors import InputError


def column(cells, separator=";", beside="a"):
    rows = [f'"{cell}"{separator}"{beside}"' for cell in cells]
    return "\n".join([f"x{separator}other", *rows])


def alarms(table):
    return [note.kind for note in table.notes if note.serious]


def values(table):
    return [None if pd.isna(value) else value for value in table.frame["x"]]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,5", "1,234"], [1.5, 1.234]),
        (["1.234.567", "1.234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["870", "950", "1,020"], [870, 950, 1020]),
        (["1500", "1.234"], [1500, 1.234]),
        (["1'234.5", "12 345.5", "1,23,456.5"], [1234.5, 12345.5, 123456.5]),
        (["($1,200.50)", "-$3.00", "$4"], [-1200.5, -3, 4]),
        (["\u22125", "7-", "+3", "1e3", "\uff11"], [-5, -7, 3, 1000, 1]),
        (["12,5 %", "3%"], [12.5, 3]),
        (["1", "-", "?", "n/a", "2"], [1, None, None, None, 2]),
        (["01", "02", "12"], [1, 2, 12]),
        (["02134", "10001"], ["02134", "10001"]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", "", "1"], ["9007199254740993", None, "1"]),
        (["1" * 25, "1" * 24 + "2"], ["1" * 25, "1" * 24 + "2"]),
        (["None", "Brick", "NA", "Na"], ["None", "Brick", None, "Na"]),
        (["None", "1", "2", "None"], ["None", "1", "2", "None"]),
        (["EU", "NA", "AS"], ["EU", "NA", "AS"]),
        (["fire ", "Fire", " fire", "not fire"], ["fire", "fire", "fire", "not fire"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["TRUE", "FALSE"], ["True", "False"]),
        (["Zu\u0308rich", "Zürich"], ["Zürich", "Zürich"]),
        (["2", "4", "5more", "5more"], ["2", "4", "5more", "5more"]),
        (["1.2.10", "2.0.1"], ["1.2.10", "2.0.1"]),
    ],
)
def test_a_column_that_explains_itself(load, cells, expected):
    table = load(column(cells))
    assert values(table) == expected
    assert alarms(table) == []


@pytest.mark.parametrize(
    ("late", "expected"), [("2.5", 2.5), ("2,5", 2.5), ("?", None), ("oops", None), ("inf", None)]
)
@pytest.mark.parametrize("usual", ["{}", "{}.5"])
def test_one_odd_cell_deep_in_a_numeric_column(load, usual, late, expected):
    cells = [usual.format(number) for number in range(1000)]
    cells[500] = late
    table = load(column(cells))
    assert values(table)[500] == expected
    assert values(table)[7] == float(cells[7])
    assert alarms(table) == (["stray_words"] if late.isalpha() else [])
    assert all("line 502" in note.message for note in table.notes)


def test_a_thousands_point_deep_among_decimal_commas(load):
    assert values(load(column(["1,5"] * 300 + ["1.234"] + ["2,5"] * 300)))[300] == 1234


def test_many_words_among_numbers_are_labels_but_not_silently(load):
    text = column([*range(30), *"abcdefghij"])
    assert alarms(load(text)) == ["mixed_column"]
    assert values(load(text, numbers=["X"]))[29:31] == [29, None]
    assert alarms(load(text, categories=["x"])) == []


def test_a_stray_word_stops_a_needed_column(load):
    with pytest.raises(InputError, match=r"'B7'; line 32.*--category"):
        load(column([*range(30), "B7"]), needed=["x"])


def test_a_doubt_that_only_rescales_is_a_finding(load):
    text = column(["1.234", "25.461"])
    (note,) = load(text, target="x").notes
    assert (note.serious, note.columns) == (True, ("x",))
    assert "--decimal" in note.message
    assert values(load(text, decimal=",")) == [1234, 25461]
    assert load(text, decimal=".").notes == ()


def test_a_doubt_that_reorders_stops_unless_the_column_is_ignored(load):
    text = column(["1.234", "7", "25.461"])
    with pytest.raises(InputError, match=r"'x'.*line 2.*--decimal"):
        load(text)
    assert load(text, ignored=["X"]).notes == ()


@pytest.mark.parametrize(
    ("separator", "beside", "expected", "doubts"),
    [(";", "2,5", 1234, 0), (";", "2.5", 1.234, 0), (",", "a", 1.234, 0), (",", "2,5", 1234, 1)],
)
def test_the_rest_of_the_file_settles_the_mark(load, separator, beside, expected, doubts):
    table = load(column(["1.234", "25.461"], separator, beside))
    assert values(table)[0] == expected
    assert len(alarms(table)) == doubts


@pytest.mark.parametrize("cells", [["$5", "€5"], ["12%", "0.12"]])
def test_mixed_units_are_a_finding(load, cells):
    assert alarms(load(column(cells))) == ["mixed_units"]


def test_further_gaps_and_forced_categories(load):
    assert values(load(column(["1.5", "-999", "-999.0"]), missing=["-999"])) == [1.5, None, None]
    assert values(load(column(["EU", "NA"]), missing=["NA"])) == ["EU", None]
    table = load(column(["NA", "b", "B"]), categories=["x"])
    assert (table.frame["x"].dtype, values(table)) == ("category", ["NA", "b", "B"])
    assert values(load(column(["007", "012"]), numbers=["x"])) == [7, 12]
    with pytest.raises(InputError, match="holds no dates"):
        load(column(["a", "b"]), dates=["x"])


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("3rd Sept 2020", "2020-09-03"),
        ("03.04.2020", "2020-04-03"),
        ("4/13/20 12:05 AM", "2020-04-13 00:05"),
        ("2020-04-03T10:00:00+02:00", "2020-04-03 08:00"),
        ("2020/04/03 10:00:01.5 -0130", "2020-04-03 11:30:01.5"),
        ("2020-04", "2020-04-01"),
    ],
)
def test_date_spellings(load, text, moment):
    assert values(load(column([text, "?", text]))) == [
        pd.Timestamp(moment),
        None,
        pd.Timestamp(moment),
    ]


@pytest.mark.parametrize("digits", ["20200131", "43861"])
def test_digits_are_dates_by_name_or_by_request(load, digits):
    text = f"x,order date\n{digits},{digits}\n"
    assert load(text).frame.iloc[0].tolist() == [int(digits), pd.Timestamp("2020-01-31")]
    assert values(load(text, dates=["x"])) == [pd.Timestamp("2020-01-31")]


def test_day_or_month_first(load):
    cells = ["03/04/2020", "04/03/2020"]
    with pytest.raises(InputError, match=r"'x'.*--date-order"):
        load(column(cells))
    assert load(column(cells), ignored=["x"]).notes == ()
    assert values(load(column(cells), date_order="mdy"))[0].month == 3
    assert values(load(column(cells, beside="12/31/2020")))[0].month == 3
    assert values(load(column([*cells, "31/12/2020"])))[0].month == 4


def test_dates_that_sort_alike_either_way_stop_only_if_needed(load):
    text = column(["03/04/2020", "03/05/2020"])
    assert alarms(load(text)) == ["ambiguous_date"]
    with pytest.raises(InputError, match="--date-order"):
        load(text, needed=["x"])


def test_a_monthly_series_settles_its_order(load):
    months = pd.date_range("2019-01-01", periods=30, freq="MS")
    assert np.array_equal(load(column(months.strftime("%m/%d/%Y"))).frame["x"], months)


@pytest.mark.parametrize("mark", ".,")
def test_gaps_among_numbers_below_a_header(load, mark):
    # The rows below the header are a slice, which pyarrow before 24 garbles in if_else.
    cells = [f"{row}{mark}25" if row % 7 else "NA" for row in range(1, 30)]
    assert values(load(column(cells))) == [row + 0.25 if row % 7 else None for row in range(1, 30)]


def test_a_gap_among_words_is_nan(load):
    words = load(column(["a", "", "b", "?"])).frame["x"].to_numpy(object)
    assert (words != words).tolist() == [False, True, False, True]


@pytest.mark.parametrize(
    "layout", ["13/04/{:02}", "4/13/{:02} 10:30", "13.04.{:02}", "13-Apr-{:02}"]
)
@pytest.mark.parametrize(
    ("from_now", "doubts"),
    [
        ([-72, -59, -58, -42], []),
        ([-72, -60], []),
        ([-72, -17], []),
        ([-97, -72, -42], []),
        (range(-99, -15), []),
        ([-3, -1, 0], []),
        (range(-3, 9), ["short_years"]),
        (range(1, 31), ["short_years"]),
    ],
)
def test_two_digit_years_are_past_unless_they_run_on(load, layout, from_now, doubts):
    years = [date.today().year + offset for offset in from_now]
    table = load(column(layout.format(year % 100) for year in years))
    assert table.frame["x"].dt.year.tolist() == years
    assert alarms(table) == doubts


def test_two_digit_years_on_both_sides_of_the_century_are_a_finding(load):
    assert alarms(load(column(f"13/04/{year:02}" for year in range(100)))) == ["short_years"]


def test_a_year_in_full_keeps_its_century(load):
    assert load(column(["13/04/2055", "13/04/85"])).frame["x"].dt.year.tolist() == [2055, 1985]
