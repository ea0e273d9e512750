import numpy as np
import pytest

from whyfit.data import limits
from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.data.stack import stack, stacked_columns
from whyfit.data.storage import load_table, save_table
from whyfit.errors import DataError, TooLargeError


@pytest.fixture
def stacked(tmp_path):
    def of(*files, **options):
        for at, file in enumerate(files):
            save_table(read_table(file.encode(), ReadOptions(**options)), tmp_path / str(at))
        tables = [load_table(tmp_path / str(at)) for at in range(len(files))]
        table = stack(tables)
        assert stacked_columns(tables) == table.columns
        return table

    return of


def test_a_stack_is_the_file_of_all_the_rows(stacked):
    rows = [f"id{at},{at / 4},{'abc'[at % 3]},2024-01-{at % 28 + 1:02},{at % 2 == 0}\n" for at in range(80)]
    header = "id,x,c,day,ok\n"
    table = stacked(header + "".join(rows[:40]), header + "".join(rows[40:]))
    whole = read_table((header + "".join(rows)).encode())
    assert (table.columns, table.notes) == (whole.columns, ())
    assert table.by_name["id"].type == "text"
    assert np.array_equal(table.numbers, whole.numbers)
    assert table.words.equals(whole.words)


def test_columns_are_matched_by_name_in_any_case_and_absent_ones_are_missing(stacked):
    table = stacked("a,b,c\n1,x,5\n", "B,A,d\ny,2,z\n")
    assert preview(table) == [{"a": 1, "b": "x", "c": 5, "d": None}, {"a": 2, "b": "y", "c": None, "d": "z"}]
    assert 'Dataset 2 has no column "c"' in " ".join(table.notes)


def test_names_that_one_table_tells_apart_by_case_stay_apart(stacked):
    assert preview(stacked("x,X\n1,2\n", "X\n3\n"))[1] == {"x": None, "X": 3}


def test_an_empty_column_takes_the_type_of_the_others(stacked):
    table = stacked("n,c,day\n1,,\n", "n,c,day\n2,red,2024-01-02\n")
    assert preview(table) == [{"n": 1, "c": None, "day": None}, {"n": 2, "c": "red", "day": "2024-01-02"}]


def test_whole_numbers_join_codes_as_a_category(stacked):
    assert stacked("zip,y\n2139,1\n,2\n", "zip,y\n02139,2\n").levels("zip") == ["02139", "2139"]


def test_a_stated_type_is_kept(stacked):
    file = "id,y\n" + "".join(f"a{at},1\n" for at in range(60))
    assert stacked(file, file.replace("a", "b"), types="id:category").by_name["id"].type == "category"


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        ("x,y\nred,1\n", '"x" is a number in dataset 1 and a category in dataset 2.*`types`'),
        ("x,y\n2024-01-02,1\n", "a datetime in dataset 2"),
        ("p,q\n1,2\n", "no column in common"),
    ],
)
def test_a_conflict_names_the_column_and_the_datasets(stacked, other, cause):
    with pytest.raises(DataError, match=cause):
        stacked("x,y\n1,1\n", other)


def test_a_notation_is_kept_only_where_no_table_contradicts_it(stacked):
    table = stacked("a;b;day\n1,5;1,5;13/02/2024\n", "a,b,day\n2,2.5,02/13/2024\n")
    assert [column.notation for column in table.columns] == ["comma", None, None]


def test_libsvm_features_that_a_file_lacks_are_zeros(stacked):
    assert stacked("1 1:2\n", "0 2:3\n").numbers.tolist() == [[1, 2, 0], [0, 0, 3]]


def test_sparse_tables_stay_sparse(stacked):
    table = stacked("1 5:2 2000000000:1\n", "0 2:3\n")
    assert preview(table) == [{"label": 1, "5": 2, "2000000000": 1}, {"label": 0, "2": 3}]
    assert table.numbers.shape == (2, 1)


def test_limits_apply_to_the_total(stacked, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(TooLargeError, match="3 rows"):
        stacked("x\n1\n2\n", "x\n3\n4\n")


def test_points_that_may_separate_thousands_as_in_another_month_are_asked_about(stacked):
    january, february = "sum;n\n1.234.567;1\n2.500;2\n", "sum;n\n1.234;3\n987;4\n"
    with pytest.raises(DataError, match=r'"sum" a point separates thousands in dataset 1.*`decimal`'):
        stacked(january, february)
    assert stacked(january, "sum,n\n1.25,3\n0.125,4\n").values("sum").tolist() == [1234567, 2500, 1.25, 0.125]
    for mark, value in [("comma", 1234), ("point", 1.234)]:
        both = [read_table(january.encode()), read_table(february.encode(), ReadOptions(decimal=mark))]
        assert stack(both).values("sum").tolist() == [1234567, 2500, value, 987]
