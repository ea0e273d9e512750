"""The score of a search's winner without the luck that made it win: each fold is scored by the candidate that would
have been chosen without it."""

from collections.abc import Sequence
from itertools import chain, combinations

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.diagnosis.evidence import Luck
from whyfit.evaluation.sampling import FEWEST_AT_RANDOM
from whyfit.evaluation.search import Search, search
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.trial import Tried
from whyfit.preprocess.rows import Rows

MOST_OUTER_FOLDS = 5


def by_other_folds(found: Search) -> Luck | None:
    """With no further fit. The other folds' models did train on this fold's rows, which leaves a little luck in."""
    study, (scores, losses) = found.best.study, _tallies(found.tried)
    repeats = study.plan.spec.validation.repeats
    if len(found.tried) < 2 or scores.shape[1] < 2 * repeats or scores.shape[1] % repeats:
        return None

    def of_the_others(tallies: Floats) -> Floats:
        by_repeat = tallies.reshape(len(tallies), repeats, -1, tallies.shape[2])
        others = 1 - np.eye(by_repeat.shape[2])
        return (others @ np.nan_to_num(by_repeat, nan=1e300, posinf=1e300)).reshape(tallies.shape)

    return _corrected(found, of_the_others(scores), of_the_others(losses))


def by_nested_folds(found: Search, budget: Budget) -> Luck | None:
    """Runs the search again without each pair of folds. That one model is an inner fold of both, which halves the
    work. None where the folds do not split the rows between them."""
    study = found.best.study
    first = [fold.held_out for fold in study.folds if not fold.repeat]
    if len(first) < 3 or study.in_time:
        return None
    count = min(len(first), MOST_OUTER_FOLDS)
    outer = [_joined(first[at::count]) for at in range(count)]
    pairs = list(combinations(range(count), 2))
    folds = [
        Fold(_joined([outer[at] for at in range(count) if at not in pair]), _joined(parts), parts, 0, number)
        for number, pair in enumerate(pairs)
        for parts in [(outer[pair[0]], outer[pair[1]])]
    ]
    inner = search(study.on_folds(folds), study.plan.candidates, budget)
    by_recipe = {each.recipe.model_dump_json(): each for each in inner.tried}
    tried = [by_recipe.get(each.recipe.model_dump_json()) for each in found.tried]
    if not all(tried):
        raise TimeoutError
    without = np.array([left_out for one, other in pairs for left_out in (other, one)])
    scores, losses = (
        np.stack([tallies[:, without == at % count].sum(axis=1) for at in range(len(first))], axis=1)
        for tallies in _tallies([*filter(None, tried)])
    )
    return _corrected(found, scores, losses)


def _corrected(found: Search, scores: Floats, losses: Floats) -> Luck:
    """`scores` and `losses` are the tallies to choose by: for each candidate, for each of the first parts of the
    held-out rows. What the winner loses on those parts, it is taken to lose on all."""
    best, study = found.best, found.best.study
    goal, sign = study.labelled.goal, -1 if study.metric.higher_is_better else 1
    chosen = np.lexsort([study.loss.score(losses, goal), sign * study.metric.score(scores, goal)], axis=0)[0]
    parts, corrected = np.arange(len(chosen)), []
    for metric, own, every in zip(
        (study.metric, study.loss), (best.score, best.loss), _tallies(found.tried), strict=True
    ):
        honest, lucky = (metric.score(each.sum(axis=0), goal) for each in (every[chosen, parts], own.tallies[parts]))
        corrected.append(float(own.validation + (honest - lucky)))
        if found.steered:
            # Every survivor was lucky on the parts that steered the search. What the chosen ones gain on a middling
            # candidate elsewhere is taken as their gain on all.
            rest, middling = parts[found.steered :], every[_middling(found)]
            gain = metric.score(every[chosen[rest], rest].sum(axis=0), goal) - metric.score(
                middling[rest].sum(axis=0), goal
            )
            corrected[-1] = float(metric.score(middling.sum(axis=0), goal) + gain) if len(rest) else corrected[-1]
    return Luck(len(found.tried) + len(found.pruned), *corrected)


def _middling(found: Search) -> int:
    """Of the first few, which were drawn at random and are never pruned."""
    losses = [each.loss.validation for each in found.tried[:FEWEST_AT_RANDOM]]
    return int(np.argsort(losses)[(len(losses) - 1) // 2])


def _tallies(tried: Sequence[Tried]) -> tuple[Floats, Floats]:
    return np.array([each.score.tallies for each in tried]), np.array([each.loss.tallies for each in tried])


def _joined(parts: Sequence[Rows]) -> Rows:
    return Rows(tuple(chain(*(part.cells for part in parts))))
