"""Headers, rows that are not data, and broken rows."""

import pytest

from fitdoctor.errors import InputError
from fitdoctor.tables import find_column

HEADER = "town,size,price\n"
ROWS = [f"{'ab'[row % 2]},{row}.5,{row * row + 3}\n" for row in range(12)]
BODY = "".join(ROWS)


@pytest.mark.parametrize(
    "text",
    [
        "Prices\n\n" + HEADER + BODY,
        "Prices, by town, by size, and by year\n" + HEADER + BODY,
        "# made by, a script\n# on Monday\n" + HEADER + BODY,
        "sep=;\n" + (HEADER + BODY).replace(",", ";"),
        ",Measures,\n" + HEADER + BODY,
        HEADER + ",m2,EUR\n" + BODY,
        HEADER + BODY + "   \n , , \n,,\n",
        HEADER + BODY + "Total,72,542\n",
        HEADER + BODY + ",72,542\n",
        HEADER + BODY + "Итого,72,542\n\nSource: a survey\n",
        HEADER + "".join(ROWS[:5]) + "\ufeff" + HEADER + "".join(ROWS[5:]),
        HEADER + BODY.replace("\n", ",\n"),
        (HEADER + BODY).replace(",", "    "),
        (HEADER + BODY).replace("a,", '"a",').replace(",", ", "),
        HEADER + BODY.replace("a,", "a\0,", 1),
    ],
)
def test_the_same_table_in_another_layout(load, text):
    table = load(text)
    assert table.frame.equals(load(HEADER + BODY).frame)
    assert not any(note.serious for note in table.notes)


def test_a_label_called_total_is_kept(load):
    assert len(load(HEADER + "Total,1,2\n" + BODY + "Total,3,4\n").frame) == 14


def test_a_file_without_a_header_keeps_its_first_row(load):
    table = load(BODY)
    assert list(table.frame) == ["column_1", "column_2", "column_3"]
    assert len(table.frame) == 12
    assert [note.kind for note in table.notes] == ["no_header"]
    assert load(BODY, header=0).notes == ()
    with pytest.raises(InputError, match="No header found"):
        load(BODY, target="price")


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "400,410,label"])
def test_numbers_as_names(load, header):
    last = "a" if "label" in header else "3.5"
    frame = load(header + f"\n1.5,2.5,{last}" * 10).frame
    assert (list(frame), len(frame)) == (header.split(","), 10)


def test_the_header_can_be_given_by_line(load):
    assert list(load("a,b,c\n\n" + HEADER + BODY, header=3).frame) == ["town", "size", "price"]
    with pytest.raises(InputError, match="--header is 99"):
        load(HEADER + BODY, header=99)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",x,x,x_2\n0,1,2,3\n1,5,6,7\n", ["column_1", "x", "x_3", "x_2"]),
        (",x\n0,1.5\n1,2.5\n", ["column_1", "x"]),
        ("x\ty\nr1\t1\t2\nr2\t3\t4\n", ["column_1", "x", "y"]),
        ("sale price\n1.5\n2.5\n", ["sale price"]),
        ("#,x\n#1,5\n#2,6\n", ["#", "x"]),
        ('a, b\n1, "x, y"\n2, "z, w"\n', ["a", "b"]),
        ("size, m2;price, EUR\n1,5;2,5\n3,5;4,5\n", ["size, m2", "price, EUR"]),
        ("tags,x\na|b,1\nc|d,2\n", ["tags", "x"]),
        ("name,town\nAda,Oslo\nBo,Rome\n", ["name", "town"]),
    ],
)
def test_names(load, text, names):
    frame = load(text).frame
    assert (list(frame), len(frame)) == (names, 2)


@pytest.mark.parametrize(("row", "kept"), [("a,1,5,2\n", 24), ("a,14.6 9,\n", 24), ("a,1.5\n", 25)])
def test_a_broken_row_is_named_by_its_line(load, row, kept):
    table = load(HEADER + '"two\nlines",1.5,2\n\n' + "".join(ROWS[1:]) + row + BODY)
    assert len(table.frame) == kept
    (alarm,) = (note for note in table.notes if note.serious)
    assert "line 16" in alarm.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (HEADER + BODY.replace(".", ","), "numbers with commas"),
        (HEADER + BODY + "a,1,5,2\n" * 5, "Put quotes"),
        (HEADER + 'a,1,"2\n' + BODY, "line 2"),
        (HEADER + '"a,1,2\n' + BODY, "line 2"),
        (HEADER + BODY + 'a,"1,2\n' + BODY, "line 14"),
    ],
)
def test_a_file_that_cannot_be_split_is_refused(load, text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_rows_without_a_target_are_left_out_and_counted(load):
    table = load(HEADER + "a,1.5,\nb,2.5,?\n" + BODY, target=" PRICE")
    assert table.frame.equals(load(HEADER + BODY).frame)
    assert [note.message for note in table.notes] == [
        "Left out 2 rows without a 'price' (lines 2, 3)."
    ]


def test_find_column():
    assert find_column(["a", "A"], "A") == "A"
    assert find_column(["Classes  "], "classes") == "Classes  "
    with pytest.raises(InputError, match="Did you mean 'price'"):
        find_column(["price"], "prize")
    with pytest.raises(InputError, match="exactly"):
        find_column(["ab", "AB"], "Ab")
