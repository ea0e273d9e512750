"""The curves that a run's fits trace."""

from collections.abc import Sequence

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.data.preview import json_value
from whyfit.evaluation.fitting import fit_each
from whyfit.evaluation.lessons import whole_sample
from whyfit.evaluation.summary import flat
from whyfit.evaluation.trial import Figures, Trial, Tried
from whyfit.families.protocol import Lesson
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch, finite
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.explain import feature_names, unprojected
from whyfit.record import Json
from whyfit.spec.fields import ByTime
from whyfit.threads import cores

MOST_FEATURES_DRAWN = 30


def complexity(own: Trial, tried: Sequence[Tried]) -> Json:
    """Along the one number in which most of the settings tried differ from the run's."""
    setting = flat(own.recipe)
    lines: dict[str, dict[float, Figures]] = {}
    for each in tried:
        differing = {path: value for path, value in flat(each.recipe).items() if value != setting.get(path)}
        if len(differing) == 1 and "model.restart" not in differing:
            ((path, value),) = differing.items()
            if all(type(number) in (int, float) for number in (value, setting[path])):
                lines.setdefault(path, {setting[path]: own.score})[value] = each.score
    if not lines:
        return {}
    path = max(lines, key=lambda path: len(lines[path]))
    values = sorted(lines[path])
    scores = {name: [finite(getattr(lines[path][each], name)) for each in values] for name in ("train", "validation")}
    return {"parameter": path, "values": values, **scores}


def by_epoch(own: Trial) -> Json:
    """The folds' mean losses, for as long as all of them trained."""
    folds: dict[int, list[Epoch]] = {}
    for epoch in own.epochs:
        folds.setdefault(epoch.epoch, []).append(epoch)
    whole = {number: folds[number] for number in sorted(folds) if len(folds[number]) == len(own.study.folds)}

    def line(name: str) -> list[float | None]:
        losses = ([getattr(epoch, name) for epoch in each] for each in whole.values())
        return [None if None in each else sum(each) / len(each) for each in losses]

    return {"epoch": list(whole), "train": line("train"), "validation": line("validation")} if whole else {}


def by_period(own: Trial) -> Json:
    study, validation = own.study, own.study.plan.spec.validation
    if not isinstance(validation, ByTime):
        return {}
    column, count = study.table.by_name[validation.column], validation.folds
    times = [study.table.values(column.name, fold.held_out.index) for fold in study.folds[:count]]
    ends = {
        name: [json_value(column, float(end(each))) for each in times] for name, end in (("from", min), ("to", max))
    }
    scores = {"train": own.score.train_by_fold, "validation": own.score.validation_by_fold}
    means = {name: [*map(finite, each.reshape(-1, count).mean(axis=0))] for name, each in scores.items()}
    return {"column": column.name, **ends, **means}


def coefficient_path(own: Trial, budget: Budget) -> Json:
    """Of the scaled features with the largest coefficients. With over two classes, each one's length over them."""
    if not (found := _equations(own, budget)):
        return {}
    name, encoder, by_value = found
    paths = np.array([each[0] if len(each) == 1 else np.linalg.norm(each, axis=0) for each in by_value.values()]).T
    names = feature_names(encoder, own.study.examples(own.recipe).inputs.layout, own.study.labelled.classes)
    largest = np.argsort(-np.abs(paths).mean(axis=1), kind="stable")[:MOST_FEATURES_DRAWN]
    features = {names[at]: [*map(finite, paths[at])] for at in largest}
    return {"parameter": f"model.{name}", "values": list(by_value), "features": features}


def _equations(trial: Trial, budget: Budget) -> tuple[str, Encoder, dict[float, Floats]] | None:
    """The name of the family's penalty, and the coefficients along its path, if it has one."""
    family, params, study = FAMILIES[trial.recipe.model.family], trial.recipe.model, trial.study
    if not (name := family.strength):
        return None
    sample = whole_sample(study, trial.recipe, [], budget, cores())
    settings = family.settings(params.model_copy(update={name: None}), sample)
    ((sample, fits),) = fit_each(family, [Lesson(sample)], settings, study.host, budget, lambda _, *found: found)
    found = zip(settings, (model.equation() for model in fits.models), strict=True)
    by_value = {getattr(each, name): unprojected(sample.encoder, line).coefficients for each, line in found if line}
    return name, sample.encoder, by_value
