"""Cross-validation of settings that lie on one path, with the folds side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.budget import Budget
from whyfit.evaluation.adjusting import is_adjusted
from whyfit.evaluation.fitting import fit_each
from whyfit.evaluation.lessons import Watch, lessons_of, pipeline_of, whole_sample
from whyfit.evaluation.scoring import Answered, Tallies, answers_by_part, figures, judged
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.families.constant import Constant
from whyfit.families.protocol import Fits, Fitted
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch
from whyfit.pipeline import Pipeline
from whyfit.preprocess.rows import Cell, Rows
from whyfit.preprocess.sample import Sample
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast
from whyfit.threads import cores, side_by_side, threads_each

MOST_TRAINING_ANSWERS_KEPT = 500_000
"""Of a lone model, so that it can be blended with others with no further fit."""
MOST_TRAINING_ANSWERS_ADJUSTED = 200_000
"""Over the classes squared: a fold's rows for its training score, where the answers must wait for the other folds'."""


@dataclass(frozen=True)
class _Scores:
    train: Tallies
    held_out: Tallies
    forecast: Callable[[int], Forecast]
    on_training_rows: Forecast | None = None


@dataclass(frozen=True)
class _FoldResult:
    """Holds neither features nor large models, so that memory does not grow with the folds."""

    shortfalls: list[str | None]
    epochs: list[Sequence[Epoch]]
    outcome: Any
    """Its `_Scores` or, if its answers are yet to be adjusted, an `Answered` for each setting."""


def cross_validate(
    study: Study, candidates: Sequence[Candidate], budget: Budget, with_refit: bool, watch: Watch | None = None
) -> list[Trial]:
    """The candidates must share their preprocessing and their path. One with no penalty stated gives many trials."""
    recipe = candidates[0].recipe
    family = FAMILIES[recipe.model.family]
    thinned = [replace(fold, train=study.thinned(fold.train, recipe.preprocess.max_rows)) for fold in study.folds]
    # The refit goes first, as the longest job. With an odd number of folds it fills a core that would be idle.
    folds: list[Fold | None] = [None] * with_refit + [*thinned]
    everything = whole_sample(study, recipe, thinned, budget, threads_each(len(folds)))
    owners, settings = zip(
        *((each, params) for each in candidates for params in family.settings(each.recipe.model, everything)),
        strict=True,
    )

    adjusts = is_adjusted(study, recipe)

    def use(at: int, sample: Sample, fits: Fits) -> Any:
        if not (fold := folds[at]):
            return sample, fits
        outcome = _answer(fold, sample, fits) if adjusts else _score(study, fold, sample, fits)
        return _FoldResult([model.shortfall for model in fits.models], [model.epochs for model in fits.models], outcome)

    results = fit_each(family, lessons_of(everything, folds, owners, watch), settings, study.host, budget, use)
    whole = results.pop(0) if with_refit else None
    outcomes, trials = [result.outcome for result in results], []
    scored = [] if adjusts else figures(study, [each.train for each in outcomes], [each.held_out for each in outcomes])
    for at, (owner, params) in enumerate(zip(owners, settings, strict=True)):
        about = (
            frozenset(filter(None, (result.shortfalls[at] for result in results))),
            [epoch for result in results for epoch in result.epochs[at]],
        )
        used = owner.recipe if params is owner.recipe.model else owner.recipe.model_copy(update={"model": params})
        finish = partial(_finish, at, *whole) if whole else None
        if adjusts:
            answered = [each[at] for each in outcomes]
            pair, forecasts, adjustment = judged(study, recipe, answered)
            seen = [
                each.training if len(each.training_rows) == len(fold.train) else None
                for each, fold in zip(answered, thinned, strict=True)
            ]
            trials.append(Trial(study, owner, used, *pair, *about, forecasts.copy, finish, seen, adjustment))
        else:
            seen = [each.on_training_rows for each in outcomes]
            trials.append(
                Trial(study, owner, used, *scored[at], *about, partial(_forecasts, outcomes, at), finish, seen)
            )
    return trials


def refit(trial: Trial, budget: Budget, watch: Watch | None = None) -> Pipeline[Fitted]:
    """The trial's model on all the rows."""
    if trial.refit:
        return replace(trial.refit(), adjustment=trial.adjustment)
    study, params = trial.study, trial.recipe.model
    lessons = lessons_of(whole_sample(study, trial.recipe, [], budget, cores()), [None], [trial.candidate], watch)
    (pipeline,) = fit_each(FAMILIES[params.family], lessons, [params], study.host, budget, _finish)
    return replace(pipeline, adjustment=trial.adjustment)


