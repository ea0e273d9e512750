"""Rows that repeat one another, exactly or nearly."""

from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.inputs import Inputs, chunks

DIMENSIONS = 32
MOST_ROWS_TO_COMPARE = 10_000
"""Past this, only exact twins are found."""
NEIGHBOURS, NEAR = 12, 0.15
"""Near twins are closer than this share of the distance from either to its twelfth neighbour."""


def points(parts: Iterable[tuple[Inputs, Ints]]) -> Floats:
    """These rows of these tables, in a space where every column counts alike. Wide ones are projected down."""
    return np.vstack([*_located(parts)])


def twins_among(parts: Iterable[tuple[Inputs, Ints]], near_too: bool = True) -> Ints:
    """For each of these rows, a number from 0 that it shares with its twins. The parts may be gone through twice."""
    salt = np.random.default_rng(0).integers(2**63, size=DIMENSIONS, dtype=np.uint64)
    exact = _ranks(np.concatenate([located.view(np.uint32) @ salt for located in _located(parts)]))
    if not (near_too and 2 * NEIGHBOURS <= exact.max() < MOST_ROWS_TO_COMPARE):
        return exact
    firsts = np.unique(exact, return_index=True)[1]
    from scipy.sparse import coo_matrix, csgraph

    distances, others = neighbours(points(parts)[firsts], NEIGHBOURS)
    near = distances < NEAR * np.minimum(distances[:, -1:], distances[others, -1])
    links = coo_matrix((np.ones(near.sum()), (near.nonzero()[0], others[near])), shape=(len(firsts),) * 2)
    return csgraph.connected_components(links, directed=False)[1][exact]


def _ranks(keys: Ints) -> Ints:
    """What `np.unique` gives as the inverse, in half the memory."""
    order, ranks = keys.argsort(), np.zeros(len(keys), int)
    keys.sort()
    ranks[order[1:]] = np.cumsum(keys[1:] != keys[:-1], dtype=np.int32)
    return ranks


def _located(parts: Iterable[tuple[Inputs, Ints]]) -> Iterator[Floats]:
    pending, random = iter(parts), np.random.default_rng(0)
    first, own = next(pending)
    some = first.gather(own[:: len(own) // 5000 + 1])
    mean, deviation = np.nan_to_num(np.nanmean(some, axis=0)), np.nan_to_num(np.nanstd(some, axis=0))
    numeric = len(mean)
    axes = np.eye(numeric, DIMENSIONS) if numeric <= DIMENSIONS else random.normal(size=(numeric, DIMENSIONS))
    axes /= np.linalg.norm(axes, axis=1, keepdims=True) * np.where(deviation > 0, deviation, 1)[:, None]
    levels = random.normal(0, DIMENSIONS**-0.5, (first.layout.slots + 1, DIMENSIONS))
    terms = None if first.terms is None else random.standard_normal((first.layout.terms, DIMENSIONS), np.float32)
    for inputs, rows in chain([(first, own)], pending):
        for span in chunks(len(rows), numeric + DIMENSIONS * (1 + inputs.levels.shape[1])):
            numbers = np.nan_to_num(inputs.gather(rows[span]) - mean).clip(-1e15 * deviation, 1e15 * deviation)
            located = numbers @ axes + levels[inputs.levels[rows[span]]].sum(axis=1)
            if terms is not None:  # together they count as one column
                sums = inputs.terms[rows[span]].astype(np.float32) @ terms
                located += sums / np.linalg.norm(sums, axis=1, keepdims=True).clip(1e-30)
            yield located.astype(np.float32)


def neighbours(located: Floats, count: int) -> tuple[Floats, Ints]:
    """Each point's distances to its nearest others, and which they are."""
    from sklearn.neighbors import NearestNeighbors

    return NearestNeighbors(n_neighbors=count, algorithm="brute").fit(located).kneighbors()
