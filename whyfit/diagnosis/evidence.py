"""What was measured. Losses are smooth ones (squared error or clipped log loss); scores are in the run's metric."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from whyfit.estimate import Estimate
from whyfit.record import Json, Label

MATERIAL = 1 / 8
"""The share of the skill range that a fault must cost to count."""


@dataclass(frozen=True)
class Outcome:
    """On rows that the model did not train on."""

    loss: Estimate
    score: Estimate


@dataclass(frozen=True)
class Fit(Outcome):
    train_loss: float
    train_score: float

    @property
    def gap(self) -> float:
        return self.loss.value - self.train_loss


@dataclass(frozen=True)
class OnTest(Outcome):
    by_luck: float = 0.0
    """The loss that so few held-out rows exceed once in a hundred draws."""


@dataclass(frozen=True)
class Experiment:
    title: str
    patch: Json
    fit: Fit
    kind: Literal["change", "optimisation", "probe"] = "change"
    """A change to the run's own model, the same model better solved, or a sound model of another kind."""
    seconds: float = 0.0
    rows: int = 0


@dataclass(frozen=True)
class Shift:
    """A column whose test values are not distributed as its training values are."""

    column: str
    distance: float
    """From 0 to 1: Kolmogorov and Smirnov's for numbers, total variation for categories."""
    description: str
    repaired: Outcome | None = None
    """On the test rows, with this column moved and stretched back to its training mean and deviation."""
    broken: bool = False
    """It has gone empty, or holds values that training never saw."""


@dataclass(frozen=True)
class TestEvidence:
    __test__ = False

    own: OnTest | None
    """None where the test rows have no target."""
    shifts: Sequence[Shift] = ()
    target_shift: str | None = None
    sound: tuple[Experiment, OnTest] | None = None
    """The best experiment's outcome, where the run's own model is too poor to speak for the data."""
    rows: int = 1000


@dataclass(frozen=True)
class Evidence:
    family: str
    metric: str
    """As it is written in a sentence."""
    higher_is_better: bool
    baseline: Fit
    own: Fit
    experiments: Sequence[Experiment] = ()
    screened: Sequence[Experiment] = ()
    """Run on a sample of a large table, to pick the ones worth running on all of it."""
    experimented: bool = True
    untested: Sequence[str] = ()
    test: TestEvidence | None = None
    unused_columns: Sequence[str] = ()
    class_shares: dict[Label, float] = field(default_factory=dict)
    outliers: Sequence[int] = ()
    """A few rows, counted from 0, that carry over half of the held-out loss."""
    held_out_rows: int = 1000
    loss: str = "loss"
    """The smooth loss, as it is written in a sentence."""

    @property
    def reference(self) -> Fit:
        return min([self.own, *(each.fit for each in self.experiments)], key=lambda fit: fit.loss.value)

    @property
    def skill(self) -> float:
        return max(self.baseline.loss.value - self.reference.loss.value, 0.0)

    @property
    def material(self) -> float:
        """The least loss that matters."""
        return self.skill * MATERIAL

    def gain(self, before: Outcome, after: Outcome) -> Estimate:
        """In the metric's units, positive for an improvement."""
        return after.score - before.score if self.higher_is_better else before.score - after.score
