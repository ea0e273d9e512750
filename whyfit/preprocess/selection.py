"""Keeps the features that bear most on the target, one at a time, as scikit-learn's `SelectKBest` does by F-test."""

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.inputs import chunks


def most_useful(examples: Examples, rows: Ints, encoder: Encoder, count: int) -> tuple[Ints, Ints]:
    """Of a standardising encoder's columns and slots, those whose variance the target explains most."""
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    shares, target = weights / weights.sum(), examples.target[rows]
    if examples.classes:
        by_class = shares / np.sqrt(np.bincount(target, shares))[target]
        basis = sparse.csc_matrix((by_class, (target, np.arange(len(rows)))))
    else:
        centred = target - shares @ target
        basis = sparse.csc_matrix([shares, shares * centred / (np.sqrt(shares @ centred**2) or 1)])
    products: Floats = np.zeros((basis.shape[0], encoder.width))
    mean = np.zeros(encoder.width)
    for span in chunks(len(rows), encoder.cells_per_row(examples.inputs) + basis.shape[0]):
        features = encoder.encode(examples.inputs, rows[span])
        products += features.sums(basis[:, span].toarray())
        mean += features.sums(shares[None, span])[0]
    split = len(encoder.columns)
    variance = np.append(np.ones(split), (mean * (1 - mean))[split:])
    kept = np.sort(np.argsort(-((products**2).sum(axis=0) - mean**2) / variance, kind="stable")[:count])
    return encoder.columns[kept[kept < split]], encoder.slots[kept[kept >= split] - split]
