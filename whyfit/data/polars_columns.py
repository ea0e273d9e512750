"""A piece from the columns that Polars gives."""

from collections.abc import Collection, Sequence

import numpy as np
import polars as pl

from whyfit.data.cells import Cells
from whyfit.data.pieces import Numbers, Piece
from whyfit.data.spelling import LARGEST_WHOLE


def piece_of(columns: Sequence[pl.Series], exact: Collection[int] = ()) -> Piece:
    """Strings become cells. So do numbers that the typing pass has to see, such as infinity."""
    rows = len(columns[0])
    places = [at for at, column in enumerate(columns) if column.dtype != pl.String]
    whole = np.array([columns[at].dtype.is_integer() for at in places], dtype=bool)
    values = np.empty((len(places), rows))
    for row, at in zip(values, places, strict=True):
        row[:] = columns[at].to_numpy()
    largest = np.fmax(np.fmax.reduce(values, axis=1, initial=0), -np.fmin.reduce(values, axis=1, initial=0))
    plain = largest < np.where(whole, LARGEST_WHOLE, np.inf)
    numbers = Numbers(np.array(places, dtype=int)[plain], values if plain.all() else values[plain], whole[plain])
    others = np.setdiff1d(np.arange(len(columns)), numbers.places).tolist()
    text = pl.concat([pl.Series(dtype=pl.String), *(columns[at].cast(pl.String) for at in others)], rechunk=True)
    is_exact = np.array([at in exact or columns[at].dtype.is_float() for at in others], dtype=bool)
    marked = np.broadcast_to(is_exact[:, np.newaxis], (len(others), rows)) if is_exact.any() else None
    return Piece(Cells(np.array(others, dtype=int), rows, text, marked), numbers)
