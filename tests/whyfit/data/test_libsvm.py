import gzip

import pytest

from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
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


@pytest.mark.parametrize("index", [2_000_000_000, 10**30])
def test_a_huge_index_is_refused(index):
    with pytest.raises(TooLargeError, match="columns"):
        read_table(f"1 {index}:1\n".encode())


def test_a_broken_line_is_refused():
    with pytest.raises(DataError, match="not valid libsvm"):
        read_table(b"1 1:2\n1 2:x\n")
