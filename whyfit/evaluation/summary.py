"""The figures that a run stores."""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from whyfit.arrays import Floats
from whyfit.estimate import LEVEL
from whyfit.evaluation.metrics import METRICS, class_counts, per_class
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.search import Search
from whyfit.evaluation.study import Study
from whyfit.figures import CandidateScore, ClassScore, Confusion, Epoch, FoldScore, Metrics
from whyfit.record import Json
from whyfit.spec import roles
from whyfit.spec.fields import Recipe


def summarise(study: Study, search: Search, final: Sequence[Epoch]) -> Metrics:
    best, labelled = search.best, study.labelled
    folds = [
        FoldScore(
            repeat=fold.repeat,
            fold=fold.number,
            train_rows=min(len(fold.train), study.training_rows(best.recipe)),
            validation_rows=len(fold.held_out),
            train=train,
            validation=validation,
        )
        for fold, train, validation in zip(
            study.folds, best.score.train_by_fold, best.score.validation_by_fold, strict=True
        )
    ]
    scored = [*best.scored()]
    pooled = {
        name: METRICS[name].pooled(scored) for name in roles.METRICS[study.plan.task] if name != study.plan.metric
    }
    return Metrics(
        metric=study.plan.metric,
        higher_is_better=study.metric.higher_is_better,
        validation={study.plan.metric: best.score.validation, **pooled},
        folds=folds,
        epochs=[*best.epochs, *final],
        candidates=_candidates(study, search),
        pruned=[each.patch for each in search.pruned],
        **(_by_class(study, scored) if labelled.classes else {}),
    )


def _by_class(study: Study, scored: list[Scored]) -> Json:
    classes, count = study.labelled.classes, len(study.labelled.classes)
    matrix = sum(
        np.bincount(each.answers.truth * count + each.labels, each.answers.weights, count**2) for each in scored
    )
    figures = per_class(np.sum([class_counts(each)[0] for each in scored], axis=0))
    return {
        "confusion_matrix": Confusion(classes=classes, matrix=np.reshape(matrix, (count, count)).tolist()),
        "per_class": [
            ClassScore(label=label, **{name: values[at] for name, values in figures.items()})
            for at, label in enumerate(classes)
        ],
    }


def _candidates(study: Study, search: Search) -> list[CandidateScore]:
    best = search.best
    sign = -1 if study.metric.higher_is_better else 1
    settings = [flat(each.recipe) for each in search.tried]
    varied = {path for each in settings for path, value in each.items() if value != settings[0].get(path)}
    searched = set(study.plan.spec.search) if isinstance(study.plan.spec.search, dict) else set()
    by_part = np.array([each.score.validation_by_part for each in search.tried])
    margins = _margins(study, by_part - best.score.validation_by_part)
    return [
        CandidateScore(
            params={path: value for path, value in setting.items() if path in varied or path in searched},
            train=each.score.train,
            validation=each.score.validation,
            best=each.score is best.score,
            difference=(difference := sign * (each.score.validation - best.score.validation)),
            interval=(difference - margin, difference + margin) if np.isfinite(margin + difference) else None,
        )
        for each, setting, margin in zip(search.tried, settings, margins.tolist(), strict=True)
    ]


def _margins(study: Study, differences: Floats) -> Floats:
    """Half the interval of each candidate's mean difference over the parts of the held-out rows.

    Folds share training rows, so their differences vary less than the truth does. Nadeau and Bengio's term allows
    for that."""
    parts, fold = np.isfinite(differences).sum(axis=1), study.folds[0]
    overlap = len(fold.held_out) / len(study.folds[-1].train) if len(study.folds) > 1 else 0
    variance = np.nanvar(differences, axis=1, ddof=1) * (1 / np.maximum(parts, 1) + overlap)
    return stdtrit(parts - 1, (1 + LEVEL) / 2) * np.sqrt(variance)


def flat(recipe: Recipe) -> Json:
    parts = {"preprocess": vars(recipe.preprocess), "model": vars(recipe.model)}
    return {f"{part}.{name}": value for part, values in parts.items() for name, value in values.items()} | {
        "ignore": recipe.ignore
    }
