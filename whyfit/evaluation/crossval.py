"""Cross-validation of settings that lie on one path, with the folds side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.evaluation.fitting import fit_each
from whyfit.evaluation.scoring import Tallies, answers_by_part, figures
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.families.constant import Constant
from whyfit.families.protocol import OUT_OF_TIME, Fits, Fitted, Lesson, Params
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch
from whyfit.pipeline import Pipeline
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.rows import Rows
from whyfit.preprocess.sample import Sample
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast
from whyfit.threads import cores, side_by_side, threads_each

MOST_TRAINING_ANSWERS_KEPT = 500_000
MOST_EPOCHS_IN_ALL = 12_000
"""Listed for a candidate's folds."""

Watch = Callable[[Candidate, Epoch, float], None]
"""Takes each epoch of a network as it ends, with the share of the work that is done."""


@dataclass(frozen=True)
class _FoldResult:
    """Holds neither features nor large models, so that memory does not grow with the folds."""

    train: Tallies
    held_out: Tallies
    shortfalls: list[str | None]
    epochs: list[Sequence[Epoch]]
    forecast: Callable[[int], Forecast]
    on_training_rows: Forecast | None = None


def cross_validate(
    study: Study, candidates: Sequence[Candidate], budget: Budget, with_refit: bool, watch: Watch | None = None
) -> list[Trial]:
    """The candidates must share their preprocessing and their path. One with no penalty stated gives many trials."""
    recipe = candidates[0].recipe
    family = FAMILIES[recipe.model.family]
    # The refit goes first, as the longest job. With an odd number of folds it fills a core that would be idle.
    thinned = [replace(fold, train=study.thinned(fold.train, recipe.preprocess.max_rows)) for fold in study.folds]
    folds: list[Fold | None] = [None] * with_refit + [*thinned]
    everything = _everything(study, recipe, thinned, budget, threads_each(len(folds)))
    owners, settings = zip(
        *((each, params) for each in candidates for params in family.settings(each.recipe.model, everything)),
        strict=True,
    )

    def use(at: int, sample: Sample, fits: Fits) -> Any:
        return _score(study, fold, sample, fits) if (fold := folds[at]) else (sample, fits)

    results = fit_each(family, _lessons(everything, folds, owners, watch), settings, study.host, budget, use)
    whole = results.pop(0) if with_refit else None
    scored = figures(study, [result.train for result in results], [result.held_out for result in results])
    return [
        Trial(
            study,
            owner,
            owner.recipe if params is owner.recipe.model else owner.recipe.model_copy(update={"model": params}),
            *scored[at],
            frozenset(filter(None, (result.shortfalls[at] for result in results))),
            [epoch for result in results for epoch in result.epochs[at]],
            partial(_forecasts, results, at),
            partial(_finish, at, *whole) if whole else None,
            [result.on_training_rows for result in results],
        )
        for at, (owner, params) in enumerate(zip(owners, settings, strict=True))
    ]


def refit(trial: Trial, budget: Budget, watch: Watch | None = None) -> Pipeline[Fitted]:
    """The trial's model on all the rows."""
    if trial.refit:
        return trial.refit()
    study, params = trial.study, trial.recipe.model
    lessons = _lessons(_everything(study, trial.recipe, [], budget, cores()), [None], [trial.candidate], watch)
    (pipeline,) = fit_each(FAMILIES[params.family], lessons, [params], study.host, budget, _finish)
    return pipeline


def baseline(study: Study, on_training_rows: bool = False, median: bool = False) -> Trial:
    """The constant predictor, on the same folds. Its training figures are its held-out ones unless asked for."""
    labelled, train, held_out, forecasts = study.labelled, [], [], []
    for fold in study.folds:
        answers = labelled.answers(fold.train.index)
        constant = Constant.of(answers.truth, answers.weights, labelled.goal.classes)
        if median:
            constant = Constant(np.quantile(answers.truth, [0.5], weights=answers.weights, method="inverted_cdf"))
        forecasts.append(constant.repeated(len(fold.held_out)))
        held_out.append(Tallies.of(study, labelled.answers(fold.held_out.index), forecasts[-1:]))
        train.append(
            Tallies.of(study, answers, [constant.repeated(len(fold.train))]) if on_training_rows else held_out[-1]
        )
    candidate, (scored,) = Candidate({}, Recipe()), figures(study, train, held_out)
    return Trial(study, candidate, candidate.recipe, *scored, frozenset(), [], forecasts.copy, None)


def blended(candidate: Candidate, members: Sequence[Trial], shares: Floats) -> Trial | None:
    """What cross-validating a blend gives, from its members' answers. None if those were not all kept."""
    study, train, held_out, forecasts = members[0].study, [], [], []
    for at, fold in enumerate(study.folds):
        if len(seen := [*filter(None, (each.on_training_rows[at] for each in members))]) < len(members):
            return None
        forecasts.append(Forecast.mean([each.forecasts[at] for each in members], shares))
        train.append(Tallies.of(study, answers_by_part(study, fold.train, [fold.train]), [Forecast.mean(seen, shares)]))
        held_out.append(Tallies.of(study, answers_by_part(study, fold.held_out, fold.parts), forecasts[-1:]))
    (scored,) = figures(study, train, held_out)
    return Trial(study, candidate, candidate.recipe, *scored, frozenset(), [], forecasts.copy, None)


