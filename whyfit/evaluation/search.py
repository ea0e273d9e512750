"""Trying every candidate and keeping the best."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain

from whyfit.budget import Budget
from whyfit.errors import DataError
from whyfit.evaluation.crossval import cross_validate
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial, Tried
from whyfit.families.protocol import Stacking
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch
from whyfit.spec.plan import Candidate

SEARCH_SHARE = 0.7
"""Of the time, where there are several paths. The rest is for the winner's refit."""


@dataclass(frozen=True)
class Search:
    best: Trial
    tried: list[Tried]
    untried: int
    failures: list[DataError]
    pruned: Sequence[Candidate] = ()
    steered: int = 0
    """The first so many parts of the held-out rows decided which candidates were tried."""


def search(
    study: Study,
    candidates: Sequence[Candidate],
    budget: Budget,
    with_refit: bool = False,
    progress: Callable[[float], None] = lambda fraction: None,
    secure: Callable[[Search], None] = lambda so_far: None,
    on_epoch: Callable[[Candidate, Epoch], None] = lambda candidate, epoch: None,
) -> Search:
    """`secure` is given each new leader ahead of a solver that may never come back."""
    waiting = _paths(candidates)
    count = len(waiting)
    if isinstance(FAMILIES[candidates[0].recipe.model.family], Stacking):
        # A stack would pay for every candidate's refit. A lone one has it even unasked: it fills a core, and an
        # experiment then rounds exactly as its rerun will.
        with_refit = len(candidates) == 1
    if count > 1 or (len(candidates) > 1 and not with_refit):
        budget, with_refit = budget.share(SEARCH_SHARE), False

    def watch(candidate: Candidate, epoch: Epoch, done: float) -> None:
        on_epoch(candidate, epoch)
        progress(1 - (len(waiting) + 1 - done) / count)

    best: Trial | None = None
    tried: list[Tried] = []
    failures: list[DataError] = []
    longest, secured = 0.0, None
    while waiting and not (best and budget.left < longest):
        if best and best is not secured and not FAMILIES[waiting[0][0].recipe.model.family].keeps_time:
            secure(Search(secured := best, tried, sum(map(len, waiting)), failures))
        start = time.monotonic()
        try:
            trials = cross_validate(study, waiting.pop(0), budget, with_refit, watch)
        except DataError as error:
            failures.append(error)
            continue
        for trial in trials:
            tried.append(trial.as_tried())
            if best is None or trial.rank < best.rank:
                best = trial
        longest = max(longest, time.monotonic() - start)
        progress(1 - len(waiting) / count)
    if best is None:
        raise failures[0]
    return Search(best, tried, sum(map(len, waiting)), failures)


def _paths(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates that are fitted together."""
    paths: dict[Hashable, list[list[Candidate]]] = {}
    for candidate in candidates:
        family, groups = FAMILIES[candidate.recipe.model.family], paths.setdefault(candidate.path, [[]])
        if isinstance(family, Stacking) and len(groups[-1]) == family.most_settings:
            groups.append([])
        groups[-1].append(candidate)
    return [*chain(*paths.values())]
