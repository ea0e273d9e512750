"""A fault in the test rows' feed, planted in training rows, whose targets are known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.diagnosis.evidence import Shift
from whyfit.experiments.shifts import LEAST_DISTANCE, distance_between
from whyfit.preprocess.inputs import Inputs

LEAST_FACTOR, LEAST_OFFSET = 1.5, 10


def planted(training: Inputs, rows: Ints, shift: Shift, shifts: Sequence[Shift], test: Inputs) -> Inputs | None:
    """These rows alone. None if the shift does not look like a fault."""
    layout, broken = training.layout, training.take(rows)
    numbers, slots = broken.numbers, broken.slots
    drawn = np.random.default_rng(0).integers(len(test), size=len(rows))
    if shift.column in layout.categories:
        if not shift.fault:
            return None
        at = list(layout.categories).index(shift.column)
        theirs = test.slots[drawn, at]
        slots[:, at] = np.where(
            np.isin(theirs, slots[:, at]) & (theirs != layout.starts[at + 1] - 1), slots[:, at], theirs
        )
    elif shift.column in layout.texts and shift.fault:
        start, end = layout.term_starts[list(layout.texts).index(shift.column) :][:2]
        is_empty, terms = test.terms[drawn][:, start:end].getnnz(axis=1) == 0, broken.terms
        terms.data[np.repeat(is_empty, np.diff(terms.indptr)) & (start <= terms.indices) & (terms.indices < end)] = 0
        terms.eliminate_zeros()
    elif shift.column not in layout.numeric:
        return None
    else:
        at = layout.numeric.index(shift.column)
        ours, theirs = numbers[:, at], test.gather(drawn, np.array([at]))[:, 0]
        if shift.fault:
            ours[np.isnan(theirs)] = np.nan
        elif np.nanstd(theirs) == 0 and np.nanmax(theirs) <= 0 and (ours == np.nanmax(theirs)).mean() < 0.05:
            ours[:] = theirs  # a stand-in for missing values, such as 0 or -999
        elif _in_other_units(ours, theirs) and _moved_alone(shift, shifts):
            ours[:] = _standard(ours) * np.nanstd(theirs) + np.nanmean(theirs)
        else:
            return None
    return replace(broken, complete=False).with_parts()


def _moved_alone(shift: Shift, shifts: Sequence[Shift]) -> bool:
    """Where the rows themselves have changed, other columns move too."""
    return all(each is shift or each.distance < shift.distance / 2 for each in shifts)


def _in_other_units(ours: Floats, theirs: Floats) -> bool:
    """The same shape: stretched, shrunk towards zero, or moved far away."""
    mean, deviation, factor = np.nanmean(ours), np.nanstd(ours), np.nanstd(theirs) / np.nanstd(ours)
    if not 0 < factor < np.inf:
        return False
    shrunk = factor < 1 / LEAST_FACTOR and abs(np.nanmean(theirs) / factor - mean) < deviation / 2 + abs(mean) / 5
    moved = factor > 1 / LEAST_FACTOR and abs(np.nanmean(theirs) - mean) > LEAST_OFFSET * deviation
    alike = distance_between(_standard(ours).round(1), _standard(theirs).round(1)) < 3 * LEAST_DISTANCE
    return bool(alike and (factor > LEAST_FACTOR or shrunk or moved))


def _standard(values: Floats) -> Floats:
    return (values - np.nanmean(values)) / np.nanstd(values)
