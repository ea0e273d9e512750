"""A long file is read in pieces, and gives exactly what it would give in one."""

import gzip
import json
import random
from collections import Counter

import numpy as np
import polars as pl
import pytest

from whyfit.data import body, cells, dates, delimited, limits, pieces, rereading, source, values, words
from whyfit.data.given import source_of
from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table, store_table
from whyfit.data.storage import load_table
from whyfit.errors import DataError, TooLargeError

KINDS = [
    ["1", "22", "-3", "400"],
    [str(at) for at in range(30)],
    ["0.5", "1.234", "2", "1e3", ""],
    ["1.234", "5.678", "9"],
    ["1.5", "NA", "0.25"],
    ["1,5", "2,25", "1.234"],
    ["$1,200.50", "(3)", "4%"],
    ["01/02/2024", "03/04/2024 10:30"],
    ["2024-01-02", "2024-01-02T03:04:05Z", "1/1/69", "2 Jan 2024"],
    ["true", "FALSE", ""],
    ["red", "Red", "a,b", "two\nlines", 'say "hi"', "größe"],
    [f"id{at}" for at in range(999)],
    [""],
]
SURPRISES = [
    "oops",
    "4+",
    "007",
    "2.5",
    "1,5",
    "13/01/2024",
    "01/13/2024",
    "inf",
    "",
    " ",
    "9" * 19,
    "é",
    "NA",
    "Total",
]


def outcome(read):
    try:
        table, notes = read()
    except DataError as error:
        return str(error)
    return (
        table.columns,
        notes,
        np.nan_to_num(table.numbers, nan=-7.5).tolist(),
        [*map(table.levels, table.words.columns)],
        table.words.rows(),
    )


def in_pieces(monkeypatch, size):
    """With the ways of long files turned on for short ones."""
    monkeypatch.setattr(source, "BLOCK_BYTES", size)
    monkeypatch.setattr(delimited, "_OPENING_BYTES", 60)
    for module, name in [
        (delimited, "OPENING_ROWS"),
        (delimited, "_CLOSING_BYTES"),
        (pieces, "OPENING_ROWS"),
        (pieces, "OPENING_CELLS"),
        (body, "_FEW_LINES"),
        (rereading, "_FEW_ROWS"),
        (cells, "FEW_VALUES"),
        (values, "FEW_VALUES"),
        (dates, "_FEW_VALUES"),
        (words, "_FEW_ROWS"),
        (words, "_RUN_ROWS"),
        (values, "_MANY_ROWS"),
    ]:
        monkeypatch.setattr(module, name, 3)


def generated(random_):
    columns = []
    for kind in random_.choices(KINDS, k=random_.randint(1, 4)):
        column = random_.choices(kind, k=70)
        for surprise in random_.sample(SURPRISES, random_.choice([0, 1, 1, 2])):
            for at in random_.sample(range(70), random_.choice([1, 4, 12])):
                column[at] = surprise
        columns.append(sorted(column, reverse=random_.random() < 0.5) if random_.random() < 0.3 else column)
    separator, end = random_.choice(",;"), random_.choice(["\n", "\r\n"])
    lines = [
        separator.join('"' + v.replace('"', '""') + '"' if set(v) & set(f'{separator}"\n') else v for v in row)
        for row in ["abcd"[: len(columns)], *zip(*columns, strict=True)]
    ]
    for odd in random_.sample(["", "1", lines[0], '5" nail', separator * 5, "1,2;3,4;5,6;7,8;9", '"open'], 2):
        if random_.random() < 0.25:
            lines.insert(random_.randint(55, 71), odd)
    data = (end.join(lines) + end * random_.choice([0, 1, 90])).encode(random_.choice(["utf-8", "utf-16", "cp1252"]))
    return data, ReadOptions(separator=separator, header=True, skip_lines=0)


@pytest.mark.parametrize("seed", range(80))
def test_pieces_give_the_same_table_and_notes_or_the_same_error(seed, monkeypatch, tmp_path):
    random_ = random.Random(seed)
    data, options = generated(random_)

    def held():
        table = read_table(data, options)
        return table, table.notes

    def stored():
        head, rows = store_table(data, options, tmp_path)
        table = load_table(tmp_path)
        assert (preview(head), rows) == (preview(table), table.rows)
        return table, head.notes

    whole = outcome(held)
    in_pieces(monkeypatch, random_.choice([102, 256, 400]))
    assert outcome(held) == whole
    assert outcome(stored) == whole