def baseline(study: Study, on_training_rows: bool = False, median: bool = False) -> Trial:
    """The constant predictor, on the same folds. Its training figures are its held-out ones unless asked for."""
    labelled, train, held_out, forecasts = study.labelled, [], [], []
    best = Adjustment(tuned=replace(labelled.goal, threshold=0) if study.plan.tunes_threshold else None)
    for fold in study.folds:
        answers = labelled.answers(fold.train.index)
        constant = Constant.of(answers.truth, answers.weights, labelled.goal.classes)
        if median:
            constant = Constant(np.quantile(answers.truth, [0.5], weights=answers.weights, method="inverted_cdf"))
        forecasts.append(best.apply(constant.repeated(len(fold.held_out))))
        held_out.append(Tallies.of(study, labelled.answers(fold.held_out.index), forecasts[-1:]))
        train.append(
            Tallies.of(study, answers, [best.apply(constant.repeated(len(fold.train)))])
            if on_training_rows
            else held_out[-1]
        )
    candidate, (scored,) = Candidate({}, Recipe()), figures(study, train, held_out)
    return Trial(study, candidate, candidate.recipe, *scored, frozenset(), [], forecasts.copy, None)


def _finish(at: int, sample: Sample, fits: Fits) -> Pipeline[Fitted]:
    return pipeline_of(sample, fits.finish(at))


def _forecasts(results: Sequence[_Scores], at: int) -> list[Forecast]:
    return list(side_by_side(lambda result: result.forecast(at), results))


def _answer(fold: Fold, sample: Sample, fits: Fits) -> list[Answered]:
    answer, train = pipeline_of(sample, fits.models[0]).answer, fold.train
    if len(train) > (most := max(MOST_TRAINING_ANSWERS_ADJUSTED // sample.examples.classes**2, 1000)):
        drawn = np.random.default_rng(0).choice(train.index, most, replace=False)
        train = Rows((Cell(np.sort(drawn)),))
    pairs = zip(fits.forecasts(sample, fold.held_out), fits.forecasts(sample, train), strict=True)
    return [Answered(answer(new), train.index, answer(seen)) for new, seen in pairs]


def _score(study: Study, fold: Fold, sample: Sample, fits: Fits) -> _Scores:
    first, inputs = pipeline_of(sample, fits.models[0]), sample.examples.inputs
    kept: dict[Rows, list[Forecast]] = {}
    lone, cells = len(fits.models) == 1, len(study.folds) * len(fold.train) * max(sample.examples.classes, 1)
    keeps = {fold.held_out: lone or not fits.are_small, fold.train: lone and cells <= MOST_TRAINING_ANSWERS_KEPT}
    from_squares = study.metric.of_squared_errors and sample.options.target == "none" and not keeps[fold.train]

    def tally(rows: Rows, parts: Sequence[Rows]) -> Tallies:
        answers = answers_by_part(study, rows, parts)
        errors = [fits.squared_errors(sample, part) if from_squares else None for part in parts]
        known = [each for each in errors if each is not None]
        if len(known) == len(parts):
            return Tallies.of_squared_errors(study, answers, np.column_stack(known))
        forecasts = map(first.answer, fits.forecasts(sample, rows))
        return Tallies.of(study, answers, kept.setdefault(rows, [*forecasts]) if keeps[rows] else forecasts)

    train, held_out = tally(fold.train, [fold.train]), tally(fold.held_out, fold.parts)
    if fold.held_out in kept:
        return _Scores(train, held_out, kept[fold.held_out].__getitem__, *kept.get(fold.train, ()))
    models, rows = fits.models, fold.held_out.index
    return _Scores(train, held_out, lambda at: replace(first, predictor=models[at]).forecast(inputs, rows))
