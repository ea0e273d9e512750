"""Trying every candidate and keeping the best."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain

from whyfit.budget import Budget
from whyfit.errors import DataError
from whyfit.evaluation.crossval import cross_validate
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Figures, Trial
from whyfit.families.registry import FAMILIES
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate

SEARCH_SHARE = 0.7
"""Of the time, where there are several paths. The rest is for the winner's refit."""


@dataclass(frozen=True)
class Tried:
    """What is kept of a trial that may not win."""

    recipe: Recipe
    score: Figures


@dataclass(frozen=True)
class Search:
    best: Trial
    tried: list[Tried]
    untried: list[Candidate]
    failures: list[DataError]


def search(
    study: Study,
    candidates: Sequence[Candidate],
    budget: Budget,
    with_refit: bool = False,
    progress: Callable[[float], None] = lambda fraction: None,
    secure: Callable[[Search], None] = lambda so_far: None,
) -> Search:
    """`secure` is given each new leader ahead of a solver that may never come back."""
    paths: dict[Hashable, list[Candidate]] = {}
    for candidate in candidates:
        recipe = candidate.recipe
        key = tuple(recipe.ignore), recipe.preprocess, FAMILIES[recipe.model.family].path(recipe.model)
        paths.setdefault(key, []).append(candidate)
    if len(paths) > 1:
        budget, with_refit = budget.share(SEARCH_SHARE), False

    best: Trial | None = None
    tried: list[Tried] = []
    failures: list[DataError] = []
    waiting, longest, secured = list(paths.values()), 0.0, None
    while waiting and not (best and budget.left < longest):
        if best and best is not secured and not FAMILIES[waiting[0][0].recipe.model.family].keeps_time:
            secure(Search(secured := best, tried, [*chain(*waiting)], failures))
        start = time.monotonic()
        try:
            trials = cross_validate(study, waiting.pop(0), budget, with_refit)
        except DataError as error:
            failures.append(error)
            continue
        for trial in trials:
            tried.append(Tried(trial.recipe, trial.score))
            if best is None or trial.rank < best.rank:
                best = trial
        longest = max(longest, time.monotonic() - start)
        progress(1 - len(waiting) / len(paths))
    if best is None:
        raise failures[0]
    return Search(best, tried, [*chain(*waiting)], failures)
