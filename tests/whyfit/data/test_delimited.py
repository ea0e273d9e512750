import gzip
import random

import numpy as np
import pytest

from whyfit.data import body, source
from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.errors import DataError

CLEAN = "city,größe,n\nSão Paulo,1.5,3\nOslo,2.25,4\nNew York,3.0,5\n"
ROWS = [
    {"city": "São Paulo", "größe": 1.5, "n": 3},
    {"city": "Oslo", "größe": 2.25, "n": 4},
    {"city": "New York", "größe": 3.0, "n": 5},
]
SAVED = {
    "clean": CLEAN.encode(),
    "gzip": gzip.compress(CLEAN.encode()),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "cp1252": CLEAN.encode("cp1252"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "no last line end": CLEAN.strip().encode(),
    "tabs": CLEAN.replace(",", "\t").encode(),
    "pipes": CLEAN.replace(",", "|").encode(),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ",").encode(),
    "spaces after commas": CLEAN.replace(",", ", ").encode(),
    "no-break spaces": CLEAN.replace(" ", "\u00a0").encode(),
    "trailing separators": CLEAN.replace("\n", ",,\n").encode(),
    "blank lines": ("\n" + CLEAN.replace("\n", "\n\n")).encode(),
    "bare separators": (CLEAN + ",,\n,,\n").encode(),
    "titles": ("Cities, 2024\nBy size\n\n" + CLEAN).encode(),
    "padded title": ("Cities,,\n,,\n" + CLEAN).encode(),
    "comment": ("# made today\n" + CLEAN).encode(),
    "excel hint": ("sep=;\n" + CLEAN.replace(",", ";")).encode(),
    "totals": (CLEAN + "Total,6.75,12\n").encode(),
    "units": CLEAN.replace("n\n", "n\n,km²,[1]\n", 1).encode(),
    "dashes for units": CLEAN.replace("n\n", "n\n-,-,-\n", 1).encode(),
    "joined files": CLEAN.replace("Oslo", "city,größe,n\nOslo").encode(),
    "full-width digits": CLEAN.replace("2.25", "\uff12\uff0e\uff12\uff15").encode(),
    "markdown": f"```csv\n{CLEAN}```\n".encode(),
}


def read(text, **options):
    return read_table(text.encode(), ReadOptions(**options))


def names(table):
    return [column.name for column in table.columns]


@pytest.mark.parametrize("way", SAVED)
def test_a_file_gives_the_same_table_however_it_was_saved(way):
    table = read_table(SAVED[way])
    assert preview(table) == ROWS
    assert table.columns == read_table(CLEAN.encode()).columns or way == "decimal commas"


def test_a_string_is_a_path(tmp_path):
    (path := tmp_path / "[a]*.csv").write_bytes(CLEAN.encode())
    assert preview(read_table(str(path))) == preview(read_table(path)) == ROWS


def test_a_stated_encoding_is_used():
    assert names(read_table("жизнь\n1\n".encode("cp1251"), ReadOptions(encoding="cp1251"))) == ["жизнь"]


def test_columns_aligned_with_spaces_are_read():
    assert preview(read("  a    b\n  1  2.5\n 10  3.5 \n")) == [{"a": 1, "b": 2.5}, {"a": 10, "b": 3.5}]


def test_a_quoted_value_may_follow_a_space_and_span_lines():
    assert preview(read('n, s\n1, "a, b"\n2, "c\nd"\n3, 5" nail\n')) == [
        {"n": 1, "s": "a, b"},
        {"n": 2, "s": "c\nd"},
        {"n": 3, "s": '5" nail'},
    ]


def test_names_are_kept_as_typed():
    table = read('size[cm],^a.*$,*,"x, y","say ""hi""",a:b\n' + "1,p,q,r,s,2\n3,t,u,v,w,4\n" * 300)
    assert names(table) == ["size[cm]", "^a.*$", "*", "x, y", 'say "hi"', "a:b"]
    assert table.levels("*") == ["q", "u"]
    assert preview(table)[0]["^a.*$"] == "p"


def test_repeated_and_empty_names_are_replaced_and_noted():
    table = read("x,x,,x_2,y\n1,2,3,4,5\n")
    assert names(table) == ["x", "x_3", "column_3", "x_2", "y"]
    assert '"x_3"' in table.notes[0]
    assert '"column_3"' in table.notes[1]


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("1,2,3\n4,5,6\n", "column_1"),
        ("red,?,1.5\nblue,2,2.5\n", "column_1"),
        ("a,x\nb,y\na,x\n", "column_1"),
        ("colour,shape\nred,round\nblue,flat\n", "colour"),
        ("country,2019,2020\nPeru,1.5,2.5\nChad,3.5,4.5\n", "country"),
        ("0,1,2\n0.5,1.5,2.5\n0.1,0.2,0.3\n", "0"),
    ],
)
def test_a_header_is_told_from_a_row(text, first):
    assert names(read(text))[0] == first


def test_stated_header_separator_and_start_win():
    assert names(read("1,2\n3,4\n", header=True)) == ["1", "2"]
    assert read("a,b\nc,d\n", header=False).rows == 2
    assert names(read("p,q\na:b\n1:2\n", skip_lines=1, separator=":")) == ["a", "b"]


