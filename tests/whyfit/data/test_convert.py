import pytest

from whyfit.data.options import ReadOptions
from whyfit.data.preview import preview
from whyfit.data.read import read_table
from whyfit.errors import DataError


def read(values, separator=",", **options):
    text = f"x{separator}row\n" + "".join(f'"{value}"{separator}{at}\n' for at, value in enumerate(values))
    return read_table(text.encode(), ReadOptions(separator=separator, header=True, **options))


def column(table, name="x"):
    return [row[name] for row in preview(table, table.rows)]


@pytest.mark.parametrize(
    ("written", "kind", "values"),
    [
        (["1", "+2", " 3 "], "number", [1, 2, 3]),
        (["1.0", "2", "1e3"], "number", [1.0, 2.0, 1000.0]),
        (["1,5", "1.234,5", "1,234"], "number", [1.5, 1234.5, 1.234]),
        (["1,234", "12,34,567", "9"], "number", [1234, 1234567, 9]),
        (["1.234", "1.234.567"], "number", [1234, 1234567]),
        (["1 234,5", "1'000"], "number", [1234.5, 1000.0]),
        (["$2.39 ", "-$1,000.50", "($4)", "5 €", "−6"], "number", [2.39, -1000.5, -4.0, 5.0, -6.0]),
        (["1.5-", "2"], "number", [-1.5, 2.0]),
        (["-24%", "+13 %"], "number", [-24, 13]),
        (["1", "NA", "n/a", "NULL", "?", "", "NaN", "#DIV/0!"], "number", [1, *[None] * 7]),
        (["", ""], "number", [None, None]),
        (["TRUE", "false", "NA"], "boolean", [True, False, None]),
        (["yes", "No"], "category", ["yes", "No"]),
        (["NA", "EU", "None", "APAC", ""], "category", ["NA", "EU", "None", "APAC", None]),
        (["02139", "2139", "10001"], "category", ["02139", "2139", "10001"]),
        (["12345678901234567891", "1"], "category", ["12345678901234567891", "1"]),
        (["9007199254740993", "1"], "category", ["9007199254740993", "1"]),
        (["00000", "02139"], "category", ["00000", "02139"]),
        (["Yes", "yes", "YES ", "yes", "no", "No", "no"], "category", ["yes"] * 4 + ["no"] * 3),
        (["New York", "new  york", "New York"], "category", ["New York"] * 3),
        (["é", "e\u0301", "é"], "category", ["é"] * 3),
        (["AA", "Aa", "aa"], "category", ["AA", "Aa", "aa"]),
        (["1", "2", "3"] * 10 + ["4+"] * 3, "category", ["1", "2", "3"] * 10 + ["4+"] * 3),
        (["45-67-89", "98-76-54"], "category", ["45-67-89", "98-76-54"]),
        (["2024-01-02", "2024/1/3", "2024-02", "NA"], "datetime", ["2024-01-02", "2024-01-03", "2024-02-01", None]),
        (
            ["2024-01-02T10:00:00+02:00", "2024-01-02 10:00:00.25Z"],
            "datetime",
            ["2024-01-02T08:00:00", "2024-01-02T10:00:00.250"],
        ),
        (["01/02/2024", "13/02/2024"], "datetime", ["2024-02-01", "2024-02-13"]),
        (["1/2/24 12:30 AM", "2/13/24 1:05 pm"], "datetime", ["2024-01-02T00:30:00", "2024-02-13T13:05:00"]),
        (["01.02.2024"], "datetime", ["2024-02-01"]),
        (["2 Jan 2024", "March 3rd, 2024", "04-Apr-99"], "datetime", ["2024-01-02", "2024-03-03", "1999-04-04"]),
    ],
)
def test_a_column_is_typed_by_all_its_values(written, kind, values):
    table = read(written)
    assert table.columns[0].type == kind
    assert repr(column(table)) == repr(values)


