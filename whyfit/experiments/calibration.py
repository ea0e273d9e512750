"""How often a classifier is right, against how sure it says that it is."""

import numpy as np

from whyfit.diagnosis.evidence import Reliability
from whyfit.evaluation.trial import Trial

EDGES = (0.01, 0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97, 0.99)


def reliability(own: Trial) -> Reliability | None:
    """On held-out rows: of the positive class or, with more than two, of each row's likeliest."""
    study, labelled = own.study, own.study.labelled
    if not labelled.classes:
        return None
    first = [(fold, forecast) for fold, forecast in zip(study.folds, own.forecasts, strict=True) if not fold.repeat]
    answers = labelled.answers(np.concatenate([fold.held_out.index for fold, _ in first]))
    values = np.concatenate([forecast.values for _, forecast in first])
    named = values.argmax(axis=1) if labelled.goal.positive is None else np.full(len(values), labelled.goal.positive)
    said, weights = (
        values[np.arange(len(values)), named],
        np.ones(len(values)) if answers.weights is None else answers.weights,
    )
    bins = np.digitize(said, EDGES)
    rows, weight = np.bincount(bins), np.bincount(bins, weights)
    said, seen = (
        np.bincount(bins, weights * each)[rows > 0] / weight[rows > 0] for each in (said, answers.truth == named)
    )
    return Reliability(said.tolist(), seen.tolist(), rows[rows > 0].tolist())
