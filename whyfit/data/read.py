"""A file in, a typed table out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from whyfit.data import limits
from whyfit.data.delimited import read_delimited
from whyfit.data.held import to_table
from whyfit.data.json_file import json_format, read_json, read_json_lines
from whyfit.data.libsvm import is_libsvm, read_libsvm
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.source import Stream
from whyfit.data.storage import save_table
from whyfit.data.table import Column, Table
from whyfit.data.text import FORMATS, Text
from whyfit.errors import DataError

_BINARY = {"parquet": rb"PAR1[\x00-\x08\x15]", "xlsx": rb"PK\x03\x04"}
_REFUSED = {
    "an xls workbook, or one with a password": rb"\xd0\xcf\x11\xe0",
    "a PDF": rb"%PDF-\d",
    "HTML or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
    "Arrow or Feather": rb"ARROW1\0",
    "compressed, but not with gzip": rb"BZh[1-9]1AY&SY|\xfd7zXZ\0|\x28\xb5\x2f\xfd|7z\xbc\xaf",
}


def read_table(source: Any, options: ReadOptions | None = None, like: Sequence[Column] | None = None) -> Table:
    """Reads delimited text, JSON, JSON Lines, Parquet, xlsx or libsvm, plain or gzipped. A `str` is a path.
    An Arrow table is read as its Parquet file would be.

    `like` is a training table's columns. The result then has those of them that the file holds, read by their types
    and notations. An empty list of rows raises `NoRowsError`."""
    options = options or ReadOptions()
    notes: list[str] = []
    if not isinstance(source, Path | str | bytes):
        from whyfit.data.arrow import read_arrow

        return replace(to_table(read_arrow(source, like, notes), options, like, notes), format="parquet")
    with _opened(Stream(source), options, like, notes) as (format, found):
        return replace(found if isinstance(found, Table) else to_table(found, options, like, notes), format=format)


def store_table(source: Path | str | bytes, options: ReadOptions, folder: Path) -> tuple[Table, int]:
    """Leaves in the folder what `load_table` gives back as `read_table` would, without holding a long file whole.

    The answer is a table with the columns, the notes and at least the first five rows; and how many rows there are."""
    notes: list[str] = []
    with _opened(Stream(source), options, None, notes) as (format, found):
        if isinstance(found, Untyped) and not found.pieces.is_one:
            from whyfit.data.spilled import spill

            folder.mkdir(parents=True, exist_ok=True)
            return spill(found, options, format, folder, notes)
        table = replace(found if isinstance(found, Table) else to_table(found, options, None, notes), format=format)
    save_table(table, folder)
    return table, table.rows


@contextmanager
def _opened(
    source: Stream, options: ReadOptions, like: Sequence[Column] | None, notes: list[str]
) -> Iterator[tuple[str, Untyped | Table]]:
    """PyArrow and openpyxl are imported when they are needed, since each takes a tenth of a second."""
    for name, start in _REFUSED.items():
        if re.match(start, source.start):
            raise DataError(f"The file is {name}, which is not read. {FORMATS}")
    found = next((name for name, start in _BINARY.items() if re.match(start, source.start)), None)
    if options.format not in (None, found) and (found or options.format in _BINARY):
        raise DataError(f"`format` is {options.format}, but the file is {found or 'not'}. Leave `format` out.")
    if found == "parquet":
        from whyfit.data.parquet import read_parquet

        with source.seekable() as file:
            yield found, read_parquet(file, like, notes)
    elif found == "xlsx":
        from whyfit.data.xlsx import read_xlsx

        with source.seekable() as file:
            yield found, read_xlsx(file, options, like, notes)
    else:
        text = Text(source, options.encoding, notes)
        format = options.format or json_format(text.start) or ("libsvm" if is_libsvm(text.start) else "csv")
        if format == "libsvm":
            data = text.whole(limits.MAX_LIBSVM_BYTES, "A libsvm file", "Send a sample of it.")
            yield format, read_libsvm(data, options, like, notes)
        else:
            reader = {"csv": read_delimited, "json": read_json, "jsonl": read_json_lines}[format]
            yield format, reader(text, options, like, notes)
