"""A fold's training rows with an equal say for each class."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import sparse

from whyfit.arrays import Ints
from whyfit.errors import DataError
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.means import crowded
from whyfit.preprocess.options import MOST_CELLS, Balance, Preprocess
from whyfit.preprocess.sample import Sample

NEIGHBOURS, MOST_ROWS_TO_COMPARE = 5, 5000


def balanced(sample: Sample) -> Sample:
    mode = sample.options.balance
    if mode == "none" or len(np.unique(sample.target)) < 2:
        return sample
    if mode != "weight":
        sample = _resampled(sample, mode)
    return _weighed(sample) if mode == "weight" or sample.weights is not None else sample


def _weighed(sample: Sample) -> Sample:
    examples, shares = sample.examples, np.bincount(sample.target, sample.shares)
    weights = np.ones(len(examples.target)) if examples.weights is None else examples.weights.copy()
    weights[sample.rows.index] /= np.count_nonzero(shares) * shares[sample.target]
    return sample.changed(sample.rows.index, weights=weights)


def _resampled(sample: Sample, mode: Balance) -> Sample:
    rows, kinds = sample.rows.index, np.unique(sample.target, return_inverse=True)[1]
    random, counts = np.random.default_rng([sample.seed, 15]), np.bincount(kinds)
    members = np.split(rows[np.argsort(kinds, kind="stable")], counts.cumsum()[:-1])
    if mode == "undersample":
        turns = random.random(len(sample.examples.target))  # so the final model draws much as the folds did
        return sample.changed(
            np.sort(np.concatenate([each[turns[each].argsort()[: counts.min()]] for each in members]))
        )
    if (total := int(counts.max()) * len(counts)) * sample.examples.inputs.values_per_row > MOST_CELLS:
        raise DataError(f'"{mode}" would make {total:,} rows, past the limit of {MOST_CELLS:,} values. Use "weight".')
    sources = [np.resize(random.permutation(each), counts.max() - len(each)) for each in members]
    if mode == "oversample":
        return sample.changed(np.sort(np.concatenate([rows, *sources])), units=sample.units)
    plain = replace(sample, options=Preprocess(), needs_dense=False)
    partners = np.concatenate([_partners(plain, *pair, random) for pair in zip(members, sources, strict=True)])
    return sample.with_copies(np.concatenate(sources), partial(_between, partners, random))


def _partners(plain: Sample, members: Ints, sources: Ints, random: np.random.Generator) -> Ints:
    """For each source, one of its nearest neighbours in its class (SMOTE: Chawla et al., 2002)."""
    from sklearn.neighbors import NearestNeighbors

    if len(members) < 2 or not (len(sources) and plain.encoder.width):
        return sources
    pool, (asked, again) = random.permutation(members)[:MOST_ROWS_TO_COMPARE], np.unique(sources, return_inverse=True)
    known, wanted = (plain.encoder.encode(plain.examples.inputs, each).matrix() for each in (pool, asked))
    count = min(NEIGHBOURS + 1, len(pool))  # the nearest is mostly the row itself
    nearest = (
        NearestNeighbors(n_neighbors=count, algorithm="brute").fit(known).kneighbors(wanted, return_distance=False)
    )
    return pool[nearest[again, random.integers(1, count, size=len(sources))]]


def _between(partners: Ints, random: np.random.Generator, inputs: Inputs, copies: slice) -> Inputs:
    """Moves each copy part of the way to its partner. It takes the categories of whichever it is then nearer."""
    way = random.random((len(partners), 1))
    own, other, nearer = inputs.numbers[copies], inputs.numbers[partners], way > 0.5
    between = own + way * (other - own)
    inputs.numbers[copies] = np.where(np.isnan(between), np.where(nearer, other, own), between)
    # A level with a mean stays with its row, or the partner's own class would reach its mean from another part.
    may_move = ~np.isin(np.arange(inputs.slots.shape[1]), crowded(inputs.layout))
    inputs.slots[copies] = np.where(nearer & may_move, inputs.slots[partners], inputs.slots[copies])
    if (terms := inputs.terms) is None:
        return inputs
    mixed = terms[copies].multiply(1 - way) + terms[partners].multiply(way)
    return replace(inputs, terms=sparse.vstack([terms[: copies.start], mixed], format="csr"))
