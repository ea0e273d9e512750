import io
import json
import subprocess
import sys
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from whyfit.data import limits, parquet
from whyfit.data.given import as_bytes, source_of
from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.errors import DataError, TooLargeError


def written(**columns):
    pq.write_table(pa.table(columns), file := io.BytesIO(), compression="zstd")
    return file.getvalue()


@pytest.mark.parametrize(
    ("array", "kind", "value"),
    [
        (pa.array([0.1, None], pa.float32()), "number", 0.1),
        (pa.array([1.234, float("nan")]), "number", 1.234),
        (pa.array([1.5, float("inf")]), "number", 1.5),
        (pa.array([7, None], pa.uint8()), "number", 7),
        (pa.array([2**53 + 1, None]), "category", "9007199254740993"),
        (pa.array([Decimal("1.234"), None]), "number", 1.234),
        (pa.array([True, None]), "boolean", True),
        (pa.array([date(2024, 2, 1), None]), "datetime", "2024-02-01"),
        (
            pa.array([datetime(2024, 2, 1, 9, tzinfo=UTC), None], pa.timestamp("ns", "Asia/Tokyo")),
            "datetime",
            "2024-02-01T09:00:00",
        ),
        (pa.array([timedelta(minutes=1.5), None]), "number", 90.0),
        (pa.array([time(9, 30), None]), "category", "09:30:00"),
        (pa.array(["02139", None]), "category", "02139"),
        (pa.array(["3", None]).dictionary_encode(), "category", "3"),
        (pa.array([b"red", None]), "category", "red"),
        (pa.array([["a"], None]), "category", '["a"]'),
        (pa.array([None, None]), "number", None),
    ],
)
def test_native_types_come_through(array, kind, value):
    table = read_table(written(x=array), ReadOptions(decimal="comma"))
    assert (table.columns[0].type, repr(preview(table))) == (kind, repr([{"x": value}, {"x": None}]))


def test_a_struct_gives_a_column_for_each_field():
    assert preview(read_table(written(at=[{"x": 1, "city": "Oslo"}]))) == [{"at.x": 1, "at.city": "Oslo"}]


def test_a_long_file_gives_what_a_short_one_does(monkeypatch):
    random = np.random.default_rng(0)
    data = written(x=random.normal(size=500), n=[*range(499), 2**60], k=range(500), c=random.choice(["a", "b"], 500))
    whole = read_table(data)
    monkeypatch.setattr(parquet, "PIECE_CELLS", 600)
    assert read_table(data).columns == whole.columns
    assert np.array_equal(read_table(data).numbers, whole.numbers)


@pytest.mark.parametrize("rows", [1, 1000])
def test_a_small_file_that_expands_past_the_limit_is_refused(monkeypatch, rows):
    data = written(x=["a" * (200_000 // rows)] * rows)
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        read_table(data)


def test_bytes_that_are_not_text_name_their_column():
    with pytest.raises(DataError, match='Column "photo"'):
        read_table(written(photo=[b"\xff\xd8"]))
    like = read_table(b"x\n1\n").columns
    assert preview(read_table(written(photo=[b"\xff\xd8"], x=[2]), like=like)) == [{"x": 2}]


def test_a_pandas_frame_is_read_as_its_parquet_file_is():
    columns = {"tags": [["a"], ["b", "c"]], "home": [{"floor": 1}, {"floor": 2}], "code": pd.Categorical(["1", "2"])}
    frame = pd.DataFrame(columns | {"n": pd.array([1, None], "Int64"), "word": ["x", None]})
    direct, by_file = read_table(source_of(frame).rows), read_table(frame.to_parquet())
    assert (direct.columns, preview(direct)) == (by_file.columns, preview(by_file))
    assert direct.by_name["code"].type == "category"


@pytest.mark.filterwarnings("ignore:Period.*deprecated")
@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-SAT", "B", "D", "h", "min", "ms"])
def test_a_pandas_period_is_its_first_moment_in_a_frame_and_in_a_file(frequency):
    periods = pd.Series(pd.PeriodIndex(["2023-05-03 10:20:30", None, "1960-02-02"], freq=frequency))
    frame, expected = pd.DataFrame({"p": periods}), read_table(written(p=periods.dt.to_timestamp()))
    for rows in (frame, frame.to_parquet(), as_bytes(frame)):
        table = read_table(source_of(rows).rows)
        assert (table.columns, preview(table)) == (expected.columns, preview(expected))


def test_a_file_is_read_alike_with_pandas_and_without(tmp_path):
    moment, span = pa.timestamp("ns", "Europe/Oslo"), pa.duration("ns")
    columns = {
        "spans": pa.array([[10**9], [1001]], pa.list_(span)),
        "moments": pa.array([[{"at": 1001}], []], pa.list_(pa.struct({"at": moment}))),
        "named": pa.array([[("a", 1001)], None], pa.map_(pa.string(), span)),
        "clock": pa.array([10**9 + 1, None], pa.time64("ns")),
        "range": pa.array(pd.Series(pd.interval_range(0, 2))),
    }
    (file := tmp_path / "table.parquet").write_bytes(written(**columns))
    script = "from app.loading import hide; hide('pandas'); import json, sys; from whyfit.data import preview, read; "
    script += "print(json.dumps(preview.preview(read.read_table(sys.argv[1])))); assert 'pandas' not in sys.modules"
    without = json.loads(subprocess.check_output([sys.executable, "-c", script, file]))
    assert without == preview(read_table(file)) == preview(read_table(pa.table(columns)))
    assert (without[0]["spans"], without[0]["clock"], without[1]["range.left"]) == ('["0:00:01"]', "00:00:01", 1)


def test_a_period_is_dated_where_pandas_is_not_loaded():
    marks = {"ARROW:extension:name": "pandas.period", "ARROW:extension:metadata": '{"freq": "A-DEC"}'}
    table = pa.table([[53]], schema=pa.schema([pa.field("p", pa.int64(), metadata=marks)]))
    assert preview(read_table(table)) == [{"p": "2023-01-01"}]


@pytest.mark.parametrize("values", [[1, None, -3], [2**100, 1, None]])
def test_integers_of_128_bits_are_read_as_in_csv(values):
    frame = pl.DataFrame({"n": pl.Series(values, dtype=pl.Int128), "k": [1, 2, 3]})
    table, expected = read_table(source_of(frame).rows), read_table(frame.write_csv().encode())
    assert (table.columns, preview(table)) == (expected.columns, preview(expected))
    nested = read_table(source_of(frame.select(at=pl.struct("n"))).rows)
    assert [row["at.n"] for row in preview(nested)] == [row["n"] for row in preview(expected)]


def test_a_column_of_objects_is_refused_by_name_if_it_is_needed():
    frame = pl.DataFrame({"thing": pl.Series([object()], dtype=pl.Object), "x": [2]})
    for rows in (source_of(frame).rows, as_bytes(frame)):
        with pytest.raises(DataError, match='Column "thing" holds Python objects'):
            read_table(rows)
        assert preview(read_table(rows, like=read_table(b"x\n1\n").columns)) == [{"x": 2}]
