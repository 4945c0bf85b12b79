"""Sheets, and cells outside their tables."""

import io

import openpyxl
import pandas as pd
import pytest

from fitdoctor.errors import InputError

ROWS = [["x", "y", "z"], *([row + 0.5, row % 7, "ab"[row % 2]] for row in range(40))]
TABLE = pd.DataFrame(ROWS[1:], columns=ROWS[0])


def workbook(edit=lambda book: None, **sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    edit(book)
    book.save(file)
    return file.getvalue()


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


@pytest.mark.parametrize("sheet", ["Data", "Notes"])
@pytest.mark.parametrize("cell", ["XFD1048576", "A1048576", "XFD1", "ZZ9000", "B70", "H5"])
@pytest.mark.parametrize("value", [None, " ", "checked", 5])
def test_a_formatted_or_stray_cell_far_away(load, sheet, cell, value):
    def edit(book):
        book[sheet][cell] = value
        book[sheet][cell].font = openpyxl.styles.Font(bold=True)

    table = load(workbook(edit, Notes=[["Hello"]], Data=ROWS))
    pd.testing.assert_frame_equal(table.frame, TABLE)
    assert not any(note.serious for note in table.notes)
    if sheet == "Data" and value in ("checked", 5):
        assert any(cell in note.message for note in table.notes)


def test_a_list_beside_the_table_is_skipped_with_a_finding(load):
    data = workbook(Data=[row + [None] * 9 + [at] * (at < 12) for at, row in enumerate(ROWS)])
    table = load(data)
    pd.testing.assert_frame_equal(table.frame, TABLE)
    assert [note.serious for note in table.notes if "12 cells" in note.message] == [True]


def test_whole_rows_and_columns_after_a_gap_are_kept(load):
    assert len(load(workbook(Data=[*ROWS, *[[]] * 500, ROWS[1]])).frame) == 41
    apart = [[x, y, *[None] * 50, z] for x, y, z in ROWS]
    pd.testing.assert_frame_equal(load(workbook(Data=apart)).frame, TABLE)


def test_lines_are_the_rows_of_the_sheet(load):
    rows = [[], [], [None, "Report"], *([None, *row] for row in ROWS[:3]), [], [None, *ROWS[3]]]
    assert load(workbook(Data=rows)).lines.tolist() == [5, 6, 8]
    assert load(workbook(Data=rows), header=4).lines.tolist() == [5, 6, 8]


def test_an_empty_sheet(load):
    with pytest.raises(InputError, match="'Data' is empty"):
        load(workbook(Data=[]))
