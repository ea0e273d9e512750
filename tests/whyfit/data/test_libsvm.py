import gzip

import pytest

from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.data.storage import load_table, save_table
from whyfit.errors import DataError, TooLargeError

TRAINING = b"# two rows\n+1 1:0.5 3:2\n-1 2:1\n"


def test_features_are_named_by_index_after_a_whole_label():
    table = read_table(gzip.compress(TRAINING))
    assert preview(table) == [{"label": 1, "1": 0.5, "2": 0, "3": 2}, {"label": -1, "1": 0, "2": 1, "3": 0}]
    assert table.columns[0].whole


def test_index_zero_is_a_column_where_it_is_used():
    assert preview(read_table(b"1 0:5 1:6\n")) == [{"label": 1, "0": 5, "1": 6}]


@pytest.mark.parametrize("data", [b"1 2:7\n", b"1 2:7 2000000000:1\n"])
def test_new_rows_take_the_training_features(data):
    table = read_table(data, like=read_table(TRAINING).columns)
    assert preview(table) == [{"label": 1, "1": 0, "2": 7, "3": 0}]


def test_the_label_can_be_a_category():
    table = read_table(TRAINING, ReadOptions(types="label:category"))
    assert table.levels("label") == ["-1", "1"]
    assert read_table(b"1 1:2\n", like=table.columns).levels("label") == ["1"]


def test_a_wide_table_is_held_sparse_with_only_the_features_that_some_row_has(tmp_path):
    table = read_table(b"1 3:0.5 2000000000:2\n0 3:1.5 7:nan\n1 3:0.5\n")
    assert [(c.name, c.nonzeros, c.distinct, c.min, c.max) for c in table.columns[1:]] == [
        ("3", 3, 2, 0.5, 1.5),
        ("7", 0, 1, 0, 0),
        ("2000000000", 1, 2, 0, 2),
    ]
    assert preview(table)[0] == {"label": 1, "3": 0.5, "2000000000": 2}
    save_table(table, tmp_path)
    assert load_table(tmp_path).values("2000000000").tolist() == [2, 0, 0]
    assert preview(read_table(b"0 1:9 7:4 8:9\n", like=table.columns)) == [{"label": 0, "7": 4}]


def test_a_huge_index_is_refused():
    with pytest.raises(TooLargeError, match="index"):
        read_table(f"1 {10**30}:1\n".encode())


def test_a_broken_line_is_refused():
    with pytest.raises(DataError, match="not valid libsvm"):
        read_table(b"1 1:2\n1 2:x\n")