def test_nearly_distinct_words_are_text_only_in_a_table_of_some_size():
    assert read([f"id{at}" for at in range(20)]).columns[0].type == "category"
    assert read([f"id{at}" for at in range(600)]).columns[0].type == "text"


@pytest.mark.parametrize("repeats", [1, 200])
def test_levels_are_sorted_and_the_commonest_comes_first(repeats):
    table = read(["é", "b", "b", "a", "", "Z"] * repeats)
    assert table.levels("x") == ["Z", "a", "b", "é"]
    assert table.columns[0].top == ("b", "Z", "a", "é")
    assert table.codes("x")[:6].tolist() == [3, 2, 2, 1, -1, 0]


def test_stray_words_among_numbers_are_missing_and_noted_by_row():
    table = read([*range(30), "oops", 31])
    assert column(table)[29:] == [29, None, 31]
    assert '"oops" in row 31' in table.notes[0]


def test_numbers_that_are_kept_as_words_are_noted():
    assert "x:number" in read(["01", "02"]).notes[0]


def test_infinity_is_missing_and_noted():
    table = read(["1.5", "inf", "-Infinity", "1e999"])
    assert column(table) == [1.5, None, None, None]
    assert "Infinite values count as missing: 3" in table.notes[0]


def test_an_ambiguous_number_names_the_option_that_settles_it():
    with pytest.raises(DataError, match=r'row 1: "1,234".*`decimal`'):
        read(["1,234", "5"], ";")
    assert column(read(["1,234"], ";", decimal="comma")) == [1.234]
    assert column(read(["1.234"], ";", decimal="comma")) == column(read(["1,234"], ";", decimal="point")) == [1234]


def test_other_columns_settle_an_ambiguous_number():
    assert preview(read_table(b"a;b;c\n1.234;0,5;1,234\n")) == [{"a": 1234, "b": 0.5, "c": 1.234}]
    assert preview(read_table(b"a;b;c\n1.234;x;0.5\n")) == [{"a": 1.234, "b": "x", "c": 0.5}]


def test_an_ambiguous_date_names_the_option_that_settles_it():
    with pytest.raises(DataError, match=r'row 1: "01/02/2024".*`date_order`'):
        read(["01/02/2024"])
    assert column(read(["01/02/2024"], date_order="month_first")) == ["2024-01-02"]


def test_a_stated_type_wins():
    assert column(read(["1", "2"], types="x:category")) == ["1", "2"]
    assert column(read(["007", "seven"], types="x:number")) == [7, None]
    assert column(read(["20240102"], types="x:datetime")) == ["2024-01-02"]
    assert column(read(["Yes", "0"], types="x:boolean")) == [True, False]


def test_a_stated_category_keeps_its_letter_case():
    assert column(read(["Yes", "yes"], types="x:category")) == ["Yes", "yes"]


@pytest.mark.parametrize("count", ["45323", "1706745600", "1706745600000", "20240201"])
def test_a_count_is_a_date_only_where_one_is_expected(count):
    assert column(read([count], types="x:datetime")) == ["2024-02-01"]
    table = read_table(f"date,n\n{count},1\n".encode())
    assert column(table, "date") == [int(count)]
    assert "date:datetime" in table.notes[0]


def test_a_padded_zero_in_a_file_with_no_header_makes_numbers_of_codes():
    table = read_table(b"00000 02139\n00120 10001\n")
    assert preview(table)[1] == {"column_1": 120, "column_2": "10001"}
    assert "column_1:category" in table.notes[-1]


def test_points_beside_decimal_commas_in_a_comma_separated_file_are_not_guessed():
    with pytest.raises(DataError, match=r'"1.234".*`decimal`'):
        read_table(b'a,b\n1.234,"0,5"\n')


def test_a_stated_type_must_name_a_column_and_fit_some_value():
    with pytest.raises(DataError, match='Did you mean "row"'):
        read(["1"], types="rows:category")
    with pytest.raises(DataError, match="`types`"):
        read(["a"], types="x:number")
