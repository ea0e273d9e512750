"""Trying every candidate and keeping the best."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import chain

from whyfit.budget import Budget
from whyfit.errors import DataError
from whyfit.evaluation.crossval import cross_validate
from whyfit.evaluation.lessons import whole_sample
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial, Tried
from whyfit.families.protocol import FoldByFold, Stacking
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch
from whyfit.spec.plan import Candidate
from whyfit.threads import cores, side_by_side

SEARCH_SHARE = 0.7
"""Of the time, where there are several paths. The rest is for the winner's refit."""
MOST_SECONDS_TOGETHER = 20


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

    def attempt(path: list[Candidate]) -> list[Trial]:
        try:
            return cross_validate(study, path, budget, with_refit, watch)
        except DataError as error:
            failures.append(error)
            return []

    while waiting and not (best and budget.left < longest):
        if best and best is not secured and not FAMILIES[waiting[0][0].recipe.model.family].keeps_time:
            secure(Search(secured := best, tried, sum(map(len, waiting)), failures))
        start, now = time.monotonic(), [waiting.pop(0)]
        if waiting and _go_together(study, now[0][0], waiting[0][0], budget):
            now.append(waiting.pop(0))
        for trial in chain.from_iterable(side_by_side(attempt, now)):
            tried.append(trial.as_tried())
            if best is None or trial.rank < best.rank:
                best = trial
        longest = max(longest, time.monotonic() - start)
        progress(1 - len(waiting) / count)
    if best is None:
        raise failures[0]
    return Search(best, tried, sum(map(len, waiting)), failures)


def _go_together(study: Study, one: Candidate, other: Candidate, budget: Budget) -> bool:
    """Five folds leave one of two cores idle for a third of the time, and a second candidate fills it. Only where both
    are small and sure to end in time. What they share is readied here, so that they do not both work it out."""
    family, folds = FAMILIES[one.recipe.model.family], len(study.folds)
    are_alike = one.path[:2] == other.path[:2] and other.recipe.model.family == family.name
    if not (are_alike and isinstance(family, FoldByFold) and family.keeps_time and not family.linear):
        return False
    if folds < cores() or not folds % cores() or one.recipe.preprocess.max_rows:
        return False
    problem = study.plan.problem(one.recipe)
    seconds = folds * sum(family.seconds(each.recipe.model, problem) for each in (one, other))
    if seconds > min(budget.left / 10, MOST_SECONDS_TOGETHER):
        return False
    whole_sample(study, one.recipe, study.folds, budget, 1)
    return True


def _paths(candidates: Sequence[Candidate]) -> list[list[Candidate]]:
    """The candidates that are fitted together."""
    paths: dict[Hashable, list[list[Candidate]]] = {}
    for candidate in candidates:
        family, groups = FAMILIES[candidate.recipe.model.family], paths.setdefault(candidate.path, [[]])
        if isinstance(family, Stacking) and len(groups[-1]) == family.most_settings:
            groups.append([])
        groups[-1].append(candidate)
    return [*chain(*paths.values())]
