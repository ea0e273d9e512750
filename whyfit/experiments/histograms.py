"""A shifted column's values in the training rows and in the test rows, for drawing."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.preview import json_value
from whyfit.data.table import Column, ColumnType
from whyfit.diagnosis.evidence import Shift
from whyfit.diagnosis.records import Shifted
from whyfit.preprocess.inputs import Inputs

Binned: TypeAlias = tuple[list[float | str | None], list[Ints]]
"""The bins' names, and for each set of rows, each row's bin."""

BINS, MOST_CATEGORIES = 20, 6


def of(shift: Shift, column: Column, inputs: Sequence[Inputs], rows: Sequence[Ints]) -> Shifted:
    layout, pairs = inputs[0].layout, list(zip(inputs, rows, strict=True))
    if is_binned := column.name in layout.numeric:
        at = layout.numeric.index(column.name)
        names, bins = _of_numbers(column, [each.numbers[some, each.positions[at]] for each, some in pairs])
    else:
        at = list(layout.categories).index(column.name)
        places = [each.levels[some, at] - layout.starts[at] for each, some in pairs]
        names, bins = _of_categories(layout.categories[column.name], places)
    training, test = (np.bincount(each, minlength=len(names)) / len(each) for each in bins)
    kept = [at for at, name in enumerate(names) if training[at] or test[at] or (is_binned and name is not None)]
    return Shifted(
        column=column.name,
        description=shift.description,
        is_binned=is_binned,
        values=[names[at] for at in kept],
        training=training[kept].round(4).tolist(),
        test=test[kept].round(4).tolist(),
    )


def _of_numbers(column: Column, samples: list[Floats]) -> Binned:
    """The outer bins take the far values too."""
    known = [each[~np.isnan(each)] for each in samples]
    middles = np.unique(np.concatenate(known))
    if len(middles) > BINS:
        ends = np.concatenate([np.quantile(each, [0.01, 0.99]) for each in known if len(each)])
        middles = np.unique(np.linspace(ends.min(), ends.max(), BINS))
    is_date = column.type is ColumnType.DATETIME
    names = [
        json_value(column, round(each) if np.ptp(middles) > BINS else each) if is_date else each
        for each in middles.tolist()
    ]
    edges = (middles[1:] + middles[:-1]) / 2
    return [*names, None], [np.where(np.isnan(each), len(names), edges.searchsorted(each)) for each in samples]


def _of_categories(levels: list[str], samples: list[Ints]) -> Binned:
    """A place below 0 is a new value, and the one after the levels is a missing one."""
    shares = [np.bincount(each[each >= 0], minlength=len(levels) + 1)[:-1] / len(each) for each in samples]
    top = np.argsort(-np.maximum(*shares), kind="stable")[:MOST_CATEGORIES]
    bins = np.full(len(levels) + 1, len(top))
    bins[top], bins[-1] = np.arange(len(top)), len(top) + 2
    names: list[float | str | None] = [*(levels[at] for at in top), "(others)", "(new)", None]
    return names, [np.where(each < 0, len(top) + 1, bins[each.clip(0)]) for each in samples]
