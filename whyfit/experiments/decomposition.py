"""Bias and variance, from models trained on halves of a fold's rows.

Two halves are independent samples, so half the squared difference between their models' answers is the variance, with
no bias. Bootstrap samples share rows, and would understate it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.diagnosis.records import Decomposition, Split
from whyfit.evaluation.fitting import fit_each
from whyfit.evaluation.lessons import lessons_of, pipeline_of, whole_sample
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab
from whyfit.families.protocol import Fits, Params, was_hurried
from whyfit.families.registry import FAMILIES
from whyfit.preprocess.rows import Cell, Rows
from whyfit.preprocess.sample import Sample
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast

PAIRS = 10
MOST_ROWS_SCORED = 2000


def bias_and_variance(own: Trial, best: Trial, lab: Lab) -> Decomposition:
    """In squared error, which for classes is that of the probabilities. `best` bounds the noise."""
    study, folds = own.study, _halves(own)
    stages = FAMILIES[own.recipe.model.family].stages(own.recipe.model)

    def splits(settings: list[Params]) -> list[Split]:
        by_fold = _forecasts_from(study, own.recipe, settings, folds, lab.budget.share(0.7))
        return [_split(own, folds, [own.adjustment.apply(each[at]) for each in by_fold]) for at in range(len(settings))]

    (whole,), by_epoch = splits([own.recipe.model]), splits([*stages.values()]) if stages else []
    held_out = zip(study.folds, best.forecasts, strict=True)
    noise = min(float(np.mean([_error(own, fold, each.values) for fold, each in held_out])), whole.bias_and_noise or 0)
    return Decomposition(
        **vars(whole),
        rows=len(folds[0].train),
        noise_at_most=noise,
        bias_at_least=(whole.bias_and_noise or 0) - noise,
        by_epoch=dict(zip(stages, by_epoch, strict=True)),
    )


def _halves(own: Trial) -> list[Fold]:
    study, halves = own.study, []
    random = np.random.default_rng([study.plan.spec.seed, 13])
    for pair in range(PAIRS):
        fold = study.folds[-1 if study.in_time else pair % len(study.folds)]
        rows, units = fold.train.index, study.examples(own.recipe).units
        keys = random.random(study.table.rows)[rows if units is None or study.in_time else units[rows]]
        scored = Rows((Cell(np.sort(random.permutation(fold.held_out.index)[:MOST_ROWS_SCORED])),))
        for side, half in enumerate(np.array_split(rows[np.argsort(keys)], 2)):
            train = Rows((Cell(np.sort(half)),))
            halves.append(replace(fold, train=train, held_out=scored, parts=(scored,), repeat=2 * pair + side))
    return halves


def _split(own: Trial, folds: list[Fold], forecasts: list[Forecast]) -> Split:
    total = np.mean([_error(own, fold, each.values) for fold, each in zip(folds, forecasts, strict=True)])
    pairs = zip(folds[::2], forecasts[::2], forecasts[1::2], strict=True)
    variance = np.mean([_mean_square(own, fold, one.values - other.values) / 2 for fold, one, other in pairs])
    return Split(total=float(total), variance=float(variance), bias_and_noise=float(total - variance))


def _error(own: Trial, fold: Fold, values: Floats) -> float:
    truth = own.study.labelled.truth[fold.held_out.index]
    return _mean_square(
        own, fold, values - (truth if values.ndim == 1 else truth[:, None] == np.arange(values.shape[1]))
    )


def _mean_square(own: Trial, fold: Fold, differences: Floats) -> float:
    weights = own.study.labelled.answers(fold.held_out.index).weights
    return float(np.average(np.square(differences).reshape(len(differences), -1).sum(axis=1), weights=weights))


def _forecasts_from(
    study: Study, recipe: Recipe, settings: Sequence[Params], folds: Sequence[Fold], budget: Budget
) -> list[list[Forecast]]:
    """For each of any folds: each setting's forecast of its held-out rows."""

    def use(at: int, sample: Sample, fits: Fits) -> list[Forecast]:
        if was_hurried(model.shortfall for model in fits.models):
            raise TimeoutError
        return [*map(pipeline_of(sample, fits.models[0]).answer, fits.forecasts(sample, folds[at].held_out))]

    lessons = lessons_of(
        whole_sample(study, recipe, folds, budget, 1), folds, [Candidate({}, recipe)] * len(settings), None
    )
    return fit_each(FAMILIES[recipe.model.family], lessons, settings, study.host, budget, use)
