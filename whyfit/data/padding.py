"""What spreadsheets leave around a table."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data.cells import Cells
from whyfit.data.pieces import Piece, Pieces

_TOTAL = r"(?i)^\s*((grand )?totals?|sum):?\s*$"


def width_without_margin(header: Sequence[str], pieces: Pieces, least: int) -> int:
    """Without the last columns that have neither a name nor a value, down to the `least` width."""
    width = min(len(header), max(least, 1, *(at + 1 for at, name in enumerate(header) if name)))
    for cells in pieces.cells():
        filled = (at + 1 for at in reversed(range(width, len(header))) if cells.column(at).str.contains(r"\S").any())
        if (width := next(filled, width)) == len(header):
            break
    return width


def drop_headers(piece: Piece, header: Sequence[str]) -> Piece:
    """Without the rows that repeat the header, as where files were joined end to end."""
    cells = piece.cells
    if len(header) < 2 or len(cells.places) < len(header):
        return piece
    same = (cells.column(0).fill_null("") == header[0]).to_numpy()
    for at, name in enumerate(header):
        if not same.any():
            return piece
        same = same & (cells.column(at).fill_null("").str.strip_chars() == name).to_numpy()
    remarks = {**piece.remarks, "Rows that repeat the header are left out": ()}
    return replace(piece, cells=cells.take(np.flatnonzero(~same)), remarks=remarks) if same.any() else piece


def drop_totals(piece: Piece, earlier: Callable[[], Iterable[Cells]]) -> Piece:
    """Without a last row that is labelled as a total and holds the sum of a column: it would be a huge outlier."""
    cells, last = piece.cells, piece.rows - 1
    if last < 0 or not any(re.match(_TOTAL, cells.column(at)[last] or "") for at in range(min(3, len(cells.places)))):
        return piece
    own, rows = _amounts(cells), last
    with np.errstate(over="ignore", invalid="ignore"):
        sums = np.nansum(own[:, :last], axis=1)
        for other in earlier():
            sums, rows = sums + np.nansum(_amounts(other), axis=1), rows + other.rows
    if rows < 2 or not (np.isclose(sums, own[:, last], rtol=1e-3) & (sums != 0)).any():
        return piece
    remarks = {**piece.remarks, "The last row holds the totals of the others, and is left out": ()}
    return replace(piece, cells=cells.take(np.arange(last)), remarks=remarks)


def _amounts(cells: Cells) -> Floats:
    """Roughly, since the columns have no types yet."""
    text = cells.text.str.replace(r",([0-9]{1,2}|[0-9]{4,})[^0-9.,]*$", ".$1").str.replace_all(r"[^0-9.eE-]", "")
    return cells.grid(text.cast(pl.Float64, strict=False))
