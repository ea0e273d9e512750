"""Rows that meet a model, limits, and input that is damaged at random."""

import contextlib
import gzip
import json
import random
from dataclasses import replace

import pytest

from whyfit.data import limits
from whyfit.data.preview import describe, preview
from whyfit.data.read import read_table
from whyfit.data.table import ColumnType
from whyfit.errors import DataError, TooLargeError

TRAINING = b"zip;price;day;ok;y\n02139;1,5;13/02/2024;true;1\n10001;2.000,5;01/03/2024;false;2\n"
ROW = {"zip": "10001", "price": 1.234, "day": "2024-02-01", "ok": True, "y": 3}


@pytest.fixture(scope="module")
def like():
    return read_table(TRAINING).columns


@pytest.mark.parametrize(
    "data",
    [
        b"zip;price;day;ok;y\n10001;1,234;01/02/2024;true;3\n",
        b'y,extra,ok,day,price,zip\n3,?,TRUE,2024-02-01,"1,234",10001\n',
        b"10001;1,234;01/02/2024;true;3\n",
        b"New rows\nzip;price;day;ok;y\n10001;1,234;01/02/2024;true;3\n",
    ],
)
def test_one_row_is_read_by_the_training_types_and_notations(like, data):
    table = read_table(data, like=like)
    assert preview(table) == [ROW]
    assert [column.name for column in table.columns] == list(ROW)


def test_names_and_values_match_training_in_any_letter_case():
    like = read_table(b"Colour,n,N,zip\nRed,1,2,02139\nblue,3,4,2139\n").columns
    table = read_table(b"COLOUR,N,ZIP\nRED,5,2139.0\n", like=like)
    assert preview(table) == [{"Colour": "Red", "N": 5, "zip": "2139"}]


def test_columns_that_the_file_lacks_are_absent(like):
    assert preview(read_table(b"y\n1\n", like=like)) == [{"y": 1}]
    assert preview(read_table(b"p,q\n1,2\n3,4\n", like=like)) == [{}, {}]


def test_a_headerless_file_of_another_width_is_refused(like):
    with pytest.raises(DataError, match="by position"):
        read_table(b"10001;1,5\n", like=like)


def test_a_value_that_does_not_fit_names_its_column_and_row(like):
    with pytest.raises(DataError, match='Column "y", row 2: "many" is not a number'):
        read_table(b"zip,y\n1,NA\n1,many\n", like=like)


def test_a_column_retyped_to_text_never_fails(like):
    unused = [replace(column, type=ColumnType.TEXT) for column in like]
    assert preview(read_table(b"day,y\nsoon,many\n", like=unused)) == [{"day": "soon", "y": "many"}]


def test_a_row_of_missing_values_keeps_its_place(like):
    assert read_table(b"zip,y\n1,2\n,\n3,4\n", like=like).rows == 3


def test_a_batch_that_contradicts_the_training_notation_is_not_misread(like):
    with pytest.raises(DataError, match="`decimal`"):
        read_table(b"price,y\n1.234,1\n0.5,2\n", like=like)
    with pytest.raises(DataError, match="`date_order`"):
        read_table(b"day,y\n01/02/2024,1\n01/13/2024,2\n", like=like)


@pytest.mark.parametrize(
    ("limit", "word"),
    [("MAX_BYTES", "bytes"), ("MAX_ROWS", "rows"), ("MAX_COLUMNS", "columns"), ("MAX_CELLS", "cells")],
)
def test_a_table_past_a_limit_is_refused_by_name(monkeypatch, limit, word):
    monkeypatch.setattr(limits, limit, 200)
    with pytest.raises(TooLargeError, match=f"200 {word}|{word}, past the limit of 200"):
        read_table(("1," * 200 + "1\n").encode() * 400)


def test_the_byte_limit_holds_after_decompression(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 1000)
    with pytest.raises(TooLargeError, match="1,000 bytes"):
        read_table(gzip.compress(b"1,2\n" * 1000))


def test_damaged_input_is_read_or_refused_and_never_crashes(like):
    random_ = random.Random(0)
    pieces = [b'"', b",", b";", b"\n", b"\r", b" ", b"\xff", b"\0", b"-", b".", b"9", b":", b"e308", b"inf", b"/", b"#"]
    for _ in range(300):
        data = bytearray(random_.choice([TRAINING, TRAINING.replace(b";", b" "), b"+1 1:0.5 3:2\n-1 2:1\n"]))
        for _ in range(random_.randint(1, 4)):
            at = random_.randrange(len(data) + 1)
            data[at : at + random_.choice([0, 1, 8])] = random_.choice(pieces)
        with contextlib.suppress(DataError, TooLargeError):
            table = read_table(bytes(data), like=random_.choice([None, like]))
            json.dumps([preview(table), [describe(column) for column in table.columns]], allow_nan=False)
