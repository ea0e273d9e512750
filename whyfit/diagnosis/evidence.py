"""What was measured. Losses are smooth ones (squared error or clipped log loss); scores are in the run's metric."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from whyfit.diagnosis.records import Curves, Shifted
from whyfit.estimate import Estimate
from whyfit.figures import Epoch
from whyfit.record import Json, Label

MATERIAL = 1 / 8
"""The share of the skill range that a fault must cost to count."""

Kind: TypeAlias = Literal["change", "optimisation", "probe", "blend"]
"""A change to the run's own model, the same model better solved, a sound model of another kind, or a blend."""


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
    kind: Kind = "change"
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
    fault: Literal["empty_column", "new_categories"] | None = None
    planted: tuple[Outcome, Outcome] | None = None
    """On training rows: as they are, and with this column broken as it is in the test rows."""
    drawn: Shifted | None = None


@dataclass(frozen=True)
class Slice:
    """Rows on which some figure is high."""

    column: str
    where: str
    share: float
    inside: float
    outside: float
    surprise: float
    """In standard errors."""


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
    by_relation: float | None = None
    """The rise in loss on inputs that both sets of rows have."""
    by_prior: float | None = None
    """The rise in held-out loss with the classes in the test rows' proportions."""
    slices: Sequence[Slice] = ()
    """Where the test rows' errors lean one way."""
    expected: float | None = None
    """The held-out loss, reweighted to the test rows' inputs."""
    unlike: float = 0.0
    """The share of test rows that are unlike any training row."""


@dataclass(frozen=True)
class Echo:
    """Columns that each say nearly all about the target, and sound models on them alone, with the rest, and without."""

    columns: list[str]
    unexplained: float
    classifies: bool
    copies: bool
    """The first holds the target's own numbers, or a value for each class."""
    alone: Fit
    together: Fit
    without: Fit
    baseline: Fit


@dataclass(frozen=True)
class Repeats:
    share: float
    """Of the rows that have a twin."""
    by_chance: float
    disagreement: float
    """How much twins' targets differ, as a share of how much any two rows' do."""
    in_test: float = 0.0
    """The share of test rows that have a twin in training, if that is beyond chance."""


LeakKind: TypeAlias = Literal["column", "twins", "groups", "periods", "test rows"]


@dataclass(frozen=True)
class Leak:
    kind: LeakKind
    columns: list[str]
    patch: Json | None
    """Takes out this leak and those found before it."""
    claimed: Outcome
    honest: Outcome
    share: float = 0.0
    """Of rows that repeat, or of the target's variance that a column leaves."""
    control: Outcome | None = None
    """With the leak, on as few rows as the honest folds have."""


@dataclass(frozen=True)
class Luck:
    """The winner of a search, chosen without the rows that score it."""

    candidates: int
    score: float
    loss: float


@dataclass(frozen=True)
class Forgetting:
    """On a parent's held-out rows."""

    before: Outcome
    after: Outcome
    skill: float
    """The parent's."""
    replay: tuple[Experiment, Outcome] | None = None


@dataclass(frozen=True)
class Shaken:
    """The held-out loss with the numbers as they are, moved at random, and each moved the way that hurts."""

    still: float
    random: float
    worst: float


@dataclass(frozen=True)
class Fragility:
    step: float
    own: Shaken
    remedy: Experiment | None = None
    augmented: Shaken | None = None


@dataclass(frozen=True)
class Reliability:
    """For each band of probabilities: their mean, how often they came true, and how many rows had them."""

    said: Sequence[float]
    seen: Sequence[float]
    rows: Sequence[int]


@dataclass(frozen=True)
class ModelFacts:
    rows: int = 1000
    features: int = 1
    unused_columns: Sequence[str] = ()
    zeroed: Sequence[str] = ()
    accuracy: float | None = None
    fold_losses: Sequence[float] = ()
    fold_scores: Sequence[float] = ()
    at_edge: dict[str, float] = field(default_factory=dict)
    shortfalls: Sequence[str] = ()
    epochs: Sequence[Epoch] = ()


@dataclass(frozen=True)
class ColumnFacts:
    ids: Sequence[str]
    collinear: Sequence[str]
    zeros: float
    raw_sizes: tuple[float, float] | None
    """The least and the greatest root mean square, where the columns are not scaled."""


@dataclass(frozen=True)
class Evidence:
    family: str
    metric: str
    """As it is written in a sentence."""
    higher_is_better: bool
    baseline: Fit
    own: Fit
    experiments: Sequence[Experiment] = ()
    blends: Sequence[Experiment] = ()
    """For remedies alone. A blend beats nearly any one model, so it proves no fault."""
    rebalanced: Sequence[Experiment] = ()
    """For remedies alone. They change which class is answered, and so the metric but not the loss."""
    screened: Sequence[Experiment] = ()
    """Run on a sample of a large table, to pick the ones worth running on all of it."""
    experimented: bool = True
    untested: Sequence[str] = ()
    unmeasured: Sequence[str] = ()
    """What failed or ran out of time, and could not have changed the verdict."""
    test: TestEvidence | None = None
    leaks: Sequence[Leak] = ()
    as_run: "Evidence | None" = None
    """The run's own, where all else here is of the run with its leaks taken out."""
    echo: Echo | None = None
    repeats: Repeats | None = None
    luck: Luck | None = None
    forgetting: Forgetting | None = None
    fragility: Fragility | None = None
    reliability: Reliability | None = None
    learning: dict[int, Fit] = field(default_factory=dict)
    """By the number of training rows, rising."""
    refit_score: float | None = None
    """The final model's, on its own rows."""
    model: ModelFacts = field(default_factory=ModelFacts)
    columns: ColumnFacts | None = None
    slices: Sequence[Slice] = ()
    curves: Curves = field(default_factory=Curves)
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

    @property
    def optimism(self) -> float:
        """How much of the run's held-out loss a search's luck hides."""
        return max(self.luck.loss - self.own.loss.value, 0.0) if self.luck else 0.0

    def gain(self, before: Outcome, after: Outcome) -> Estimate:
        """In the metric's units, positive for an improvement."""
        return after.score - before.score if self.higher_is_better else before.score - after.score