@pytest.mark.parametrize("seed", range(40))
def test_json_and_frames_give_the_same_table_after_a_short_first_piece(seed, monkeypatch):
    random_, kinds = (
        random.Random(seed),
        [[1, 22, None], [0.5, 1.234, 2.0], [1.234, 5.678], [3, 4.5], ["a", "7"], [None]],
    )
    surprises = [2.5, 7, "1,5", "NA", "007", True, 2**60, 10**30, float("inf"), float("nan"), None]
    columns = {name: random_.choices(random_.choice(kinds), k=40) for name in "abc"}
    frame = pl.DataFrame(columns, strict=False)
    for column in columns.values():
        column[random_.randrange(40)] = random_.choice(surprises)
    rows = json.dumps([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]).encode()

    def tables():
        return [outcome(lambda each=each: (t := read_table(source_of(each).rows), t.notes)) for each in (rows, frame)]

    whole = tables()
    in_pieces(monkeypatch, 10**6)
    assert tables() == whole


@pytest.mark.parametrize("kinds", [300, 3000, 10**6])
def test_the_commonest_of_many_words_are_found_by_their_hashes(kinds, monkeypatch):
    monkeypatch.setattr(words, "_RUN_ROWS", 700)
    drawn = [f"w{at}" for at in np.random.default_rng(0).integers(kinds, size=2000)]
    counts, (column,) = Counter(drawn), read_table("\n".join(["x", *drawn]).encode()).columns
    assert (column.distinct, column.top) == (len(counts), tuple(sorted(counts, key=lambda w: (-counts[w], w))[:5]))


def test_totals_and_margins_are_judged_on_all_pieces(monkeypatch):
    in_pieces(monkeypatch, 64)
    table = read_table(b"shop,n,,\n" + b"a,2,,\n" * 100 + b"b,1,late,\nTotal,201,,\n" + b",,,\n" * 50)
    assert (table.rows, [column.name for column in table.columns]) == (101, ["shop", "n", "column_3"])


def test_dates_that_may_start_with_the_year_are_judged_on_all_pieces(monkeypatch):
    in_pieces(monkeypatch, 64)
    with pytest.raises(DataError, match="may start with the year"):
        read_table(b"day,n\n" + b"".join(b"24-03-0%d,1\n" % day * 40 for day in range(1, 8)))


def test_a_key_that_comes_late_in_json_lines_is_a_column(monkeypatch):
    in_pieces(monkeypatch, 64)
    table = read_table("\n".join(map(json.dumps, [{"a": 1}] * 50 + [{"a": 2.5, "b": "x"}])).encode())
    assert preview(table, 51)[-2:] == [{"a": 1.0, "b": None}, {"a": 2.5, "b": "x"}]


@pytest.mark.parametrize(
    "written", ["%Y-%m-%d %H:%M:%S.%f", "%d/%m/%Y", "%m/%d/%y %I:%M %p", "%Y-%m-%dT%H:%M:%S+02:00", "%d.%m.%Y %H:%M"]
)
def test_many_dates_are_read_as_a_few_are(written, monkeypatch):
    moments = np.random.default_rng(0).integers(-2 * 10**15, 5 * 10**15, 500).astype("datetime64[us]").tolist()
    data = ("n,at\n" + "".join(f"1,{moment:{written}}\n" for moment in moments)).encode()
    many = read_table(data).numbers
    monkeypatch.setattr(dates, "_FEW_VALUES", 10**6)
    assert np.array_equal(many, read_table(data).numbers)


def test_a_gzip_is_refused_as_it_crosses_the_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(source, "BLOCK_BYTES", 2**14)
    monkeypatch.setattr(limits, "MAX_BYTES", 10**5)
    # Had the reader gone on to the end, it would have found the file cut short.
    with pytest.raises(TooLargeError, match="100,000 bytes"):
        store_table(gzip.compress(b"1,2\n" * 10**6)[:-20], ReadOptions(), tmp_path)


@pytest.mark.parametrize(("rest", "cause"), [(b"9" * 9000, "A line is past"), (b'1,"' + b"2,3\n" * 9000, "Line 6002")])
def test_a_row_that_never_ends_is_refused_at_its_limit(monkeypatch, rest, cause):
    monkeypatch.setattr(source, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 5000)
    with pytest.raises((DataError, TooLargeError), match=cause):
        read_table(b"a,b\n" + b"1,2\n" * 6000 + rest)
