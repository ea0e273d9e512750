"""Finds a learning rate by trying several for a few steps, each network on its own training rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from whyfit.arrays import Ints
from whyfit.budget import Budget
from whyfit.families.mlp.engine import stacking
from whyfit.families.mlp.engine.device import Device
from whyfit.families.mlp.member import Member
from whyfit.lazy import lazy

RUNG = math.sqrt(10)
MOST_ROUNDS = 8
FEWEST_STEPS, MOST_STEPS = 20, 200
ROWS_SEEN, ROWS_SCORED, MOST_ROWS_IN_A_BATCH = 2048, 768, 1024
CLEARLY_WORSE, UNSTABLE = 1.05, 2.0


@dataclass
class _Ladder:
    """Rates a factor of about three apart, with the typical one at rung 0."""

    member: Member
    losses: dict[int, float] = field(default_factory=dict)

    @property
    def choice(self) -> int:
        """It leaves the typical rate only on clear evidence: where a task starts slowly, all rates look alike."""
        least = min(self.losses.values())
        if math.isinf(least):
            return min(self.losses)
        return min((rung for rung, loss in self.losses.items() if loss <= least * CLEARLY_WORSE), key=abs)

    @property
    def found(self) -> float:
        """Halved at the edge of a cliff, since a long run meets steeper ground than a short one."""
        if not self.losses:
            return self._rate(0)
        at = self.choice
        return self._rate(at, 0.5 if self.losses.get(at + 1, 0) > UNSTABLE * self.losses[at] else 1)

    def untried(self) -> list[int]:
        """The choice's neighbours."""
        at = self.choice if self.losses else 0
        return [rung for rung in (at - 1, at, at + 1) if rung not in self.losses]

    def trial(self, rung: int) -> Member:
        member = self.member
        batch = min(member.params.batch_in(0, len(member.rows)), MOST_ROWS_IN_A_BATCH)
        steps = min(max(ROWS_SEEN // batch, FEWEST_STEPS), MOST_STEPS)
        brief = {"batch_size": batch, "epochs": 1, "schedule": "constant", "sampling": "ordered"}
        aside = min(len(member.rows) // 4, ROWS_SCORED)
        rows, scored = np.resize(self._shuffled[aside:], steps * batch), self._shuffled[: aside or None]
        trial = Member(member.material, member.params.model_copy(update=brief), rows, scored, scored[:0])
        return trial.begin(self._rate(rung))

    def _rate(self, rung: int, factor: float = 1) -> float:
        return float(f"{self._typical * RUNG**rung * factor:.1g}")

    @lazy
    def _shuffled(self) -> Ints:
        return np.random.default_rng([self.member.seed, 11]).permutation(self.member.rows)

    @lazy
    def _typical(self) -> float:
        """Lower for a noisy batch, and where steps add up: over a wide layer, or with momentum."""
        member, params = self.member, self.member.params
        noise, inertia = min(params.batch_in(0, len(member.rows)) / 32, 1) ** 0.5, 1 - (params.momentum or 0)
        if params.optimizer == "sgd":  # unscaled inputs steepen the loss by their mean square
            numbers = member.material.numbers[member.sample].astype(float)
            return noise * 0.2 * inertia**0.5 / max(np.square(numbers).sum() / max(numbers.size, 1) / 4, 1)
        rate = noise * 0.4 / max([32, *member.material.shape.hidden])
        return rate if params.optimizer == "adam" else rate * inertia / 2


def find_rates(members: Sequence[Member], device: Device, budget: Budget) -> list[float]:
    ladders = [_Ladder(member) for member in members]
    for _ in range(MOST_ROUNDS):
        trials = [(ladder, rung, ladder.trial(rung)) for ladder in ladders for rung in ladder.untried()]
        stacking.train([trial for _, _, trial in trials], device, budget, optional=True)
        for ladder, rung, trial in trials:
            if trial.progress.ending in ("finished", "diverged"):
                ladder.losses[rung] = trial.progress.lowest if math.isfinite(trial.progress.lowest) else math.inf
        if not trials or budget.spent:
            break
    return [ladder.found for ladder in ladders]
