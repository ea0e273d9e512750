import io
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from whyfit.data import limits, parquet
from whyfit.data.given import source_of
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


def test_a_pandas_period_is_a_date():
    frame = pd.DataFrame({"month": pd.PeriodIndex(["2023-01", "2023-06"], freq="M")})
    assert read_table(source_of(frame).rows).columns == read_table(b"month\n2023-01-01\n2023-06-01\n").columns
