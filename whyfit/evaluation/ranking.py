"""Metrics of how rows are ranked, written as means over rows.

Each row's value is the metric plus the row's influence on it. Their mean is the metric exactly, and their spread is
its sampling noise, so these metrics are pooled and bootstrapped as the others are, with one sort.
"""

from collections.abc import Callable

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.evaluation.scored import Scored

Influence = Callable[[Floats, Floats], tuple[float, Floats, Floats]]
"""From the positive and the negative weight at each score, best score first: the metric, and its derivatives."""


def roc_auc(positives: Floats, negatives: Floats) -> tuple[float, Floats, Floats]:
    beats = 1 - (negatives.cumsum() - negatives / 2) / negatives.sum()
    beaten = (positives.cumsum() - positives / 2) / positives.sum()
    area = positives @ beats / positives.sum()
    return area, (beats - area) / positives.sum(), (beaten - area) / negatives.sum()


def average_precision(positives: Floats, negatives: Floats) -> tuple[float, Floats, Floats]:
    reached = (positives + negatives).cumsum()
    precision, shares = positives.cumsum() / reached, positives / positives.sum()
    average = shares @ precision

    def from_here_on(values: Floats) -> Floats:
        return (shares * values / reached)[::-1].cumsum()[::-1]

    return average, (precision - average) / positives.sum() + from_here_on(1 - precision), -from_here_on(precision)


def by_row(influence: Influence, scored: Scored) -> Floats | None:
    """Of the positive class, or averaged over the classes against the rest. None if the rows are all of one class."""
    answers = scored.answers
    weights = np.ones(len(answers.truth)) if answers.weights is None else answers.weights
    classes: Ints = np.flatnonzero(np.bincount(answers.truth))
    if answers.goal.positive is not None:
        classes = classes[classes == answers.goal.positive] if len(classes) > 1 else classes[:0]
    if not len(classes) or (answers.truth == answers.truth[0]).all():
        return None
    total = np.zeros(len(weights))
    for label in classes:
        positive = answers.truth == label
        _, rank = np.unique(-scored.forecast.values[:, label], return_inverse=True)
        value, if_positive, if_negative = influence(
            *(np.bincount(rank, weights * own) for own in (positive, ~positive))
        )
        total += value + weights.sum() * np.where(positive, if_positive[rank], if_negative[rank])
    return total / len(classes)
