import numpy as np
import pytest

from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.data.rows import table_from_rows
from whyfit.errors import DataError


def test_json_and_csv_give_the_same_table():
    rows = [{"n": 1, "x": 0.1 + 0.2, "ok": True, "zip": "02139", "*": "2024-01-02"}, {"n": 2, "ok": False, "zip": 2139}]
    sent = table_from_rows(rows)
    saved = read_table(b"n,x,ok,zip,*\n1,0.30000000000000004,true,02139,2024-01-02\n2,,false,2139,\n")
    assert sent.columns == saved.columns
    assert np.array_equal(sent.numbers, saved.numbers, equal_nan=True)
    assert sent.words.equals(saved.words)


def test_numbers_and_booleans_match_categories_by_their_spelling():
    like = read_table(b"zip,answer,n\n02139,true,1\n2139,maybe,2\n").columns
    assert preview(table_from_rows([{"answer": True, "zip": 2139, "other": [1]}], like)) == [
        {"zip": "2139", "answer": "true"}
    ]


def test_a_json_float_means_the_same_under_a_decimal_comma():
    like = read_table(b"x;y\n1,5;2\n").columns
    values = [1.234, 1.5e-7, 1e22, 1234, "2,5", float("inf")]
    table = table_from_rows([{"x": value} for value in values], like)
    assert [row["x"] for row in preview(table, 6)] == [1.234, 1.5e-7, 1e22, 1234, 2.5, None]


def test_a_whole_column_takes_null_and_fractions():
    like = read_table(b"rooms,y\n1,2\n").columns
    assert preview(table_from_rows([{"rooms": None}, {"rooms": 2.5}], like)) == [{"rooms": None}, {"rooms": 2.5}]


@pytest.mark.parametrize(
    "rows", [[], [{}], [[1]], [{"a": {1, 2}}], [{"a": "\ud800"}], [{"\ud800": 1}], [{"a": 10**5000}]]
)
def test_what_is_not_a_table_is_refused(rows):
    with pytest.raises(DataError):
        table_from_rows(rows)
