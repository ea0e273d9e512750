"""Finds a learning rate by trying several for a few steps, each network on its own training rows."""

import math
from collections.abc import Sequence

import numpy as np

from whyfit.budget import Budget
from whyfit.families.mlp.engine import stacking
from whyfit.families.mlp.engine.device import Device
from whyfit.families.mlp.member import Member

TYPICAL = {"adam": 0.01, "rmsprop": 0.001, "sgd": 0.03}
RUNG = math.sqrt(10)
MOST_ROUNDS = 8
FEWEST_STEPS, MOST_STEPS = 20, 200
ROWS_SEEN, ROWS_SCORED, MOST_ROWS_IN_A_BATCH = 2048, 768, 1024
MARGIN = {"adam": 1.0, "rmsprop": 1.0, "sgd": 1 / RUNG}


def find_rates(members: Sequence[Member], device: Device, budget: Budget) -> list[float]:
    """Rates lie on a ladder. While the best one tried is the highest or the lowest, the search goes on that way."""
    losses: list[dict[int, float]] = [{} for _ in members]
    for _ in range(MOST_ROUNDS):
        trials = [
            (known, rung, _trial(member, rung))
            for member, known in zip(members, losses, strict=True)
            for rung in _rungs_to_try(known)
        ]
        stacking.train([trial for _, _, trial in trials], device, budget)
        for known, rung, trial in trials:
            known[rung] = math.inf if trial.progress.ending == "diverged" else trial.progress.lowest
        if not trials or budget.spent:
            break
    return [
        _rate(member, min(sorted(known), key=known.__getitem__)) * MARGIN[member.params.optimizer]
        for member, known in zip(members, losses, strict=True)
    ]


def _rungs_to_try(known: dict[int, float]) -> list[int]:
    if not known:
        return [-1, 0, 1]
    rungs = sorted(known)
    best = min(rungs, key=known.__getitem__)
    if best == rungs[0]:
        return [best - step for step in range(1, 2 if known[best] < 10 else 5)]
    return [best + 1] if best == rungs[-1] else []


def _rate(member: Member, rung: int) -> float:
    return float(f"{TYPICAL[member.params.optimizer] * RUNG**rung:.1g}")


def _trial(member: Member, rung: int) -> Member:
    batch = min(member.params.batch_in(0, len(member.rows)), MOST_ROWS_IN_A_BATCH)
    steps = min(max(ROWS_SEEN // batch, FEWEST_STEPS), MOST_STEPS)
    shuffled = np.random.default_rng([member.seed, 11]).permutation(member.rows)
    brief = {"batch_size": batch, "epochs": 1, "schedule": "constant", "sampling": "ordered"}
    rows, scored = np.resize(shuffled, steps * batch), shuffled[-ROWS_SCORED:]
    trial = Member(member.material, member.params.model_copy(update=brief), rows, scored, scored[:0])
    return trial.begin(_rate(member, rung), member.rows)
