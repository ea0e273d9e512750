"""Learns an encoder from a fold's training rows."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess import projection
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.means import Means, crowded
from whyfit.preprocess.moments import Spread
from whyfit.preprocess.numbers import Numbers
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.projection import Projection
from whyfit.preprocess.selection import usefulness
from whyfit.preprocess.terms import Terms

LEVELS_BESIDE_MEANS = 100
"""The commonest levels of a crowded category still get a feature each."""
DENSE_TERMS = 128
"""For a family that needs them dense. More are projected onto this many components."""


def learn_encoder(
    examples: Examples, rows: Ints, spread: Spread, counts: Floats, options: Preprocess, seed: int, needs_dense: bool
) -> Encoder:
    """`spread` is that of the rows' numbers, and `counts` their weight in each slot."""
    inputs, weights = examples.inputs, examples.weights_of(rows)
    numbers = partial(Numbers.learn, inputs, rows, weights, spread)
    units = rows if examples.units is None else examples.units[rows]
    encoder = Encoder(
        numbers(np.flatnonzero(spread.varies), Preprocess(outliers=options.outliers) if options.select else options),
        Means.learn(inputs, rows, examples.target[rows], weights, units, seed),
        _vocabulary(inputs.layout, counts),
        _terms(examples, rows, options),
    )
    if options.max_terms and encoder.terms and len(encoder.terms.kept) > options.max_terms:
        useful = usefulness(examples, rows, encoder)[encoder.ends[2] :]
        encoder = replace(encoder, terms=encoder.terms.only(_best(useful, options.max_terms)))
    if options.select:
        kept = _best(usefulness(examples, rows, encoder), options.select)
        columns, means, slots, terms = (kept[(kept >= a) & (kept < b)] - a for a, b in pairwise([0, *encoder.ends]))
        encoder = Encoder(
            numbers(encoder.numbers.columns[columns], options),
            encoder.means and encoder.means.only(means),
            encoder.slots[slots],
            encoder.terms and encoder.terms.only(terms),
        )
    some = rows[:: len(rows) // projection.MOST_ROWS + 1]
    if options.reduce and encoder.width:
        features, centres = encoder.encode(inputs, some), encoder.terms is None
        found = Projection.learn(features, examples.weights_of(some), options.reduce, centres, seed)
        return replace(encoder, projection=found)
    return replace(encoder, projection=_dense_terms(examples, some, encoder, seed)) if needs_dense else encoder


def _best(scores: Floats, count: int) -> Ints:
    return np.sort(np.argsort(-scores, kind="stable")[:count])


def _terms(examples: Examples, rows: Ints, options: Preprocess) -> Terms | None:
    """From each real row once: its copies would make a word that only it has seem common."""
    if examples.inputs.terms is None:
        return None
    real = np.unique(rows[rows < len(examples.inputs) - examples.copies])
    return Terms.learn(examples.inputs, real, examples.weights_of(real), options.scale)


def _dense_terms(examples: Examples, rows: Ints, encoder: Encoder, seed: int) -> Projection | None:
    if not encoder.terms:
        return None
    if (count := len(encoder.terms.kept)) <= DENSE_TERMS:
        return Projection(np.eye(count), np.zeros(count))
    terms = encoder.encode(examples.inputs, rows).select(np.arange(*encoder.ends[2:]))
    found = Projection.learn(terms, examples.weights_of(rows), DENSE_TERMS, False, seed)
    size = terms.scores(found.axes).std(axis=1).max() or 1  # on the scale of the other features
    return Projection(found.axes / size, found.offsets / size)


def _vocabulary(layout: Layout, counts: Floats) -> Ints:
    kept, cut = [np.empty(0, int)], set(crowded(layout).tolist())
    for group, (start, end) in enumerate(pairwise(layout.starts)):
        if len(seen := start + np.flatnonzero(counts[start:end])) > 1:
            commonest = seen[np.argsort(-counts[seen], kind="stable")]
            kept.append(commonest[: LEVELS_BESIDE_MEANS if group in cut else None])
    return np.setdiff1d(np.concatenate(kept), np.array(layout.idle_slots, int))
