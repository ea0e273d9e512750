"""JSON and JSON Lines, in the shapes that people, pandas and Polars write."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import Any

from pydantic_core import from_json

from whyfit.data import limits
from whyfit.data.grid import distinct_names, read_lists
from whyfit.data.nesting import Row
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.records import count
from whyfit.data.rows import read_rows
from whyfit.data.scalars import as_text
from whyfit.data.table import Column, Table
from whyfit.data.text import Text
from whyfit.errors import DataError, quoted

# A header such as [cm],[kg] is not JSON.
_START = re.compile(rb'\s*(\{\s*(["\'}]|$)|\[\s*([][{]|$|(-?[0-9.]+|"[^"\n]*"|null|true|false)\s*(,|\]\s*$)))')
_COMMENTS = re.compile(rb"(\s*+(//|#)[^\n]*+\n)*+")
_FIRST_LINE = re.compile(rb"\s*+([^\n]*+)\n\s*+[{\[]")
_KEPT_BLOCKS = 10
"""Parsed, they take about 200 MB."""
_SHAPES = 'Send a list of objects such as [{"column": value, ...}, ...], or {"rows": that list}.'


def json_format(start: bytes) -> str | None:
    """A comment is an error in JSON, but does not make it delimited text."""
    if not _START.match(start := _COMMENTS.sub(b"", start[: 2**22], count=1)):
        return None
    try:
        return "jsonl" if (line := _FIRST_LINE.match(start)) and _parse(line[1]) is not None else "json"
    except DataError:
        return "json"


def read_json_lines(
    text: Text, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]
) -> Untyped | Table:
    def batches(skipped: int = 0) -> Iterator[list[Any]]:
        line = 1
        for number, block in enumerate(text.lines()):
            if number >= skipped:
                yield [_parse(each, at) for at, each in enumerate(block.split(b"\n"), line) if each.strip()]
            line += count(block, b"\n")

    # It is gone through twice, for its keys and for its values. The start is parsed only once.
    if len(kept := list(islice(batches(), _KEPT_BLOCKS))) < 2:
        return _read_list(kept[0] if kept else [], options, like, notes)
    return read_rows(lambda: chain(kept, batches(len(kept))), options, like, notes)


def read_json(text: Text, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Untyped | Table:
    document = _parse(text.whole(limits.MAX_JSON_BYTES, "A JSON document", "Send JSON Lines, CSV or Parquet."))
    if isinstance(document, dict):
        document = _rows_of(document, like, notes)
    if not isinstance(document, list):
        raise DataError(f"The JSON is not a table. {_SHAPES}")
    return _read_list(document, options, like, notes)


def _parse(data: bytes, line: int | None = None) -> Any:
    try:
        return from_json(data, allow_inf_nan=True)  # Python's json writes a missing number as NaN
    except ValueError as error:
        if "recursion limit" in str(error):
            limits.check_nesting(limits.MAX_NESTING + 1)
        where = str(error) if line is None else str(error).replace("line 1 ", f"line {line} ")
        raise DataError(f"The file is not valid JSON: {where}. Correct it, or set `format` if it is another.") from None


def _read_list(
    rows: list[Any], options: ReadOptions, like: Sequence[Column] | None, notes: list[str]
) -> Untyped | Table:
    if rows and all(isinstance(row, list) for row in rows):
        return read_lists([[as_text(value) or "" for value in row] for row in rows], options, like, notes)
    return read_rows(lambda: [rows], options, like, notes)


def _rows_of(document: dict[str, Any], like: Sequence[Column] | None, notes: list[str]) -> Any:
    match document:
        case {"dataframe_split": dict(inner)}:  # MLflow's two bodies
            return _rows_of(inner, like, notes)
        case {"dataframe_records": list(rows)}:
            return rows
        case {"columns": list(names), "data": list(rows)} | {"columns": list(names), "rows": list(rows)} if all(
            isinstance(row, list) for row in rows
        ):
            return _zipped([name.get("name", "") if isinstance(name, dict) else name for name in names], rows, notes)
        case {"schema": {"pandas_version": _}, "data": list(rows)}:
            return rows
        case {"columns": [{"name": _, "values": list()}, *_] as columns} if all(isinstance(c, dict) for c in columns):
            return _by_column({str(column.get("name")): column.get("values") for column in columns})
    tables = [
        key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)
    ]
    is_row = like is not None and any(column.name in document for column in like)
    if document.keys() == {"rows"} and not (is_row and document["rows"] and not tables):
        return document["rows"]
    if "rows" in tables or (len(tables) == 1 and not is_row):
        key = "rows" if "rows" in tables else tables[0]
        if others := [other for other in document if other != key]:
            notes.append(f'The rows are those under "{key}". Left out: {quoted(others)}.')
        return document[key]
    if len(tables) > 1 and not is_row:
        raise DataError(f"The JSON holds several tables: {quoted(tables)}. {_SHAPES}")
    if document and all(isinstance(value, list) for value in document.values()):
        return _by_column(document)
    if document and all(isinstance(value, dict) for value in document.values()):
        return _by_two_keys(document, like, notes)
    return [document] if document else None


def _zipped(header: list[Any], rows: list[list[Any]], notes: list[str]) -> list[Row]:
    names = distinct_names([as_text(name) or "" for name in header], notes)
    for at, row in enumerate(rows, 1):
        if len(row) != len(names):
            raise DataError(f"Row {at} has {len(row)} values, but there are {len(names)} columns. Give it one of each.")
    return [dict(zip(names, row, strict=True)) for row in rows]


def _by_column(columns: dict[str, Any]) -> list[Row]:
    lengths = {len(values) if isinstance(values, list) else -1: name for name, values in columns.items()}
    if len(lengths) > 1 or -1 in lengths:
        raise DataError(f"The lists under {quoted(lengths.values())} differ in length, so they are no table. {_SHAPES}")
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def _by_two_keys(document: dict[str, dict[str, Any]], like: Sequence[Column] | None, notes: list[str]) -> list[Row]:
    """pandas writes {column: {row: value}} unless it is asked for {row: {column: value}}."""
    turned: dict[str, dict[str, Any]] = {}
    for name, values in document.items():
        for key, value in values.items():
            turned.setdefault(key, {})[name] = value
    names = {column.name for column in like or ()}
    outer_are_rows = _signs(document, turned, names) > _signs(turned, document, names)
    notes.append(f"The JSON's {'outer' if outer_are_rows else 'inner'} keys are read as labels of rows, and left out.")
    return [*(document if outer_are_rows else turned).values()]


def _signs(rows: dict[str, dict[str, Any]], columns: dict[str, dict[str, Any]], names: set[str]) -> tuple[int, ...]:
    """That these are the rows and those the columns: known names, one kind of value to a column, numbered rows."""
    kinds = ({isinstance(value, str) for value in column.values() if value is not None} for column in columns.values())
    return len(names & columns.keys()), all(len(kind) < 2 for kind in kinds), all(map(str.isdecimal, rows)), len(rows)
