"""The training loop, for every optimiser and device."""

from collections.abc import Sequence

import numpy as np
import torch

from whyfit.budget import Budget
from whyfit.families.mlp.engine.descent import Descent
from whyfit.families.mlp.engine.feed import Feed
from whyfit.families.mlp.engine.gauges import Gauges
from whyfit.families.mlp.engine.line_search import LineSearch
from whyfit.families.mlp.engine.stack import Stack
from whyfit.families.mlp.engine.timetable import Timetable
from whyfit.families.mlp.member import Member
from whyfit.families.mlp.params import LINE_SEARCHES


def run_epochs(members: Sequence[Member], feed: Feed, dtype: torch.dtype, budget: Budget, pause: Budget) -> None:
    """Until `pause`, or until a network ends or changes its batch. If it fails, the networks are as they were."""
    members = sorted(members, key=lambda each: -each.steps)
    earlier, batches = [each.progress.copy() for each in members], [each.batch for each in members]
    try:
        stack = Stack(members, feed, dtype)
        stepper, gauges = (LineSearch if stack.params.optimizer in LINE_SEARCHES else Descent)(stack), Gauges(stack)
        while True:
            table = Timetable.of(members, feed)
            with np.errstate(all="ignore"):
                readings = gauges.read(table, stepper.epoch(table, budget))
            for at, (member, reading) in enumerate(zip(members, readings, strict=True)):
                if member.close_epoch(reading, budget.spent):
                    stack.kept[at] = stack.average[at]
            if pause.spent or any(each.progress.ending for each in members) or batches != [m.batch for m in members]:
                break
        stack.hand_back()
    except RuntimeError:
        for member, progress in zip(members, earlier, strict=True):
            member.progress = progress
        raise
