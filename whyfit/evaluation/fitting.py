"""Fitting a family to several samples: side by side, or as one stack."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

from whyfit.budget import Budget
from whyfit.families.constant import Constant
from whyfit.families.protocol import Family, Fits, FoldByFold, Lesson, Params, Stacking
from whyfit.host import Host
from whyfit.preprocess.sample import Sample
from whyfit.preprocess.training_rows import prepared
from whyfit.threads import blas_threads, cores, side_by_side

R = TypeVar("R")

SOLVING_SHARE = 0.75
"""Of a fold's time. The rest is for scoring it."""
MOST_STACKED_LESSONS, MOST_STACKED_CELLS = 24, 200_000_000


def fit_each(
    family: Family[Any],
    lessons: Sequence[Lesson],
    settings: Sequence[Params],
    host: Host,
    budget: Budget,
    use: Callable[[int, Sample, Fits], R],
) -> list[R]:
    """What `use` makes of each lesson's place, sample and models. Those are let go once it has."""

    def fresh(at: int, allowed: Budget) -> Lesson:
        return replace(lessons[at], sample=prepared(lessons[at].sample.within(allowed)))

    def alone(at: int) -> R:
        assert isinstance(family, FoldByFold)
        sample = fresh(at, budget.share(SOLVING_SHARE / math.ceil((len(lessons) - at) / cores()))).sample
        return use(at, sample, _constant(sample, settings) or family.fit(sample, settings))

    def together(places: range) -> list[R]:
        assert isinstance(family, Stacking)
        allowed = budget.share(SOLVING_SHARE * len(places) / (len(lessons) - places.start))
        some = {at: fresh(at, allowed) for at in places}
        fits = dict(zip(some, side_by_side(lambda at: _constant(some[at].sample, settings), places), strict=True))
        if left := [at for at in places if not fits[at]]:
            fits |= zip(left, family.fit_together([some[at] for at in left], settings, host, allowed), strict=True)
        return list(side_by_side(lambda at: use(at, some[at].sample, fits[at] or Fits([])), places))

    places = range(len(lessons))
    if isinstance(family, Stacking):
        size = min(max(MOST_STACKED_CELLS // lessons[0].sample.cells, 1), MOST_STACKED_LESSONS)
        return [result for start in places[::size] for result in together(places[start : start + size])]
    with blas_threads(lessons[0].sample.threads if family.linear else 1):
        return list(side_by_side(alone, places))


def _constant(sample: Sample, settings: Sequence[Params]) -> Fits | None:
    """Where there is nothing to learn."""
    if sample.encoder.width and len(sample.classes) != 1:
        return None
    return Fits([Constant.of(sample.target, sample.weights, len(sample.classes))] * len(settings))
