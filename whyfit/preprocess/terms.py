"""Sparse features: n-grams weighted by TF-IDF, and sparse columns scaled with no shift, so that zeros stay zeros."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from whyfit.arrays import Floats, Ints, Precision
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.preprocess.ngrams import FEWEST_ROWS
from whyfit.preprocess.options import Scale

MOST_NGRAMS = 20_000
"""Of one column."""
SPARSE_SCALES = ("standard", "minmax", "none")


@dataclass(frozen=True)
class Terms:
    kept: Ints
    """Places among the layout's terms."""
    factors: Floats

    @classmethod
    def learn(cls, inputs: Inputs, rows: Ints, weights: Floats | None, scale: Scale) -> "Terms | None":
        block, starts = inputs.terms[rows], inputs.layout.term_starts
        holding = np.zeros(block.shape[1], int)
        np.add.at(holding, block.indices, 1)
        factors, usable = np.log((1 + len(rows)) / (1 + holding)) + 1, np.zeros(len(holding), bool)
        for start, end in pairwise(starts):
            commonest = start + np.argsort(-holding[start:end], kind="stable")[:MOST_NGRAMS]
            usable[commonest] = holding[commonest] >= FEWEST_ROWS
        if inputs.layout.sparse:
            shares = np.full(len(rows), 1 / len(rows)) if weights is None else weights / weights.sum()
            (mean, variance), first = Features(np.empty((len(rows), 0)), block).spread(shares), starts[-1]
            usable[first:] = (variance > 1e-12 * mean**2)[first:]
            sizes = np.zeros(len(holding))
            if scale in ("standard", "none"):
                sizes += np.sqrt(variance) if scale == "standard" else 1
            else:
                np.maximum.at(sizes, block.indices, np.abs(block.data))
            factors[first:] = 1 / np.where(usable, sizes, 1)[first:]
        return cls(np.arange(len(holding)), factors).only(np.flatnonzero(usable))

    def only(self, features: Ints) -> "Terms | None":
        return Terms(self.kept[features], self.factors[features]) if len(features) else None

    def encode(self, inputs: Inputs, rows: Ints, dtype: Precision) -> Any:
        """Each text's n-grams have a length of one."""
        layout, block = inputs.layout, inputs.terms[rows]
        if len(self.kept) < block.shape[1]:
            block = block[:, self.kept]
        for span in chunks(block.nnz, 1):
            block.data[span] *= self.factors[block.indices[span]]
        if texts := len(layout.texts):
            owners = np.searchsorted(layout.term_starts[1:], self.kept, side="right")[block.indices]
            cells = np.repeat(np.arange(len(rows)) * (texts + 1), np.diff(block.indptr)) + owners
            block.data /= np.where(owners < texts, np.sqrt(np.bincount(cells, block.data**2))[cells], 1)
        return block.astype(dtype, copy=False)
