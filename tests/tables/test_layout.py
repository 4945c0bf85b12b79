"""Headers, rows that are not data, and broken rows."""

import csv

import pandas as pd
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


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("label", ["tree{}", '"{}"', "{}"])
@pytest.mark.parametrize("title", ["", "Prices\n"])
def test_a_header_that_skips_the_row_names(load, separator, label, title):
    names = HEADER if '"' not in label else '"town","size","price"\n'
    text = title + names + "".join(f"{label.format(at)},{row}" for at, row in enumerate(ROWS))
    for header in (None, 1 + bool(title)):
        table = load(text.replace(",", separator), header=header)
        assert table.frame.drop(columns="column_1").equals(load(HEADER + BODY).frame)
        # Bare numbers may as well be a named column, beside a last one that lost its name.
        assert any(note.serious for note in table.notes) == (label == "{}" and not header)


def test_one_name_over_row_names(load):
    frame = load('"x"\n' + "".join(f'"{row}",{row}.5\n' for row in range(9))).frame
    assert frame["x"].tolist() == [row + 0.5 for row in range(9)]


def test_row_names_beside_a_last_column_with_gaps(load):
    frame = load("x,y\n" + "a,1.5,\nb,2.5,7\nc,3.5,\n").frame
    assert (frame["x"].tolist(), frame["y"][1]) == ([1.5, 2.5, 3.5], 7)


def test_row_names_or_split_numbers(load):
    text = "x,y\n" + "".join(f"r{row},{row},5\n" for row in range(9))
    with pytest.raises(InputError, match=r"first column has no name.*--header 1"):
        load(text)
    assert load(text, header=1).frame["x"].tolist() == list(range(9))


@pytest.mark.parametrize("separator", ",\t")
def test_a_blank_last_name_shifts_nothing(load, separator):
    text = "id,x,\n" + "".join(f"r{row},{row}.5,a\n" for row in range(9))
    assert list(load(text.replace(",", separator)).frame) == ["id", "x", "column_3"]


def test_a_lost_last_name_is_a_finding(load):
    table = load(HEADER + BODY.replace("\n", ",yes\n"))
    assert list(table.frame) == ["town", "size", "price", "column_4"]
    assert [note.kind for note in table.notes if note.serious] == ["short_header"]


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("place", [0, 3, 150, 297])
@pytest.mark.parametrize("last", [True, False])
@pytest.mark.parametrize(
    "odd",
    [
        ['"Mind the step, he said', "plain", 'it read closed" at noon'],
        ['"Mind the step', "plain", 'a nail of 5"'],
        ['"', '"'],
        ['"never closed'],
        ['"Hello" he said', '"Bye"'],
    ],
)
def test_quotes_as_plain_characters(load, separator, place, last, odd):
    notes = [f"note {row} about the weather" for row in range(300)]
    notes[place : place + len(odd)] = odd
    rows = [["kind", "note"], *(["ab"[row % 2], note] for row, note in enumerate(notes))]
    table = load("".join(separator.join(row[:: 1 if last else -1]) + "\n" for row in rows))
    assert table.frame["note"].tolist() == notes
    assert table.lines.tolist() == list(range(2, 302))


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("escape", [{}, {"doublequote": False, "escapechar": "\\"}])
def test_quotes_that_a_writer_put(load, separator, escape):
    notes = ['say "hi", twice', "one, two\nthree, four\nfive", f"a{separator}b", '5"', "plain"] * 4
    frame = pd.DataFrame({"x": range(20), "note": notes})
    text = frame.to_csv(sep=separator, index=False, quoting=csv.QUOTE_NONNUMERIC, **escape)
    pd.testing.assert_frame_equal(load(text).frame, frame)


def test_a_quoted_list_that_resembles_rows(load):
    notes = ["two\nlines", "1,000\n2,000\n3,000\n4,000\nand so on"]
    assert (
        load(pd.DataFrame({"x": [1, 2], "y": notes}).to_csv(index=False)).frame["y"].tolist()
        == notes
    )


def test_single_quotes_and_apostrophes(load):
    assert load("x,y\n1,'a, b'\n2,'c'\n").frame["y"].tolist() == ["a, b", "c"]
    words = ["'90s", "rock 'n' roll", "O'Brien", "C:\\"]
    assert load("y,x\n" + "".join(f"{word},1\n" for word in words)).frame["y"].tolist() == words


@pytest.mark.parametrize("closing", ['closed" at noon', 'a nail of 5"'])
def test_stray_quotes_between_commas_never_merge_rows(load, closing):
    rows = [f"a,note {row}" for row in range(200)]
    rows[150], rows[154] = 'a,"Mind the step', f"a,{closing}"
    with pytest.raises(InputError, match="line 152"):
        load("\n".join(["kind,note", *rows]))


@pytest.mark.parametrize("header", ["", HEADER])
@pytest.mark.parametrize(
    "padding",
    [
        lambda row, place: "\t\t" if (row, place) in ((7, 0), (290, 1)) else "\t",
        lambda row, place: "\t\t" if row == 0 else "\t",
        lambda row, place: "\t\t" if row else "\t",
        lambda row, place: "\t" * (1 + (row + place) % 3),
        lambda row, place: " \t\t",
    ],
)
def test_tabs_that_line_columns_up(load, header, padding):
    text = header + BODY * 25
    lines = [
        line.replace(",", padding(row, 0), 1).replace(",", padding(row, 1))
        for row, line in enumerate(text.splitlines(keepends=True))
    ]
    table, clean = load("".join(lines)), load(text)
    pd.testing.assert_frame_equal(table.frame, clean.frame)
    assert table.notes == clean.notes


def test_spaces_and_tabs_that_line_columns_up(load):
    table = load("".join(f'{row}.5   {row}  7\t"car {row}"\n' for row in range(9)), header=0)
    assert table.frame.iloc[2].tolist() == [2.5, 2, 7, "car 2"]


@pytest.mark.parametrize("header", ["", "x\ty\tz\n"])
def test_two_tabs_around_a_gap(load, header):
    frame = load(header + "1\t\t3\n4\t5\t\n" * 6).frame
    assert frame.fillna(0).to_numpy().tolist() == [[1, 0, 3], [4, 5, 0]] * 6


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("separator", ",\t")
def test_each_row_knows_its_line(load, end, separator):
    lines = [
        *(
            '"A title',
            'on two lines"',
            "",
            "town,at,price",
            "a,5,1",
            '"b',
            "",
            'c",6,2',
            "",
            "a,10,",
        ),
        *('a,11,3,4,"too', 'long"', "a,13,5", "town,at,price", "?,?,?", "a,16 9,", "b,17,8"),
        *(f"a,{line},9" for line in range(18, 40)),
        "Total,1,2",
    ]
    table = load(end.join(lines).replace(",", separator), target="price")
    assert table.lines.tolist() == table.frame["at"].tolist() == [5, 6, 13, *range(17, 40)]
