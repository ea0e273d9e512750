"""How the test rows differ from the training rows, column by column."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.table import ColumnType
from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Shift
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.study import Study
from whyfit.experiments import histograms
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout

Fault: TypeAlias = Literal["empty_column", "new_categories"] | None

MOST_ROWS = 5000
MOST_DRAWN = 6
LEAST_DISTANCE = 0.1


def column_shifts(study: Study, training: Inputs, test: Inputs) -> list[Shift]:
    """Those beyond noise and large enough to see, the largest first."""
    random = np.random.default_rng([study.plan.spec.seed, 4])
    rows = [random.permutation(each)[:MOST_ROWS] for each in (study.labelled.rows, np.arange(len(test)))]
    inputs, layout = (training, test), training.layout
    counts = len(rows[0]), len(rows[1])
    least = _least_distance(*counts, columns=len(layout.names))
    shifts = []

    before, after = (each.gather(some).T for each, some in zip(inputs, rows, strict=True))
    for name, old, new in zip(layout.numeric, before, after, strict=True):
        if (distance := distance_between(old, new)) > least:
            is_date = study.table.by_name[name].type is ColumnType.DATETIME
            emptied = bool(np.isnan(new).mean() - np.isnan(old).mean() > distance / 2)
            change = "covers other dates" if is_date and not emptied else _numeric_change(old, new)
            shifts.append(Shift(name, distance, change, fault="empty_column" if emptied else None))

    before, after = (each.levels[some].T + 1 for each, some in zip(inputs, rows, strict=True))
    for name, old, new in zip(layout.categories, before, after, strict=True):
        old_shares, new_shares = (np.bincount(slots, minlength=layout.slots + 1) / len(slots) for slots in (old, new))
        distance = float(np.abs(old_shares - new_shares).sum() / 2)
        noise = np.sqrt((old_shares + new_shares) / 2 * (1 / counts[0] + 1 / counts[1])).sum() / 2
        if distance > least + noise:
            missing = layout.starts[list(layout.categories).index(name) + 1]
            is_fresh = (old_shares == 0) | (np.arange(len(old_shares)) == missing)
            is_new = bool((new_shares - old_shares)[is_fresh].sum() > distance / 2)
            unseen = new_shares[is_fresh].sum()
            change = f"is empty or new in {unseen:.0%} of the rows" if is_new else "has another mix of values"
            emptied = new_shares[missing] > unseen / 2
            fault: Fault = ("empty_column" if emptied else "new_categories") if is_new else None
            shifts.append(Shift(name, distance, change, fault=fault))
    if layout.terms:
        shifts += _of_terms(layout, training.terms[rows[0]], test.terms[rows[1]], least)
    shifts.sort(key=lambda shift: -shift.distance)
    for at, shift in enumerate(shifts[:MOST_DRAWN]):
        if shift.column in layout.plain:
            shifts[at] = replace(shift, drawn=histograms.of(shift, study.table.by_name[shift.column], inputs, rows))
    return shifts


def _of_terms(layout: Layout, old: Any, new: Any, least: float) -> Iterator[Shift]:
    """For each text or sparse column, by the term whose share of the rows has changed most."""
    was, now = (np.bincount(each.indices, minlength=layout.terms) / each.shape[0] for each in (old, new))
    moved = np.argsort(-np.abs(was - now), kind="stable")
    moved, names, terms = moved[np.abs(was - now)[moved] > least], layout.names, layout.term_names()
    emptied = set()
    for name, start, end in zip(layout.texts, layout.term_starts, layout.term_starts[1:], strict=False):
        before, after = ((each[:, start:end].getnnz(axis=1) == 0).mean() for each in (old, new))
        if after - before > least:
            emptied.add(name)
            change = f"is empty or has no known word in {after:.0%} of the rows, against {before:.0%} in training"
            yield Shift(name, after - before, change, fault="empty_column")
    for column, first in zip(*np.unique(layout.columns_of_terms(moved), return_index=True), strict=True):
        name, at = names[column], moved[first]
        if name in emptied:
            continue
        what = f'has "{terms[at][len(name) + 1 :]}"' if name in layout.texts else "is not zero"
        yield Shift(
            name, abs(was[at] - now[at]), f"{what} in {now[at]:.0%} of the rows, against {was[at]:.0%} in training"
        )


def target_shift(training: Labelled, test: Labelled) -> str | None:
    old, new = training.truth[training.rows], test.truth[test.rows]
    if distance_between(old, new) <= _least_distance(len(old), len(new), columns=1):
        return None
    if not training.classes:
        return f"In the test rows the target {_numeric_change(old, new)}."
    old, new = (_shares(truth, len(training.classes)) for truth in (old, new))
    at = int(np.abs(old - new).argmax())
    return (
        f'The class "{training.classes[at]}" is {new[at]:.0%} of the test rows and {old[at]:.0%} of the training rows.'
    )


def _shares(truth: Ints, classes: int) -> Floats:
    return np.bincount(truth, minlength=classes)[:classes] / len(truth)


def _least_distance(rows: int, other_rows: int, columns: int) -> float:
    """Chance gives a larger one in any of the columns once in a hundred times."""
    return max(LEAST_DISTANCE, float(np.sqrt(np.log(200 * columns) / 2 * (1 / rows + 1 / other_rows))))


def distance_between(old: Floats, new: Floats) -> float:
    """Missing values sort last, so a column that has gone empty is as far away as can be."""
    old, new = np.sort(old), np.sort(new)
    both = np.concatenate([old, new])
    return float(np.abs(old.searchsorted(both, "right") / len(old) - new.searchsorted(both, "right") / len(new)).max())


def _numeric_change(old: Floats, new: Floats) -> str:
    was, now = np.isnan(old).mean(), np.isnan(new).mean()
    if abs(now - was) > LEAST_DISTANCE or 1 in (was, now):
        return f"is missing in {now:.0%} of the rows, against {was:.0%} in training"
    return (
        f"has mean {shown(np.nanmean(new))} and deviation {shown(np.nanstd(new))}, against "
        f"{shown(np.nanmean(old))} and {shown(np.nanstd(old))} in training"
    )
