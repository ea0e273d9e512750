"""What is kept of a fold: neither features nor large models, so that memory does not grow with the folds."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whyfit.evaluation.lessons import pipeline_of
from whyfit.evaluation.scoring import Answered, Tallies, answers_by_part
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Seen
from whyfit.families.protocol import Fits, Fitted
from whyfit.figures import Epoch
from whyfit.pipeline import Pipeline
from whyfit.preprocess.rows import Rows
from whyfit.preprocess.sample import Sample
from whyfit.task import Forecast

MOST_TRAINING_ANSWERS_KEPT = 600_000
"""Of a lone model, so that it can be blended with others with no further fit."""
MOST_TRAINING_ANSWERS_ADJUSTED = 200_000
"""Over the classes squared: a fold's rows for its training score, where the answers must wait for the other folds'."""


@dataclass(frozen=True)
class Scores:
    train: Tallies
    held_out: Tallies
    forecast: Callable[[int], Forecast]
    training: Seen | None = None


@dataclass(frozen=True)
class FoldResult:
    """Each list has an item for each setting."""

    shortfalls: list[str | None]
    epochs: list[Sequence[Epoch]]
    steps: list[int]
    outcome: Any
    """Its `Scores` or, if its answers are yet to be adjusted, a list of `Answered`."""
    pipelines: list[Pipeline[Fitted]] | None

    @classmethod
    def of(cls, fits: Fits, outcome: Any, pipelines: list[Pipeline[Fitted]] | None) -> "FoldResult":
        shortfalls, epochs, steps = zip(
            *((each.shortfall, each.epochs, each.steps) for each in fits.models), strict=True
        )
        return cls([*shortfalls], [*epochs], [*steps], outcome, pipelines)


def answered(study: Study, fold: Fold, sample: Sample, fits: Fits) -> list[Answered]:
    answer = pipeline_of(sample, fits.models[0]).answer
    train = study.thinned(
        fold.train, study.most_scored or max(MOST_TRAINING_ANSWERS_ADJUSTED // sample.examples.classes**2, 1000)
    )
    pairs = zip(fits.forecasts(sample, fold.held_out), fits.forecasts(sample, train), strict=True)
    return [Answered(answer(new), Seen(train.index, answer(seen))) for new, seen in pairs]


def scored(study: Study, fold: Fold, sample: Sample, fits: Fits) -> Scores:
    first, inputs = pipeline_of(sample, fits.models[0]), sample.examples.inputs
    train, kept = study.thinned(fold.train, study.most_scored), dict[Rows, list[Forecast]]()
    lone, cells = len(fits.models) == 1, len(study.folds) * len(train) * max(sample.examples.classes, 1)
    keeps = {fold.held_out: lone or not fits.are_small, train: lone and cells <= MOST_TRAINING_ANSWERS_KEPT}
    from_squares = study.metric.of_squared_errors and sample.options.target == "none" and not keeps[train]

    def tally(rows: Rows, parts: Sequence[Rows], has_sums: bool) -> Tallies:
        answers = answers_by_part(study, rows, parts)
        errors = [fits.squared_errors(sample, part) if from_squares and has_sums else None for part in parts]
        known = [each for each in errors if each is not None]
        if len(known) == len(parts):
            return Tallies.of_squared_errors(study, answers, np.column_stack(known))
        forecasts = map(first.answer, fits.forecasts(sample, rows))
        return Tallies.of(study, answers, kept.setdefault(rows, [*forecasts]) if keeps[rows] else forecasts)

    tallies = tally(train, [train], train == sample.rows), tally(fold.held_out, fold.parts, True)
    if fold.held_out in kept:
        return Scores(
            *tallies, kept[fold.held_out].__getitem__, Seen(train.index, *kept[train]) if train in kept else None
        )
    models, rows = fits.models, fold.held_out.index
    return Scores(*tallies, lambda at: replace(first, predictor=models[at]).forecast(inputs, rows))
