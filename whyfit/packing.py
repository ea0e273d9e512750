"""Packs the winner of a run into what outlasts it: the model, and the keepsake of its held-out rows."""

from dataclasses import replace

import numpy as np

from whyfit import keepsake
from whyfit.answers.intervals import Residuals
from whyfit.arrays import Arrays, Floats, Ints
from whyfit.data.table import Column, ColumnType
from whyfit.evaluation.trial import Trial
from whyfit.families.constant import Constant
from whyfit.families.protocol import Fitted
from whyfit.families.registry import FAMILIES
from whyfit.keepsake import Facts, Keepsake
from whyfit.model import Model
from whyfit.pipeline import Pipeline
from whyfit.preprocess import target
from whyfit.preprocess.explain import shares_by_column, terms_used
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout
from whyfit.spec.plan import Plan
from whyfit.task import Forecast


def model_of(trial: Trial, pipeline: Pipeline[Fitted], permutation: Floats | None) -> Model:
    study, labelled = trial.study, trial.study.labelled
    inputs, parent = study.examples(trial.recipe).inputs, study.parent_of(trial.recipe)
    layout, left = _pruned(trial, pipeline)
    arrays = _saved(pipeline, left) | {"about": _about(trial, pipeline, inputs, permutation)}
    if not labelled.classes:
        both = Forecast.joined(trial.forecasts).values, labelled.truth[study.held_out]
        arrays["residuals"] = vars(
            Residuals.of(*(target.forward(trial.recipe.preprocess.target, each) for each in both))
        )
    return Model(
        parent.model.columns if parent else read_as(study.plan, set(layout.names)),
        layout,
        study.plan.spec.target,
        labelled.classes,
        trial.adjustment.tuned or labelled.goal,
        trial.recipe.model.model_copy(update=pipeline.predictor.chosen),
        trial.recipe.preprocess,
        arrays,
    )


def keepsake_of(trial: Trial, pipeline: Pipeline[Fitted], baseline: tuple[float, float]) -> Keepsake:
    """`baseline` is a constant's held-out loss and score."""
    study, spec, rows = trial.study, trial.study.plan.spec, trial.study.held_out
    inputs, once = study.examples(trial.recipe).inputs, sum(len(f.held_out) for f in study.folds if not f.repeat)
    count = min(max(keepsake.MOST_VALUES // inputs.values_per_row, keepsake.FEWEST_ROWS), keepsake.MOST_ROWS, once)
    places = np.random.default_rng([spec.seed, 20]).choice(once, count, replace=False)
    some, answers = inputs.take(rows[places]), study.labelled.answers(rows[places])
    left, others = _pruned(trial, pipeline)[1], {"truth": answers.truth, "weights": answers.weights}
    if some.terms is not None and inputs.layout.texts:
        some = replace(some, terms=some.terms[:, left])
    if fold := _fold_to_keep(trial):
        others |= {f"{part}/{name}": each for part, own in _saved(fold, left).items() for name, each in own.items()}
        others["unseen"] = np.flatnonzero(np.isin(rows[places], study.folds[-1].held_out.index))[: count // 2]
    facts = Facts(
        spec.model_dump(include={"target", "task", "weight", "metric", "seed"}),
        tuple(study.table.by_name[name] for name in (spec.target, spec.weight) if name is not None),
        study.table.rows,
        once,
        (trial.loss.validation, trial.score.validation, trial.loss.train, trial.score.train),
        baseline,
    )
    return Keepsake.of(facts, some, Forecast.joined(trial.forecasts).take(places), **others)


def read_as(plan: Plan, needed: set[str | None]) -> list[Column]:
    return [
        each if each.name in needed or each.is_sparse else Column(each.name, ColumnType.TEXT)
        for each in plan.profile.columns
    ]


def _fold_to_keep(trial: Trial) -> Pipeline[Fitted] | None:
    """The final model has seen every row, so what further training makes it forget is measured with a fold's."""
    params = trial.recipe.model
    if FAMILIES[params.family].structure(params) is None or not (fold := trial.of_last_fold):
        return None
    return fold if len(fold.seen) == fold.classes and not isinstance(fold.predictor, Constant) else None


def _pruned(trial: Trial, pipeline: Pipeline[Fitted]) -> tuple[Layout, Ints]:
    used = [terms_used(each.encoder) for each in (pipeline, _fold_to_keep(trial)) if each]
    return trial.study.examples(trial.recipe).inputs.layout.with_only(np.concatenate(used))


def _saved(pipeline: Pipeline[Fitted], terms_left: Ints) -> dict[str, Arrays]:
    encoder = pipeline.encoder
    if encoder.terms:
        encoder = replace(encoder, terms=replace(encoder.terms, kept=terms_left.searchsorted(encoder.terms.kept)))
    return {"encoder": encoder.save(), "predictor": pipeline.predictor.save()}


def _about(trial: Trial, pipeline: Pipeline[Fitted], inputs: Inputs, permutation: Floats | None) -> Arrays:
    study, layout, encoder = trial.study, inputs.layout, pipeline.encoder
    ranges, some = np.full((len(layout.numeric), 2), np.nan), inputs.levels[:: len(inputs) // 10_000 + 1]
    for at in encoder.numbers.columns:
        column = study.table.by_name[layout.numeric[at]]
        ranges[at] = column.min, column.max
    if (parent := study.parent_of(trial.recipe)) and "ranges" in (earlier := parent.model.arrays["about"]):
        ranges = np.column_stack([np.fmin(ranges, earlier["ranges"])[:, 0], np.fmax(ranges, earlier["ranges"])[:, 1]])
    commonest = np.array([np.bincount(each + 1).argmax() - 1 for each in some.T], np.int32)
    about = {"seen": pipeline.seen, "ranges": ranges, "commonest": commonest}
    if trial.adjustment.calibration is not None:
        about["calibration"] = trial.adjustment.calibration
    if permutation is not None:
        rises = np.maximum(permutation, 0)
        return about | {"permutation": permutation, "importances": rises / (rises.sum() or 1)}
    by_feature = pipeline.predictor.importances()
    shares = shares_by_column(encoder, layout, by_feature if len(by_feature) else np.zeros(encoder.width))
    return about | {"importances": np.nan_to_num(shares)}
