"""Excel workbooks. openpyxl reads them, since it streams a sheet and tells how each cell is shown."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from decimal import Decimal
from typing import IO, Any

import openpyxl

from whyfit.data import limits
from whyfit.data.cells import Exact
from whyfit.data.grid import read_lists
from whyfit.data.options import ReadOptions
from whyfit.data.pieces import Untyped
from whyfit.data.scalars import as_text
from whyfit.data.table import Column
from whyfit.data.text import FORMATS
from whyfit.errors import DataError, TooLargeError, WhyfitError, quoted, suggest

_PERCENT = re.compile(r"[^\"\\;]*%.*")
_WAY_OUT = "Save the sheet as CSV."


def read_xlsx(file: IO[bytes], options: ReadOptions, like: Sequence[Column] | None, notes: list[str]) -> Untyped:
    try:
        _check_archive(file)
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True, keep_links=False)) as book:
            rows = _chosen_rows(book.worksheets, options.sheet, notes)
    except (WhyfitError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets through whatever a damaged part makes its own code raise
        raise DataError(f"The xlsx workbook is cut short or damaged ({str(error)[:200]}). Save it again.") from None
    width = max(map(len, rows), default=0)
    _check_cells(sum(map(bool, rows)) * width)
    # People often start a table in column B.
    margin = min((next(at for at, text in enumerate(row) if text) for row in rows if row), default=0)
    for row in filter(None, rows):
        row[:] = row[margin:] + [""] * (width - len(row))
    return read_lists(rows, options, like, notes)


def _check_archive(file: IO[bytes]) -> None:
    """zipfile gives no more of a part than its stated size, so the stated sizes can be trusted."""
    with zipfile.ZipFile(file) as archive:
        limits.check_held(
            sum(part.file_size for part in archive.infolist()), limits.MAX_XLSX_BYTES, "The workbook", _WAY_OUT
        )
        if not any(name.endswith("workbook.xml") for name in archive.namelist()):
            raise DataError(f"The file is a zip archive, but no xlsx workbook. Unpack or convert it. {FORMATS}")


def _chosen_rows(sheets: Sequence[Any], wanted: str | None, notes: list[str]) -> list[list[str]]:
    titles = [sheet.title for sheet in sheets]
    candidates = sorted(sheets, key=lambda sheet: sheet.sheet_state != "visible")
    if wanted is not None:
        by_name = {str(at): sheet for at, sheet in enumerate(sheets, 1)} | {s.title.casefold(): s for s in sheets}
        if wanted.casefold() not in by_name:
            raise DataError(f'`sheet` names "{wanted[:80]}", which is not a sheet. {suggest(wanted, titles)}')
        candidates = [by_name[wanted.casefold()]]
    found: tuple[str, list[list[str]]] = ("", [])
    for sheet in candidates:
        rows = list(_rows(sheet))
        while rows and not rows[-1]:
            rows.pop()
        # A cover sheet holds a few lines of text, and gives way to a sheet with a table.
        is_table = sum(sum(map(bool, row)) > 1 for row in rows) > 1
        if is_table or not found[1]:
            found = sheet.title, rows
        if is_table:
            break
    if others := [title for title in titles if title != found[0]]:
        notes.append(f'The sheet "{found[0]}" is read. Left out: {quoted(others)}. For another, set `sheet`.')
    return found[1]


def _rows(sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some programs state a size that would cut rows off
    cells = size = 0
    for row in sheet.iter_rows():
        _check_cells(cells := cells + max(1, len(row)))
        texts = [_text(cell) for cell in row]
        # Many cells can share one long string.
        limits.check_held(size := size + sum(map(len, texts)), limits.MAX_XLSX_BYTES, "The workbook", _WAY_OUT)
        while texts and not texts[-1]:
            texts.pop()
        yield texts


def _check_cells(cells: int) -> None:
    if cells > limits.MAX_XLSX_CELLS:
        raise TooLargeError(f"The sheet is past the limit of {limits.MAX_XLSX_CELLS:,} cells. {_WAY_OUT}")


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return as_text(value) or ""
    shown = cell.number_format if cell.has_style else "General"
    if "%" in shown and _PERCENT.fullmatch(shown):
        value = float(Decimal(str(value)) * 100)  # as the sheet shows it, and as its CSV has it
    if type(value) is float and value.is_integer() and abs(value) < 1e15:
        value = int(value)
    if type(value) is float:
        return Exact(value)
    return str(value) if shown.strip("0") else str(value).zfill(len(shown))  # 2139 shown as 02139 is a code
