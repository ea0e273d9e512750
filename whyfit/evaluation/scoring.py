"""From each fold's models to each setting's figures."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.arrays import Floats
from whyfit.evaluation.adjusting import adjusted
from whyfit.evaluation.metrics import Metric
from whyfit.evaluation.scored import Answers, Scored
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Figures, Seen
from whyfit.preprocess.rows import Rows
from whyfit.spec.fields import Recipe
from whyfit.task import Forecast


@dataclass(frozen=True)
class Tallies:
    """Of the metric and of the smooth loss: for each setting, a tally for each part of some rows."""

    score: Floats
    loss: Floats

    @classmethod
    def of(cls, study: Study, answers: Answers, forecasts: Iterable[Forecast]) -> "Tallies":
        scored = (Scored(answers, forecast) for forecast in forecasts)
        scores, losses = zip(*((study.metric.tally(each), study.loss.tally(each)) for each in scored), strict=True)
        return cls(np.array(scores), np.array(losses))

    @classmethod
    def of_squared_errors(cls, study: Study, answers: Answers, errors: Floats) -> "Tallies":
        """`errors` has a row for each setting, with a sum for each part."""
        perfect = Scored(answers, Forecast(answers.truth))
        score = np.repeat(study.metric.tally(perfect)[None], len(errors), axis=0)
        loss = score[..., :2].copy()
        score[..., 1] = loss[..., 1] = errors
        return cls(score, loss)


def answers_by_part(study: Study, rows: Rows, parts: Sequence[Rows]) -> Answers:
    if len(parts) == 1:
        return study.labelled.answers(rows.index)
    blocks = np.empty(len(rows), int)
    for at, part in enumerate(parts):
        blocks[np.searchsorted(rows.index, part.index)] = at
    return study.labelled.answers(rows.index, blocks, len(parts))


@dataclass(frozen=True)
class Answered:
    """One model's forecasts, before they are adjusted."""

    held_out: Forecast
    training: Seen


def judged(
    study: Study, recipe: Recipe, by_fold: Sequence[Answered]
) -> tuple[tuple[Figures, Figures], list[Forecast], Adjustment]:
    """The figures, the held-out forecasts once adjusted, and the adjustment for the final model."""
    forecasts, adjustment = adjusted(study, recipe, [each.held_out for each in by_fold])
    train = [
        Tallies.of(study, study.labelled.answers(each.training.rows), [adjustment.apply(each.training.forecast)])
        for each in by_fold
    ]
    held_out = [
        Tallies.of(study, answers_by_part(study, fold.held_out, fold.parts), [forecast])
        for fold, forecast in zip(study.folds, forecasts, strict=True)
    ]
    return figures(study, train, held_out)[0], forecasts, adjustment


def figures(study: Study, train: Sequence[Tallies], held_out: Sequence[Tallies]) -> list[tuple[Figures, Figures]]:
    """From each fold's tallies: for each setting, the metric's figures and the smooth loss's."""
    scores = _figures(study, study.metric, [each.score for each in train], [each.score for each in held_out])
    losses = _figures(study, study.loss, [each.loss for each in train], [each.loss for each in held_out])
    return list(zip(scores, losses, strict=True))


def _figures(study: Study, metric: Metric, train: Sequence[Floats], held_out: Sequence[Floats]) -> list[Figures]:
    goal = study.labelled.goal
    parts = np.concatenate(held_out, axis=1)
    train_by_fold = metric.score(np.concatenate(train, axis=1), goal)
    by_fold = metric.score(np.stack([fold.sum(axis=1) for fold in held_out], axis=1), goal)
    means = np.nanmean(train_by_fold, axis=1).tolist()
    pooled = metric.score(parts.sum(axis=1), goal).tolist()
    return list(map(Figures, means, pooled, train_by_fold, by_fold, metric.score(parts, goal), parts))
