import numpy as np
import pytest

from whyfit.data.preview import describe, preview
from whyfit.data.read import read_table
from whyfit.data.storage import load_table, save_table


@pytest.mark.parametrize(
    "data", [b"n,*,^a.*$,day,none\n1,a,c,2024-01-02,\n2,,d,,\n", b"a,b\n1.7e308,2\n1.7e308,3\n", b"colour\nred\nblue\n"]
)
def test_a_table_comes_back_as_it_was_saved(tmp_path, data):
    table = read_table(data)
    save_table(table, tmp_path / "[t]*")
    loaded = load_table(tmp_path / "[t]*")
    assert loaded.columns == table.columns
    assert preview(loaded) == preview(table)
    assert loaded.words.schema == table.words.schema
    assert type(loaded.numbers) is np.ndarray
    assert loaded.numbers.flags.c_contiguous


def test_a_profile_is_given_in_the_type_of_its_column():
    table = read_table(b"n,day,c\n1,2024-01-02,a\n4,2024-03-04 05:06,a\n,,b\n")
    assert [describe(column) for column in table.columns] == [
        {"name": "n", "type": "number", "missing": 1, "distinct": 2, "min": 1, "max": 4, "mean": 2.5},
        {
            "name": "day",
            "type": "datetime",
            "missing": 1,
            "distinct": 2,
            "min": "2024-01-02",
            "max": "2024-03-04T05:06:00",
        },
        {"name": "c", "type": "category", "missing": 0, "distinct": 2, "top": ["a", "b"]},
    ]


@pytest.mark.parametrize(("data", "format"), [(b"1 1:2 2:3\n", "libsvm"), (b"label,x\na,2\n", "csv")])
def test_a_table_that_was_stored_without_its_format_has_it(tmp_path, data, format):
    save_table(read_table(data), tmp_path)
    (tmp_path / "format.txt").unlink()
    assert load_table(tmp_path).format == format
