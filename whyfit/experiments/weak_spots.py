"""Where a model's held-out loss is concentrated: in a slice of one column, or in a few rows."""

import numpy as np

from whyfit.diagnosis.evidence import Slice
from whyfit.evaluation.trial import Trial
from whyfit.experiments import slices

MOST_OUTLIERS = 10


def weak_slices(own: Trial) -> list[Slice]:
    study, losses = own.study, np.concatenate([each[:, 1] / each[:, 0] for each in own.losses_by_fold()])
    return slices.highest(study.table, study.plan.selection(own.recipe).plain, study.held_out, losses)


def outliers(own: Trial) -> list[int]:
    """The few rows, if there are any, that carry most of the held-out loss."""
    losses, rows = np.zeros(own.study.table.rows), 0
    for fold, tallies in zip(own.study.folds, own.losses_by_fold(), strict=True):
        losses[fold.held_out.index] += tallies[:, 1]
        rows += len(tallies)
    count = min(int(np.count_nonzero(losses)) // 100 + 1, MOST_OUTLIERS)
    worst = np.argpartition(losses, -count)[-count:]
    worst = worst[np.argsort(-losses[worst])]
    needed = np.searchsorted(losses[worst].cumsum(), losses.sum() / 2, side="right") + 1
    return worst[:needed].tolist() if needed <= len(worst) and rows >= 50 else []
