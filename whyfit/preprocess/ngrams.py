"""Words and pairs of words."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from whyfit.data.spelling import UNSPACED
from whyfit.data.table import Table

WORD = rf"[{UNSPACED}\p{{Extended_Pictographic}}]|[\w--[{UNSPACED}]]+"
FEWEST_ROWS = 2
MOST_CANDIDATES = 200_000
CHUNK_BYTES = 4_000_000


def candidates(table: Table, name: str) -> list[str]:
    """The n-grams that a fold may choose its vocabulary from, in order."""
    codes, found = table.codes(name), pl.DataFrame(schema={"gram": pl.String, "rows": pl.Int64})
    rows = pl.Series("rows", np.bincount(codes[codes >= 0], minlength=1), pl.Int64)
    for grams in _grams(table, name):
        held = grams.unique()
        found = pl.concat([found, held.select("gram", rows.gather(held["value"]))]).group_by("gram").sum()
        if len(found) > 20 * MOST_CANDIDATES:  # those that are rare so far give way, so that memory is bounded
            found = _commonest(found, 10 * MOST_CANDIDATES)
    return _commonest(found.filter(pl.col("rows") >= FEWEST_ROWS), MOST_CANDIDATES)["gram"].sort().to_list()


def frequencies(table: Table, name: str, vocabulary: Sequence[str] | pl.Series) -> Any:
    """A CSR matrix of one plus the log of how often each row has each n-gram."""
    known = pl.DataFrame({"gram": pl.Series(vocabulary, dtype=pl.String)}).with_row_index("place")
    pieces = [
        grams.join(known, on="gram").group_by("value", "place").len().to_numpy().astype(np.int32)
        for grams in _grams(table, name)
    ]
    value, place, count = np.vstack([np.empty((0, 3), np.int32), *pieces]).T
    shape = len(table.levels(name)) + 1, len(known)  # a missing value's code, -1, picks the empty row at the end
    return sparse.csr_matrix((1 + np.log(count), (value, place)), shape=shape)[table.codes(name)]


def _commonest(found: pl.DataFrame, most: int) -> pl.DataFrame:
    return found.top_k(most, by=["rows", "gram"])


def _grams(table: Table, name: str) -> Iterator[pl.DataFrame]:
    """Of the column's distinct values, a few at a time."""
    values = pl.DataFrame({"gram": pl.Series(table.levels(name), dtype=pl.String)}).with_row_index("value")
    gram, value = pl.col("gram"), pl.col("value")
    split = gram.str.normalize("NFKC").str.to_lowercase().str.extract_all(WORD)
    for some in values.iter_slices(max(int(len(values) * CHUNK_BYTES / (values.estimated_size() + 1)), 1)):
        words = some.with_columns(split).explode("gram").drop_nulls()
        pairs = words.with_columns(gram + " " + gram.shift(-1)).filter(value == value.shift(-1))
        yield pl.concat([words, pairs])
