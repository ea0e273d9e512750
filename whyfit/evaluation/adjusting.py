"""Learns, from held-out answers, the calibration after rebalancing and the threshold for the run's metric.

No row is scored by an adjustment that it helped to choose: each group of folds gets the one learned from the others
or, in time, from those before it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyfit.adjustment import Adjustment, calibrated, logs
from whyfit.arrays import Floats, Ints
from whyfit.evaluation.scored import Answers
from whyfit.evaluation.study import Study
from whyfit.spec.fields import Recipe
from whyfit.task import Forecast

GROUPS = 5
MOST_ROWS = 20_000
"""To learn from, shared evenly between the classes."""
NEARLY = 0.99
"""The threshold is the middle one of those that score this share of the best, which is steadier than the best."""


def is_adjusted(study: Study, recipe: Recipe) -> bool:
    return study.plan.tunes_threshold or recipe.preprocess.balance != "none"


def adjusted(study: Study, recipe: Recipe, forecasts: Sequence[Forecast]) -> tuple[list[Forecast], Adjustment]:
    """Each fold's held-out forecast, and the adjustment that is learned from all of them."""
    if not is_adjusted(study, recipe):
        return list(forecasts), Adjustment()
    rows, pooled = study.held_out, Forecast.joined(forecasts)
    by_row, parts = np.zeros(study.table.rows, int), [part for fold in study.folds for part in fold.parts]
    for at, part in reversed([*enumerate(parts)]):
        by_row[part.index] = at if study.in_time else at % GROUPS
    groups, (telling, weights) = by_row[rows], _telling(study.labelled.answers(rows))

    def learned(among: Ints) -> Adjustment:
        some = telling[among]
        answers = replace(study.labelled.answers(rows[some]), weights=weights[among])
        return _learn(study, recipe, answers, pooled.take(some))

    values, labels = np.empty(pooled.values.shape), np.empty(len(rows), int)
    for group in np.unique(groups):
        own = learned(groups[telling] < group if study.in_time else groups[telling] != group).apply(
            pooled.take(inside := groups == group)
        )
        values[inside], labels[inside] = own.values, own.labels
    ends = np.cumsum([len(fold.held_out) for fold in study.folds])[:-1]
    return [*map(Forecast, np.split(values, ends), np.split(labels, ends))], learned(np.arange(len(telling)))


def _telling(answers: Answers) -> tuple[Ints, Floats]:
    """Every so many of each class's rows, with weights that undo that. Before thinning, a row's is one on average."""
    counts, order = np.bincount(answers.truth), np.argsort(answers.truth, kind="stable")
    steps = (counts * len(counts) // MOST_ROWS + 1)[answers.truth]
    kept = order[np.arange(len(order)) % steps[order] == 0]
    return kept, steps[kept] * (1.0 if answers.weights is None else answers.weights[kept] / answers.weights.mean())


def _learn(study: Study, recipe: Recipe, answers: Answers, forecast: Forecast) -> Adjustment:
    adjustment = Adjustment(None if recipe.preprocess.balance == "none" else _calibration(study, answers, forecast))
    if not study.plan.tunes_threshold:
        return adjustment
    threshold = _threshold(study, answers, adjustment.apply(forecast).values[:, answers.goal.positive])
    return replace(adjustment, tuned=replace(answers.goal, threshold=threshold))


def _calibration(study: Study, answers: Answers, forecast: Forecast) -> Floats:
    """Bayes' rule says to add the log of each class's true share. That is right for a model that learned the balanced
    classes exactly, and far too much for a forest that knows its repeated rows by heart, so it is only the start."""
    from scipy.optimize import minimize

    assert answers.weights is not None
    classes, weights, before = answers.goal.classes, answers.weights, logs(forecast)
    wanted, total = np.eye(classes)[answers.truth] * weights[:, None], weights.sum() + 1
    counts = wanted.sum(axis=0)
    if not len(weights):  # the first fold in time has only its own training rows to go by
        first = study.labelled.answers(study.folds[0].train.index)
        counts = first.by_class(first.truth)[0] * len(first.truth) / first.weight
    start = np.append(1.0, np.log((counts + 0.5) / (counts.sum() + 1)))

    def loss(calibration: Floats) -> tuple[float, Floats]:
        after, moved = calibrated(before, calibration), calibration - start
        error = np.exp(after) * weights[:, None] - wanted
        slopes = np.append(np.vdot(error, before), error.sum(axis=0))
        return (moved @ moved / 4 - np.vdot(wanted, after)) / total, (moved / 2 + slopes) / total

    bounds = [(0.01, None)] + [(None, None)] * classes
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7).x


def _threshold(study: Study, answers: Answers, chances: Floats) -> float:
    """Halfway between two of the probabilities that rows were given."""
    goal, (levels, places) = answers.goal, np.unique(chances, return_inverse=True)
    assert goal.positive is not None
    by_level = np.bincount(2 * places + answers.truth, answers.weights, 2 * len(levels)).reshape(-1, 2)
    cuts, there = (levels + np.append(0, levels[:-1])) / 2, by_level.sum(axis=0)
    usable = (cuts > 0) & (cuts < 1)
    if not (there.all() and usable.any()):
        return 0.5
    below = by_level.cumsum(axis=0) - by_level
    above, is_positive = there - below, np.arange(2) == goal.positive
    predicted = np.where(is_positive, above.sum(axis=1, keepdims=True), below.sum(axis=1, keepdims=True))
    tallies = np.hstack([np.where(is_positive, above, below), predicted, np.broadcast_to(there, below.shape)])
    scores = study.metric.score(tallies[usable], goal)
    good = cuts[usable][scores >= NEARLY * scores.max()]
    return float(good[len(good) // 2])