def forecasts_from(
    study: Study, recipe: Recipe, settings: Sequence[Params], folds: Sequence[Fold], budget: Budget
) -> list[list[Forecast]]:
    """For each of any folds: each setting's forecast of its held-out rows."""

    def use(at: int, sample: Sample, fits: Fits) -> list[Forecast]:
        if any(model.shortfall == OUT_OF_TIME for model in fits.models):
            raise TimeoutError
        return [*map(_pipeline(sample, fits.models[0]).answer, fits.forecasts(sample, folds[at].held_out))]

    lessons = _lessons(
        _everything(study, recipe, folds, budget, 1), folds, [Candidate({}, recipe)] * len(settings), None
    )
    return fit_each(FAMILIES[recipe.model.family], lessons, settings, study.host, budget, use)


def equations(trial: Trial, budget: Budget) -> tuple[str, Encoder, dict[float, Floats]] | None:
    """The name of the family's penalty, and the coefficients along its path, if it has one."""
    family, params, study = FAMILIES[trial.recipe.model.family], trial.recipe.model, trial.study
    if not (name := family.strength):
        return None
    sample = _everything(study, trial.recipe, [], budget, cores())
    settings = family.settings(params.model_copy(update={name: None}), sample)
    ((sample, fits),) = fit_each(family, [Lesson(sample)], settings, study.host, budget, lambda _, *found: found)
    found = zip(settings, (model.equation() for model in fits.models), strict=True)
    return name, sample.encoder, {getattr(each, name): line.coefficients for each, line in found if line}


def _everything(study: Study, recipe: Recipe, folds: Sequence[Fold], budget: Budget, threads: int) -> Sample:
    """All the rows that the final model learns from. It also readies the sums that these folds need."""
    examples, family, most = study.examples(recipe), FAMILIES[recipe.model.family], recipe.preprocess.max_rows
    rows, options = study.thinned(study.everything, most), family.encoding(recipe.preprocess)
    cells = list(dict.fromkeys([*rows.cells, *(cell for fold in folds for cell in fold.train.cells)]))
    fewest = min(len(fold.train) for fold in [*study.folds, *folds])
    shares_gram = family.uses_gram and not most and examples.can_share_gram(options, len(study.cells), fewest)
    examples.prepare(list(dict.fromkeys([*study.cells, *cells])) if shares_gram else cells, shares_gram)
    return Sample(examples, rows, options, shares_gram, study.plan.spec.seed, threads, budget)


def _lessons(
    everything: Sample, folds: Sequence[Fold | None], owners: Sequence[Candidate], watch: Watch | None
) -> list[Lesson]:
    done, most = np.zeros((len(folds), len(owners))), min(max(MOST_EPOCHS_IN_ALL // len(folds), 10), 1000)

    def report(at: int, setting: int, epoch: Epoch, share: float) -> None:
        done[at, setting] = share
        if watch:
            watch(owners[setting], epoch, float(done.mean()))

    def lesson(at: int, fold: Fold | None) -> Lesson:
        if fold is None:
            return Lesson(everything, report=partial(report, at))
        sample = replace(everything, rows=fold.train, seed=(everything.seed + fold.repeat) % 2**32)
        return Lesson(sample, fold.held_out, fold.repeat, fold.number, partial(report, at), most)

    return [lesson(at, fold) for at, fold in enumerate(folds)]


def _pipeline(sample: Sample, model: Fitted) -> Pipeline[Fitted]:
    return Pipeline(sample.encoder, model, sample.options, sample.classes, sample.examples.classes)


def _finish(at: int, sample: Sample, fits: Fits) -> Pipeline[Fitted]:
    return _pipeline(sample, fits.finish(at))


def _forecasts(results: Sequence[_FoldResult], at: int) -> list[Forecast]:
    return list(side_by_side(lambda result: result.forecast(at), results))


def _score(study: Study, fold: Fold, sample: Sample, fits: Fits) -> _FoldResult:
    first, inputs = _pipeline(sample, fits.models[0]), sample.examples.inputs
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
    shortfalls, epochs = [model.shortfall for model in fits.models], [model.epochs for model in fits.models]
    if fold.held_out in kept:
        return _FoldResult(
            train, held_out, shortfalls, epochs, kept[fold.held_out].__getitem__, *kept.get(fold.train, ())
        )
    models = fits.models
    return _FoldResult(
        train,
        held_out,
        shortfalls,
        epochs,
        lambda at: replace(first, predictor=models[at]).forecast(inputs, fold.held_out.index),
    )
