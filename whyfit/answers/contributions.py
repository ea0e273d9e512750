"""Each column's part in a prediction: its Shapley value against a typical row, from a few orders of the columns.

In each order the columns go from the typical row's values to this row's one at a time, so the steps add up exactly."""

from functools import partial

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.errors import TooLargeError
from whyfit.families.protocol import Predictor
from whyfit.pipeline import Pipeline
from whyfit.preprocess.inputs import Inputs, chunks

ORDERS = 8
"""Each is also run backwards, which makes pairwise interactions exact."""
MOST_VALUES = 100_000
"""Rows times the columns that they have."""


def contributions(
    pipeline: Pipeline[Predictor], inputs: Inputs, typical: Inputs, outputs: Ints | None
) -> tuple[list[float], list[dict[str, float]]]:
    """For each row, the typical row's answer and the steps from it. `outputs` is the class to explain for each."""
    rows, columns = _held(inputs)
    if len(rows) > MOST_VALUES:
        raise TooLargeError(f"Explaining {len(rows):,} values is past the limit of {MOST_VALUES:,}. Send fewer rows.")

    def answers(some: Inputs, of: Ints) -> Floats:
        values = pipeline.forecast(some, np.arange(len(some))).values
        return values if outputs is None else values[np.arange(len(of)) % len(values), outputs[of]]

    names, totals = inputs.layout.names, np.zeros(len(rows))
    bases = np.resize(answers(typical, np.arange(len(inputs))), len(inputs))
    drawn = np.random.default_rng(0).random((ORDERS // 2, len(names)))
    for keys in (*drawn, *-drawn):
        order, reached = np.lexsort([keys[columns], rows]), np.empty(len(rows))
        for span in chunks(len(rows), inputs.values_per_row):
            own = rows[order[span]]
            mixed = inputs.take(own).mixed(
                typical.take(0 * own), partial(_is_yet_to_go, keys, keys[columns[order[span]]])
            )
            reached[span] = answers(mixed, own)
        is_first = np.diff(rows, prepend=-1) > 0
        totals[order] += reached - np.where(is_first, bases[rows], np.roll(reached, 1))
    steps: list[dict[str, float]] = [{} for _ in bases]
    for row, column, total in zip(rows.tolist(), columns.tolist(), (totals / ORDERS).tolist(), strict=True):
        steps[row][names[column]] = total
    return bases.tolist(), steps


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
