"""How much each feature alone bears on the target, as scikit-learn's `SelectKBest` ranks them by F-test."""

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.inputs import chunks


def usefulness(examples: Examples, rows: Ints, encoder: Encoder) -> Floats:
    """The share of each feature's variance that the target explains."""
    weights = np.ones(len(rows)) if examples.weights is None else examples.weights[rows]
    shares, target = weights / weights.sum(), examples.target[rows]
    if examples.classes:
        by_class = shares / np.sqrt(np.bincount(target, shares))[target]
        basis = sparse.csc_matrix((by_class, (target, np.arange(len(rows)))))
    else:
        centred = target - shares @ target
        basis = sparse.csc_matrix([shares, shares * centred / (np.sqrt(shares @ centred**2) or 1)])
    products: Floats = np.zeros((basis.shape[0], encoder.width))
    mean, squares = np.zeros((2, encoder.width))
    for span in chunks(len(rows), encoder.cells_per_row(examples.inputs) + basis.shape[0]):
        features, share = encoder.encode(examples.inputs, rows[span]), shares[span].sum()
        products += features.sums(basis[:, span].toarray())
        own_mean, variance = features.spread(shares[span] / share)
        mean, squares = mean + share * own_mean, squares + share * (variance + own_mean**2)
    return ((products**2).sum(axis=0) - mean**2) / np.maximum(squares - mean**2, 1e-300)
