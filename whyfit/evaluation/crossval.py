"""Cross-validation of settings that lie on one path, with the folds side by side."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.evaluation.adjusting import is_adjusted
from whyfit.evaluation.fitting import fit_each
from whyfit.evaluation.fold_results import FoldResult, Scores, answered, scored
from whyfit.evaluation.lessons import Watch, lessons_of, pipeline_of, whole_sample
from whyfit.evaluation.scoring import Tallies, figures, judged
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.families.constant import Constant
from whyfit.families.protocol import Fits, Fitted
from whyfit.families.registry import FAMILIES
from whyfit.pipeline import Pipeline
from whyfit.preprocess.sample import Sample
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast
from whyfit.threads import cores, side_by_side, threads_each

Gate = tuple[int, Callable[[Floats], bool]]
"""So many parts of the held-out rows, and whether to go on given each setting's tallies of the metric on them."""


class Pruned(Exception):
    """A candidate started so badly that its other folds were not fitted."""


def cross_validate(
    study: Study,
    candidates: Sequence[Candidate],
    budget: Budget,
    with_refit: bool,
    watch: Watch | None = None,
    gate: Gate | None = None,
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
        outcome = (answered if adjusts else scored)(study, fold, sample, fits)
        keeps = (with_refit or family.structure(recipe.model) is not None) and at == len(folds) - 1
        return FoldResult.of(fits, outcome, [pipeline_of(sample, each) for each in fits.models] if keeps else None)

    lessons, first = lessons_of(everything, folds, owners, watch), min(gate[0], len(folds)) if gate else len(folds)
    results = fit_each(family, lessons[:first], settings, study.host, budget.share(first / len(folds)), use)
    if gate and not gate[1](_so_far(study, recipe, [each.outcome for each in results])) and first < len(folds):
        raise Pruned
    if rest := lessons[first:]:
        results += fit_each(family, rest, settings, study.host, budget, lambda at, *fit: use(first + at, *fit))
    whole = results.pop(0) if with_refit else None
    outcomes, trials = [result.outcome for result in results], []
    pairs = [] if adjusts else figures(study, [each.train for each in outcomes], [each.held_out for each in outcomes])
    for at, (owner, params) in enumerate(zip(owners, settings, strict=True)):
        if adjusts:
            pair, forecasts, adjustment = judged(study, recipe, by_fold := [each[at] for each in outcomes])
            predict: Callable[[], list[Forecast]] = forecasts.copy
        else:
            pair, predict, adjustment, by_fold = pairs[at], partial(_forecasts, outcomes, at), Adjustment(), outcomes
        trial = Trial(
            study,
            owner,
            owner.recipe if params is owner.recipe.model else owner.recipe.model_copy(update={"model": params}),
            *pair,
            frozenset(filter(None, (result.shortfalls[at] for result in results))),
            [epoch for result in results for epoch in result.epochs[at]],
            predict,
            partial(_finish, at, *whole) if whole else None,
            [each.training for each in by_fold],
            adjustment,
            sum(result.steps[at] for result in results) / len(results),
            results[-1].pipelines and results[-1].pipelines[at],
        )
        trials.append(trial)
    return trials


def refit(trial: Trial, budget: Budget, watch: Watch | None = None) -> Pipeline[Fitted]:
    """The trial's model on all the rows."""
    if trial.refit:
        return replace(trial.refit(), adjustment=trial.adjustment)
    study, params = trial.study, trial.recipe.model
    lessons = lessons_of(whole_sample(study, trial.recipe, [], budget, cores()), [None], [trial.candidate], watch)
    (pipeline,) = fit_each(FAMILIES[params.family], lessons, [params], study.host, budget, _finish)
    return replace(pipeline, adjustment=trial.adjustment)


def of_last_fold(trial: Trial, budget: Budget) -> Pipeline[Fitted]:
    """The trial's model as the last fold had it, for experiments on that fold's held-out rows."""
    pipeline, study, params = trial.of_last_fold, trial.study, trial.recipe.model
    if pipeline is None:
        fold = replace(study.folds[-1], train=study.thinned(study.folds[-1].train, trial.recipe.preprocess.max_rows))
        lessons = lessons_of(
            whole_sample(study, trial.recipe, [fold], budget, cores()), [fold], [trial.candidate], None
        )
        (pipeline,) = fit_each(FAMILIES[params.family], lessons, [params], study.host, budget, _first)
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


def _so_far(study: Study, recipe: Recipe, outcomes: Sequence[Any]) -> Floats:
    """The metric's tallies on the first folds: for each setting, for each part."""
    if not is_adjusted(study, recipe):
        return np.concatenate([each.held_out.score for each in outcomes], axis=1)
    some = study.on_folds(study.folds[: len(outcomes)])
    return np.array([judged(some, recipe, by_fold)[0][0].tallies for by_fold in zip(*outcomes, strict=True)])


def _first(at: int, sample: Sample, fits: Fits) -> Pipeline[Fitted]:
    return pipeline_of(sample, fits.models[0])


def _finish(at: int, sample: Sample, fits: Fits) -> Pipeline[Fitted]:
    return pipeline_of(sample, fits.finish(at))


def _forecasts(results: Sequence[Scores], at: int) -> list[Forecast]:
    return list(side_by_side(lambda result: result.forecast(at), results))
