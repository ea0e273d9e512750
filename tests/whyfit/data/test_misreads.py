"""Files that could pass for something else."""

import io

import openpyxl
import pytest

from tests.support.tables import fit, mixed
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.errors import DataError


@pytest.mark.parametrize(("written", "read"), [("✓ ✗", ["✓", "✗"]), ("−5.5 −25.1", [-5.5, -25.1]), ("£5 £6", [5, 6])])
def test_valid_utf_8_is_utf_8(written, read):
    data = "x,y\n" + "".join(f"{each},1\n" for each in written.split())
    assert [row["x"] for row in preview(read_table(data.encode()))] == read


def test_dates_that_seem_to_start_with_a_short_year_are_refused():
    with pytest.raises(DataError, match="may start with the year"):
        read_table(b"d,y\n24-01-15,1\n24-02-20,2\n")
    assert preview(read_table(b"d,y\n15-01-24,1\n20-02-24,2\n"))[0]["d"] == "2024-01-15"


def test_a_percentage_in_a_sheet_is_what_its_csv_gives():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["rate", "y"], [0.07, 1], [0.135, 2]):
        book.active.append(row)
    book.active["A2"].number_format, book.active["A3"].number_format = "0%", "0.0%"
    book.save(file)
    assert preview(read_table(file.getvalue())) == preview(read_table(b"rate,y\n7%,1\n13.5%,2\n"))


def test_bare_quotes_do_not_swallow_tab_separated_rows():
    with pytest.raises(DataError, match="Line 2 opens a quote"):
        read_table(b't\ty\n"Great\t1\nbad\t0\nreally bad"\t0\nok\t1\n')


def test_features_numbered_from_0_do_not_meet_a_model_of_those_from_1():
    with pytest.raises(DataError, match="from 0"):
        read_table(b"1 0:1 1:2\n", like=read_table(b"1 1:1 2:2\n").columns)


def test_rows_to_predict_may_differ_in_letter_case_and_a_row_that_is_left_out_is_told_of():
    model = fit(mixed().select("x0", "x1", "y"), "ridge").model
    first, second = model.predict([{"x0": 1, "x1": 2}, {"X0": 1, "x1": 2}]).predictions
    assert first == second
    assert "Line 2" in model.predict(b"x0,x1\nkg,cm\n1,2\n3,4\n").warnings[0]
