"""Where a model's held-out loss is concentrated: in a slice of one column, or in a few rows."""

import numpy as np

from whyfit.diagnosis.evidence import Slice
from whyfit.evaluation.trial import Trial
from whyfit.experiments import slices

MOST_OUTLIERS = 10


def weak_slices(own: Trial) -> list[Slice]:
    rows, losses = own.held_out_losses
    return slices.highest(own.study.table, own.study.plan.selection(own.recipe).plain, rows, losses)


def outliers(own: Trial) -> list[int]:
    """The few rows, if there are any, that carry most of the held-out loss."""
    rows = own.study.held_out
    losses = np.bincount(rows, own.losses_by_row[:, 1])
    count = min(int(np.count_nonzero(losses)) // 100 + 1, MOST_OUTLIERS)
    worst = np.argpartition(losses, -count)[-count:]
    worst = worst[np.argsort(-losses[worst])]
    needed = np.searchsorted(losses[worst].cumsum(), losses.sum() / 2, side="right") + 1
    return worst[:needed].tolist() if needed <= len(worst) and len(rows) >= 50 else []
