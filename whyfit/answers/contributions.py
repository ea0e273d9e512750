"""Each column's part in a prediction: its Shapley value against a typical row, from a few orders of the columns.

In each order the columns go from the typical row's values to this row's one at a time, so the steps add up exactly."""

from functools import partial
from itertools import islice

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.errors import TooLargeError
from whyfit.families.boosting.family import Boosted
from whyfit.families.protocol import Predictor
from whyfit.pipeline import Pipeline
from whyfit.preprocess.explain import columns_used
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.task import Forecast
from whyfit.threads import side_by_side

ORDERS = 8
"""Each is also run backwards, which makes pairwise interactions exact."""
MOST_VALUES = 100_000
"""Rows times the columns that they have."""
ROWS_WALKED, CELLS_WALKED = 2048, 2_000_000
"""At once. More rows part in more ways, and each way has a bit for every row."""


def contributions(
    pipeline: Pipeline[Predictor], inputs: Inputs, typical: Inputs, outputs: Ints | None
) -> tuple[list[float], list[dict[str, float]]]:
    """For each row, the typical row's answer and the steps from it. `outputs` is the class to explain for each."""
    rows, columns = _held(inputs)
    if len(rows) > MOST_VALUES:
        raise TooLargeError(f"Explaining {len(rows):,} values is past the limit of {MOST_VALUES:,}. Send fewer rows.")

    names = inputs.layout.names
    bases = np.resize(_answers(pipeline.forecast(typical, np.arange(1)), outputs), len(inputs))
    drawn = np.random.default_rng(0).random((ORDERS // 2, len(names)))
    orders = np.vstack([drawn, -drawn])
    if isinstance(pipeline.predictor, Boosted) and pipeline.encoder.keeps_columns_apart and not inputs.layout.sparse:
        totals = _by_walking(pipeline, pipeline.predictor, inputs, typical, outputs, orders).ravel()
    else:
        totals = _by_predicting(pipeline, inputs, typical, outputs, orders, bases)
    named = zip(map(names.__getitem__, columns.tolist()), (totals / ORDERS).tolist(), strict=True)
    return bases.tolist(), [dict(islice(named, count)) for count in np.bincount(rows, minlength=len(inputs)).tolist()]


def _answers(forecast: Forecast, outputs: Ints | None) -> Floats:
    """For each of the outputs, from one forecast for them all or from one each."""
    values = forecast.values
    return values if outputs is None else values[np.arange(len(outputs)) % len(values), outputs]


def _by_predicting(
    pipeline: Pipeline[Predictor], inputs: Inputs, typical: Inputs, outputs: Ints | None, orders: Floats, bases: Floats
) -> Floats:
    """Each held value's step, summed over the orders. In each, the columns go in the order of their keys."""
    rows, columns = _held(inputs)
    totals, is_first = np.zeros(len(rows)), np.diff(rows, prepend=-1) > 0
    for keys in orders:
        order, reached = np.lexsort([keys[columns], rows]), np.empty(len(rows))
        for span in chunks(len(rows), inputs.values_per_row):
            own, is_theirs = rows[order[span]], partial(_is_yet_to_go, keys, keys[columns[order[span]]])
            forecast = pipeline.forecast(inputs.take(own).mixed(typical.take(0 * own), is_theirs), np.arange(len(own)))
            reached[span] = _answers(forecast, None if outputs is None else outputs[own])
        totals[order] += reached - np.where(is_first, bases[rows], np.roll(reached, 1))
    return totals


def _by_walking(
    pipeline: Pipeline[Predictor], trees: Boosted, inputs: Inputs, typical: Inputs, outputs: Ints | None, orders: Floats
) -> Floats:
    """The same, by row and column."""
    encoder, places, steps = pipeline.encoder, orders.argsort().argsort(), orders.shape[1] + 1
    turns, start = places.T[columns_used(encoder, inputs.layout)] + 1, encoder.encode(typical, np.arange(1))
    cells = max(ORDERS * steps * max(pipeline.classes, 1), len(trees.crossing.used))

    def totals(rows: Ints) -> Floats:
        forecast = pipeline.answer(trees.on_the_way(encoder.encode(inputs, rows), start, turns, steps))
        reached = _answers(forecast, None if outputs is None else outputs[rows].repeat(ORDERS * steps))
        return np.diff(reached.reshape(-1, ORDERS, steps))[:, np.arange(ORDERS)[:, None], places].sum(axis=1)

    blocks = len(inputs) // int(np.clip(CELLS_WALKED // cells, 1, ROWS_WALKED)) + 1
    return np.vstack([*side_by_side(totals, np.array_split(np.arange(len(inputs)), min(blocks, len(inputs))))])


def _is_yet_to_go(keys: Floats, lasts: Floats, rows: Ints, columns: Ints) -> Ints:
    return keys[columns] > lasts[rows]


def _held(inputs: Inputs) -> tuple[Ints, Ints]:
    """Rows, rising, and columns: all but the sparse ones that a row lacks."""
    layout = inputs.layout
    dense = len(layout.plain) + len(layout.texts)
    rows, columns = np.divmod(np.arange(len(inputs) * dense), max(dense, 1))
    if layout.sparse:
        held = inputs.terms[:, layout.term_starts[-1] :].tocoo()
        rows, columns = np.append(rows, held.row), np.append(columns, dense + held.col)
    order = np.argsort(rows, kind="stable")
    return rows[order], columns[order]
