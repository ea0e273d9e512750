"""The run's model on fewer rows."""

from dataclasses import replace

import numpy as np

from whyfit.diagnosis.evidence import Fit
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab, changed, is_large, measure

FEWEST_ROWS = 10
ENOUGH_HELD_OUT_ROWS = 480


def learning_curve(own: Trial, lab: Lab, is_beaten: bool) -> dict[int, Fit]:
    """By the number of training rows, on the same held-out rows. It costs less than the run itself.

    Where no experiment has beaten the model, no cause rests on the curve, and the first few folds draw it: each point
    is the run's own score, plus what those folds lose by having fewer rows."""
    study, rows = own.study, own.study.training_rows(own.recipe)
    thorough = study.plan.spec.diagnosis.depth == "thorough"
    shares = (1 / 16, 1 / 8, 1 / 4, 1 / 2) if thorough else (1 / 64, 1 / 8) if is_large(study) else (1 / 4, 1 / 2)
    sizes = [size for share in shares if (size := int(rows * share)) >= FEWEST_ROWS]
    some = own if thorough or is_beaten or study.in_time else _on_first_folds(own)
    whole, part = measure(own), measure(some)

    def point(size: int) -> Fit:
        fit = measure(lab.trial(some.study, changed(own, {"preprocess": {"max_rows": size}})))
        if some is own:
            return fit
        return replace(fit, loss=fit.loss - (part.loss - whole.loss), score=fit.score - (part.score - whole.score))

    return {size: point(size) for size in sizes} | {rows: whole}


def _on_first_folds(own: Trial) -> Trial:
    study = own.study
    held_out = np.cumsum([len(fold.held_out) for fold in study.folds])
    if (count := max(int(held_out.searchsorted(ENOUGH_HELD_OUT_ROWS)) + 1, 2)) >= len(study.folds):
        return own

    parts = sum(len(fold.parts) for fold in study.folds[:count])
    score, loss = (
        replace(each, validation=float(metric.score(each.tallies[:parts].sum(axis=0), study.labelled.goal)))
        for metric, each in ((study.metric, own.score), (study.loss, own.loss))
    )
    first = study.on_folds(study.folds[:count])
    return replace(own, study=first, score=score, loss=loss, predict_held_out=lambda: own.forecasts[:count])