@pytest.mark.parametrize("padding", [0, 400])
def test_a_short_row_is_filled_and_noted(padding):
    table = read("a,b,c\n1,2,3\n4\n" + "5,6,7\n" * padding)
    assert preview(table)[1] == {"a": 4, "b": None, "c": None}
    assert "line 3" in table.notes[0]


@pytest.mark.parametrize("padding", [0, 400])
def test_a_long_row_is_an_error_with_its_line(padding):
    with pytest.raises(DataError, match=f"Line {padding + 4} has 3 values"):
        read('a,b\n"x\ny",2\n' + "z,3\n" * padding + "z,4,5\n")


@pytest.mark.parametrize("padding", [0, 400])
def test_an_open_quote_does_not_swallow_rows(padding):
    with pytest.raises(DataError, match="Line 3 opens a quote"):
        read('a,b\n1,x\n2,"y\n' + "3,z\n" * padding)


def test_stray_quotes_do_not_join_rows():
    assert read("n,s\n" + '1,"a"b"\n2,c\n' * 200, separator=",").rows == 400


def test_a_lone_column_keeps_its_rows_in_step():
    assert [row["x"] for row in preview(read("x\n1\n\n3\n"))] == [1, None, 3]


@pytest.mark.parametrize("values", [["New York", "San Jose"], ["2024-01-02T10:00:00", "2024-01-03T10:00:00"]])
def test_spaces_do_not_split_a_lone_column(values):
    assert [row["x"] for row in preview(read("x\n" + "\n".join(values).replace("T", " ")))] == values


def test_a_lone_column_of_decimal_commas_names_the_way_out():
    with pytest.raises(DataError, match="`separator`"):
        read("x\n1,5\n2,5\n")
    assert list(read("x\n1,5\n2,5\n", separator=";").values("x")) == [1.5, 2.5]


@pytest.mark.parametrize(("first", "rows"), [(",$,-", 3), (",kg,m/s", 3), ("Oslo,tbd,low", 4), (",oops,", 4)])
def test_only_a_clear_row_of_units_is_left_out(first, rows):
    assert read(f"city,a,b\n{first}\n" + "Rome,1,2\n" * 3).rows == rows


def test_a_first_row_of_dashes_is_left_out_unless_dashes_are_missing_values():
    assert read("a,b\n--,--\n1,2\n3,-\n").notes == ("Line 2 gives the columns' units, and is left out.",)
    assert read("a,b\n-,-\n1,2\n3,-\n").rows == 3
    assert read_table(b"a,b\n-,-\n1,2\n3,4\n", like=read("a,b\n1,2\n").columns).rows == 3


@pytest.mark.parametrize(("end", "above", "nuls"), [("\n", 1, 1), ("\r\n", 700, 1), ("\r", 3, 500)])
def test_a_nul_byte_gives_its_line(monkeypatch, end, above, nuls):
    monkeypatch.setattr(source, "BLOCK_BYTES", 1001)
    with pytest.raises(DataError, match=f"Line {above + 2} holds a NUL byte"):
        read_table(("a,b" + end + ("1,2" + end) * above + "3," + "\0" * nuls).encode())


def test_a_row_called_total_stays_unless_it_is_the_sum():
    assert read("brand,n\nShell,1\nEsso,2\nTotal,7\n").rows == 3


def test_a_header_longer_than_the_sample_is_split_at_its_commas():
    header = [f"gene number {at}" for at in range(2000)]
    assert names(read(",".join(header) + "\n" + ",".join(["1.5"] * 2000))) == header


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "no rows"),
        (b" \n\n", "no rows"),
        (b"a,b\n", "header but no rows"),
        (b"a,b\n\n,\n", "header but no rows"),
        (bytes(range(256)) * 4, "libsvm"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], "cut short"),
        (b"BZh91AY&SY", "not with gzip"),
        (b"PAR1\x15\x04", "Parquet"),
        (b"PK\x03\x04", "xlsx"),
    ],
)
def test_what_is_not_a_table_is_refused_with_its_cause(data, cause):
    with pytest.raises(DataError, match=cause):
        read_table(data)


def test_large_and_small_files_are_read_alike(monkeypatch):
    random_ = random.Random(0)
    pieces = ["1", "2.5", "", " ", "x", '""', '"a,b"', '"c\nd"', '"e""f"', ' "g"', '"h" ', 'i"', '"', ",", "\n", " 3"]

    def outcome(data, few_lines):
        monkeypatch.setattr(body, "_FEW_LINES", few_lines)
        try:
            table = read_table(data, ReadOptions(separator=",", header=True, skip_lines=0))
        except DataError as error:
            return str(error)
        return preview(table, 99), table.notes

    for _ in range(300):
        usable = random_.sample(pieces, 3) + pieces[:2] * 2
        data = ("a,b,c\n" + "".join(",".join(random_.choices(usable, k=3)) + "\n" for _ in range(4))).encode()
        assert outcome(data, 0) == outcome(data, 999), data


def test_floats_keep_every_bit():
    values = np.random.default_rng(0).normal(size=(400, 3)) * [1, 1e-200, 1e200]
    text = "a,b,c\n" + "".join(",".join(map(repr, row)) + "\n" for row in values.tolist())
    assert np.array_equal(read(text).numbers, values)
