import io
import zipfile
from datetime import date, datetime

import openpyxl
import pytest

from whyfit.data import limits
from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.errors import DataError, TooLargeError


def workbook(formats=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for place, shown in formats:
            sheet[place].number_format = shown
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_cells_keep_their_types():
    rows = [
        ["zip", "x", "ok", "day", "share"],
        [2139, 1.234, True, date(2024, 2, 1), 0.13],
        [10001, "#DIV/0!", False, datetime(2024, 2, 3, 10, 30), 1],
    ]
    table = read_table(workbook([("A2", "00000"), ("E2", "0%")], data=rows), ReadOptions(decimal="comma"))
    assert preview(table) == [
        {"zip": "02139", "x": 1.234, "ok": True, "day": "2024-02-01", "share": 13},
        {"zip": "10001", "x": None, "ok": False, "day": "2024-02-03T10:30:00", "share": 1},
    ]


@pytest.mark.parametrize("margin", [[], [None]])
def test_titles_empty_rows_and_totals_are_left_out(margin):
    rows = [["Sales in 2024"], [], ["shop", "n"], ["a", 1], [], ["b", 2], ["c", None], ["Total", 3]]
    table = read_table(workbook(data=[margin + row for row in rows]))
    assert preview(table) == [{"shop": "a", "n": 1}, {"shop": "b", "n": 2}, {"shop": "c", "n": None}]
    assert "Empty rows are left out: line 5." in table.notes


def test_the_first_sheet_with_a_table_is_read_unless_another_is_named():
    data = workbook(Cover=[["Read me"]], Old=[["x", "y"], [1, 2]], New=[["x", "y"], [3, 4]])
    assert preview(table := read_table(data)) == [{"x": 1, "y": 2}]
    assert '"Cover", "New"' in table.notes[0]
    for sheet in ("new", "3"):
        assert preview(read_table(data, ReadOptions(sheet=sheet))) == [{"x": 3, "y": 4}]
    with pytest.raises(DataError, match='Did you mean "New"'):
        read_table(data, ReadOptions(sheet="News"))


@pytest.mark.parametrize("rows", [[["a" * 30_000, str(at) * 30_000] for at in range(5)], [["a" * 30_000]] * 5])
def test_a_workbook_that_expands_past_the_limit_is_refused(monkeypatch, rows):
    monkeypatch.setattr(limits, "MAX_XLSX_BYTES", 100_000)
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        read_table(workbook(data=rows))


def test_a_cell_in_the_far_corner_does_not_fill_memory():
    with pytest.raises(TooLargeError, match="cells"):
        read_table(workbook(data=[[1, 2]] * 2000 + [{"XFD": 1}]))


def test_another_zip_archive_is_refused_as_such():
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("table.csv", "a\n1\n")
    with pytest.raises(DataError, match="no xlsx workbook"):
        read_table(file.getvalue())
