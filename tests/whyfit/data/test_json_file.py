import json

import pytest

from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.data.rows import NoRowsError
from whyfit.errors import DataError, TooLargeError

ROWS = [{"zip": "02139", "x": 1.234, "ok": True}, {"zip": "10001", "x": None, "ok": False}]
NAMES, LISTS = list(ROWS[0]), [list(row.values()) for row in ROWS]
COLUMNS = {name: [row[name] for row in ROWS] for name in NAMES}
SHAPES = {
    "records": ROWS,
    "rows": {"rows": ROWS},
    "envelope": {"count": 2, "results": ROWS},
    "lists": COLUMNS,
    "header and lists": [NAMES, *LISTS],
    "pandas columns": {name: dict(enumerate(values)) for name, values in COLUMNS.items()},
    "pandas index": dict(enumerate(ROWS)),
    "pandas named index": dict(zip("ab", ROWS, strict=True)),
    "pandas split": {"columns": NAMES, "index": [0, 1], "data": LISTS},
    "pandas table": {"schema": {"fields": [], "pandas_version": "1.4.0"}, "data": ROWS},
    "polars columns": {"columns": [{"name": name, "values": values} for name, values in COLUMNS.items()]},
}


def read(document, like=None):
    return read_table(json.dumps(document).encode(), like=like)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_gives_the_same_table(shape):
    like = read(ROWS).columns
    assert read(SHAPES[shape]).columns == like
    assert preview(read(SHAPES[shape], like)) == ROWS
    assert preview(read_table(json.dumps(SHAPES[shape], indent=1).encode("utf-16"))) == ROWS


def test_json_lines_may_be_one_line_or_have_blank_ones():
    table = read_table("\r\n\r\n".join(map(json.dumps, ROWS)).encode())
    assert (preview(table), table.format) == (ROWS, "jsonl")
    assert preview(read(ROWS[0])) == ROWS[:1]


def test_a_number_is_never_taken_for_thousands():
    assert preview(read([{"a": 1.234, "b": "0,5"}, {"a": "n/a"}]))[0] == {"a": 1.234, "b": 0.5}
    assert preview(read_table(b'[{"a": 1.234}]', ReadOptions(decimal="comma"))) == [{"a": 1.234}]


def test_objects_become_columns_and_lists_text():
    table = read([{"at": {"x": 1, "in": {"city": "Oslo"}}, "tags": ["a", 1]}, {"at": None, "tags": []}])
    assert preview(table)[0] == {"at.x": 1, "at.in.city": "Oslo", "tags": '["a", 1]'}
    assert preview(read([{"at": {"x": 2}, "tags": []}], table.columns)) == [{"at.x": 2, "tags": "[]"}]


@pytest.mark.parametrize("value", [["red"], {"name": "red"}])
def test_a_nested_value_is_refused_where_training_had_a_single_one(value):
    with pytest.raises(DataError, match='Column "c", row 2'):
        read([{"c": "red"}, {"c": value}], read([{"c": "red"}]).columns)


@pytest.mark.parametrize(("start", "end"), [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize("depth", [25, 100_000])
def test_nesting_has_a_limit(start, end, depth):
    with pytest.raises(TooLargeError, match="20 levels"):
        read_table(f'[{{"a": {start * depth}1{end * depth}}}]'.encode())


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"a": 1}\n{"a": 2}\n{"a": }\n', "line 3"),
        (b"{'a': 1}", "not valid JSON"),
        (b'// today\n{"a": 1}\n{"a": 2}\n', "not valid JSON.* line 1"),
        (b"[1, 2]", "Row 1 is not an object"),
        (b'{"rows": 5}', "not a table"),
        (b'{"a": [1], "b": [1, 2]}', "differ in length"),
        (b'{"a": [{"x": 1}], "b": [{"x": 1}]}', "several tables"),
        (b'[{"a.b": 1, "a": {"b": 2}}]', "both as a key"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(DataError, match=cause):
        read_table(data)


@pytest.mark.parametrize("document", [[], {"rows": []}])
def test_no_rows_are_told_from_other_errors(document):
    with pytest.raises(NoRowsError):
        read(document, read(ROWS).columns)


def test_a_header_in_brackets_is_not_json():
    assert preview(read_table(b"[cm],[kg]\n1,2\n")) == [{"[cm]": 1, "[kg]": 2}]


def test_rows_for_sparse_columns_stay_sparse():
    like = read_table(b"1 3:1 7:1 2000000000:2\n").columns
    table = read([{"7": 2, "label": 1, "9": 5}, {"3": "0.5", "7": None}, {}], like)
    assert preview(table) == [{"label": 1, "7": 2}, {"label": None, "3": 0.5}, {"label": None}]
    assert table.sparse.shape == (3, 2)
    assert read([{"7": 2}], like).values("7").tolist() == [2]
    assert preview(read_table(b"label,7\n1,\n", like=like)) == [{"label": 1, "7": 0}]
    with pytest.raises(DataError, match='Column "3", row 2: "many"'):
        read([{"7": 1}, {"3": "many"}], like)
