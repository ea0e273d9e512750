"""One table, saved in every way at random, is one dataset and gets the same predictions."""

import contextlib
import csv
import gzip
import io
import json
import random
from dataclasses import replace
from datetime import date, timedelta

import openpyxl
import polars as pl
import pytest

from whyfit.data.preview import describe, preview
from whyfit.data.read import read_table
from whyfit.errors import DataError, TooLargeError
from whyfit.training import train

DATES = ["%Y-%m-%d", "%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%y", "%d %b %Y", "%B %d, %Y", "%Y-%m-%dT00:00:00Z"]
MARKS = [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]


def table_of(seed):
    random_ = random.Random(seed)
    return [
        {
            "city": random_.choice(["São Paulo", "Oslo", 'St. "Paul", MN', "NA"]),
            "zip": "02139" if at == 0 else random_.choice(["2139", "10001"]),
            "day": date(2024, 1, 25) + timedelta(random_.randrange(300) if at else 0),
            "größe": None if at % 7 == 3 else random_.randrange(-(10**6), 10**6) / 100,
            "rooms": random_.randrange(1, 5000),
            "ok": random_.random() < 0.5,
            "label": random_.choice(["cheap", "dear"]),
        }
        for at in range(40)
    ]


def delimited(rows, random_):
    days, (group, decimal) = random_.choice(DATES), random_.choice(MARKS)
    missing, amount = random_.choice(["", "NA", "null", "?"]), random_.choice(["{}", "{} €", " {} "])

    def spelt(value):
        match value:
            case None:
                return missing
            case bool():
                return random_.choice([str(value), str(value).upper()])
            case float():
                return amount.format(f"{value:,.2f}".translate({ord(","): group, ord("."): decimal}))
            case date():
                return f"{value:{days}}"
        return value

    writer = csv.writer(
        text := io.StringIO(),
        delimiter=random_.choice(",;\t|"),
        lineterminator=random_.choice(["\n", "\r\n", "\r"]),
        quoting=random_.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    )
    writer.writerows(padded([[spelt(value) for value in row.values()] for row in rows], list(rows[0]), random_))
    return text.getvalue().encode(random_.choice(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))


def padded(rows, names, random_):
    for _ in range(random_.choice([0, 3])):
        rows.insert(random_.randrange(len(rows) + 1), [])
    return [*random_.choice([[], [["Flats in 2024"]], [["Flats"], ["By city"], []]]), names, *rows]


def workbook(rows, random_):
    book = openpyxl.Workbook()
    for row in padded([list(row.values()) for row in rows], list(rows[0]), random_):
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(rows, random_):
    frame = pl.DataFrame(rows).cast({"day": random_.choice([pl.Date, pl.Datetime("ns", "UTC")])})
    frame.write_parquet(file := io.BytesIO(), row_group_size=random_.choice([7, 100]))
    return file.getvalue()


def json_document(rows, random_):
    document = random_.choice([rows, {"rows": rows}, {name: [row[name] for row in rows] for name in rows[0]}])
    return json.dumps(document, default=str, indent=random_.choice([None, 2])).encode()


def json_lines(rows, _):
    return pl.DataFrame(rows).write_ndjson().encode()


WAYS = [*[delimited] * 6, workbook, parquet, json_document, json_lines]


def saved(rows, seed):
    random_ = random.Random(seed)
    data = WAYS[seed % len(WAYS)](rows, random_)
    return gzip.compress(data) if random_.random() < 0.3 else data


def clean(rows):
    return pl.DataFrame(rows).write_csv().encode()


@pytest.mark.parametrize("seed", range(60))
def test_a_table_is_the_same_dataset_however_it_was_saved(seed):
    rows = table_of(seed)
    table, expected = read_table(saved(rows, seed)), read_table(clean(rows))
    assert preview(table, 99) == [row | {"day": str(row["day"])} for row in rows]
    assert [replace(column, notation=None) for column in table.columns] == list(expected.columns)


@pytest.mark.parametrize("seed", [0, 1, 6, 7, 8])
def test_predictions_do_not_depend_on_how_either_table_was_saved(seed):
    spec = {"target": "label", "model": {"family": "logistic", "C": 1}, "diagnosis": {"depth": "quick"}}
    rows, new = table_of(seed), table_of(seed + 100)
    expected = train(read_table(clean(rows)), spec).model.predict(clean(new))
    model = train(read_table(saved(rows, seed)), spec).model
    for other in range(10 * seed, 10 * seed + 10):
        try:
            assert model.predict(saved(new, other)) == expected
        except DataError as error:
            # Only a notation that contradicts training's may be in doubt.
            assert WAYS[seed] is WAYS[other % 10] is delimited
            assert "`date_order`" in str(error) or "`decimal`" in str(error)


@pytest.mark.parametrize("way", [workbook, parquet, json_document, json_lines])
def test_a_damaged_file_is_read_or_refused_and_never_crashes(way):
    random_ = random.Random(0)
    whole = way(table_of(0)[:8], random_)
    like = read_table(whole).columns
    for _ in range(60):
        data, at = bytearray(whole), random_.randrange(len(whole))
        data[at : at + random_.choice([1, 1, 9])] = [random_.choice([*b'"{}[],:9', random_.randrange(256)])]
        with contextlib.suppress(DataError, TooLargeError):
            table = read_table(bytes(data), like=random_.choice([None, like]))
            json.dumps([preview(table), [describe(column) for column in table.columns]], allow_nan=False)
