"""Which networks train together, on which thread, in what precision, and for how long."""

import gc
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

import torch

from whyfit.budget import Budget
from whyfit.errors import OutOfMemoryError
from whyfit.families.mlp.checkpoints import Checkpoints
from whyfit.families.mlp.engine.device import Device, is_out_of_memory, one_thread_each, training_mode
from whyfit.families.mlp.engine.feed import Feed
from whyfit.families.mlp.engine.loop import run_epochs
from whyfit.families.mlp.engine.timetable import cut
from whyfit.families.mlp.member import Member
from whyfit.families.mlp.params import FULL_BATCH_ONLY
from whyfit.threads import cores, side_by_side

FEWEST_PRODUCTS_FOR_THREADS = 1_000_000
"""In a step of all the networks. Below it, threads spend longer passing Python's lock than they save."""


def train(
    members: Sequence[Member],
    device: Device,
    budget: Budget,
    checkpoints: Checkpoints | None = None,
    optional: bool = False,
) -> None:
    """The networks must agree in all that `Mlp.path` holds. Unless `optional`, each takes a step however late it is."""
    going = [each for each in members if not each.progress.ending]
    busy = sum(_products(each, device) for each in going) >= FEWEST_PRODUCTS_FOR_THREADS
    threads = min(cores(), len(going)) if busy and device.is_cpu else 1
    stacks = _stacks(going, device, threads)

    def run(job: tuple[int, list[Member]]) -> None:
        at, stack = job
        if optional and budget.spent:
            return
        with training_mode():
            _see_through(stack, device, budget.share(1 / math.ceil((len(stacks) - at) / threads)), checkpoints)

    with one_thread_each():
        list((side_by_side if threads > 1 else map)(run, list(enumerate(stacks))))
    if not device.is_cpu:
        torch.cuda.empty_cache()


def _stacks(members: Sequence[Member], device: Device, threads: int) -> list[list[Member]]:
    alike: dict[Hashable, list[Member]] = defaultdict(list)
    for member in sorted(members, key=lambda each: -len(each.rows)):
        alike[member.material.shape, _cut(member, device), _dtype(member, device)].append(member)
    stacks = []
    for group in alike.values():
        shape = group[0].material.shape
        cells = len(group) * (shape.size + _cut(group[0], device)[0] * sum(shape.widths))
        share = max(round(threads * len(group) / len(members)), 1)
        count = min(share * math.ceil(cells / device.stack_cells / share), len(group))
        stacks += [group[at::count] for at in range(count)]
    return stacks


def _see_through(members: list[Member], device: Device, budget: Budget, checkpoints: Checkpoints | None) -> None:
    """Where the device's memory runs out, in two stacks of half the size."""
    if not members or _fits(members, device, budget, checkpoints):
        return
    gc.collect()
    torch.cuda.empty_cache()
    if len(members) == 1:
        raise OutOfMemoryError('The GPU has too little free memory for one network. Use narrower layers, or "cpu".')
    going = [each for each in members if not each.progress.ending]
    half = math.ceil(len(going) / 2)
    _see_through(going[:half], device, budget.share(half / len(going)), checkpoints)
    _see_through(going[half:], device, budget, checkpoints)


def _fits(members: list[Member], device: Device, budget: Budget, checkpoints: Checkpoints | None) -> bool:
    """False if the device's memory ran out."""
    try:
        feed = Feed([each.material for each in members], device)
        pause = checkpoints.pause() if checkpoints else Budget()
        while going := [each for each in members if not each.progress.ending]:
            first = min(going, key=lambda each: each.progress.epoch)
            together = [each for each in going if _cut(each, device) == _cut(first, device)]
            run_epochs(together, feed, _dtype(first, device), budget, pause)
            if checkpoints:
                checkpoints.write([each for each in going if pause.spent or each.progress.ending])
                pause = checkpoints.pause() if pause.spent else pause
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
        return False
    return True


def _cut(member: Member, device: Device) -> tuple[int, int | None]:
    return cut(member.batch, len(member.rows), device)


def _products(member: Member, device: Device) -> int:
    """In one piece of its largest batch."""
    assert member.params.epochs
    rows = min(member.params.batch_in(member.params.epochs - 1, len(member.rows)), device.piece_rows)
    return rows * sum(inputs * units for inputs, units in pairwise(member.material.shape.widths))


def _dtype(member: Member, device: Device) -> torch.dtype:
    """Unscaled numbers need all their digits, and so do the optimisers that trust an exact gradient."""
    params = member.params
    suits = params.optimizer not in FULL_BATCH_ONLY and member.material.lesson.sample.options.scale != "none"
    gains = _products(member, device) >= device.bfloat16_products and device.has_bfloat16
    narrow = params.precision == "bfloat16" or (params.precision == "auto" and suits and gains)
    return torch.bfloat16 if narrow else torch.float32
