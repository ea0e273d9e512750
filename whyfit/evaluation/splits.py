"""Validation schemes. Folds depend on the rows, the scheme and the seed alone."""

import heapq
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.errors import SpecError
from whyfit.preprocess.rows import Cell, Rows, shuffled
from whyfit.spec.fields import ByGroup, ByTime, ByTwins, Holdout, KFold, Validation
from whyfit.spec.roles import check_folds

HOLDOUT_PARTS = 5


@dataclass(frozen=True)
class Fold:
    train: Rows
    held_out: Rows
    parts: tuple[Rows, ...]
    """Of the held-out rows. A lone fold has several, so that the noise in a score can still be seen."""
    repeat: int
    number: int


def split(validation: Validation, rows: Ints, classes: Ints | None, units: Ints | None, seed: int) -> list[Fold]:
    """`classes` and `units` (the group, or the rank in time) have a value for each of the rows."""
    check_folds(validation, len(rows) if units is None else int(units.max()) + 1, len(rows))
    folds = []
    for repeat in range(validation.repeats):
        random = np.random.default_rng([seed, repeat])
        if isinstance(validation, ByTime):
            assert units is not None
            pairs = _windows(validation, rows, units)
        elif isinstance(validation, Holdout):
            pairs = _holdout(validation, rows, classes, random)
        else:
            place = (
                _dealt(validation, len(rows), classes, random) if units is None else _packed(validation, units, random)
            )
            cells = tuple(Cell(rows.take(np.flatnonzero(place == number))) for number in range(validation.folds))
            pairs = [(Rows(cells[:at] + cells[at + 1 :]), Rows((cell,))) for at, cell in enumerate(cells)]
        for number, (train, held_out) in enumerate(pairs):
            parts = tuple(Rows((cell,)) for cell in held_out.cells) if len(pairs) == 1 else (held_out,)
            folds.append(Fold(train, held_out, parts, repeat, number))
    return folds


def _dealt(
    validation: KFold | ByGroup | ByTwins, count: int, classes: Ints | None, random: np.random.Generator
) -> Ints:
    place = np.empty(count, np.uint8)
    place[shuffled(count, classes, random)] = np.arange(count, dtype=np.int32) % validation.folds
    return place


def _holdout(
    validation: Holdout, rows: Ints, classes: Ints | None, random: np.random.Generator
) -> list[tuple[Rows, Rows]]:
    count = round(len(rows) * validation.fraction)
    taken = shuffled(len(rows), classes, random)[((np.arange(count) + 0.5) * len(rows) / count).astype(int)]
    parts = tuple(Cell(np.sort(rows[taken[part::HOLDOUT_PARTS]])) for part in range(min(HOLDOUT_PARTS, count)))
    return [(Rows((Cell(np.delete(rows, taken)),)), Rows(parts))]


def _packed(validation: KFold | ByGroup | ByTwins, groups: Ints, random: np.random.Generator) -> Ints:
    """Each group goes to the fold that has the fewest rows so far, roughly the largest groups first."""
    sizes: Floats = np.bincount(groups)
    place = np.empty(len(sizes), np.uint8)
    loads = [(0, number) for number in range(validation.folds)]
    for group in np.argsort(-sizes * random.uniform(0.5, 1, len(sizes))).tolist():
        load, place[group] = loads[0]
        heapq.heapreplace(loads, (load + sizes[group], loads[0][1]))
    return place[groups]


def _windows(validation: ByTime, rows: Ints, times: Ints) -> list[tuple[Rows, Rows]]:
    """Expanding windows. With all times different they are scikit-learn's `TimeSeriesSplit`."""
    ordered = rows[np.argsort(times, kind="stable")]
    firsts = np.cumsum(np.bincount(times), dtype=int) - np.bincount(times)
    # The first window starts late enough, if it can, to leave the first timestamp to train on.
    folds, starts, previous = validation.folds, [], int(np.searchsorted(firsts, firsts[1] + validation.gap)) - 1
    for number in range(folds):
        wanted = len(rows) - (folds - number) * (len(rows) // (folds + 1))
        previous = int(np.clip(np.abs(firsts - wanted).argmin(), previous + 1, len(firsts) - folds + number))
        starts.append(int(firsts[previous]))
    stops = [int(firsts[firsts <= max(start - validation.gap, 0)][-1]) for start in starts]
    if not stops[0]:
        detail = f"With whole timestamps, a gap of {validation.gap:,} leaves the first fold nothing to train on."
        raise SpecError(f"{detail} Lower the gap or the folds.", "/validation/gap")
    edges = sorted({0, *stops, *starts, len(rows)})
    cells = {start: Cell(np.sort(ordered[start:end])) for start, end in pairwise(edges)}

    def between(start: int, end: int) -> Rows:
        return Rows(tuple(cell for first, cell in cells.items() if start <= first < end))

    return [
        (between(0, stop), between(*span)) for stop, span in zip(stops, pairwise([*starts, len(rows)]), strict=True)
    ]
