"""The diagnosis, as it is stored and sent."""

from typing import Literal, TypeAlias

from whyfit.figures import Figure, Scores
from whyfit.record import Json, Record

Fault: TypeAlias = Literal["underfit", "optimization", "overfit", "mismatch", "leakage", "no_signal"]
Verdict: TypeAlias = Literal[Fault, "healthy", "inconclusive"]
Confidence: TypeAlias = Literal["high", "medium", "low"]


PartKind: TypeAlias = Literal[
    "inputs", "relation", "class_prior", "units", "empty_column", "new_categories", "forgetting"
]


class Part(Record):
    """Of a mismatch."""

    kind: PartKind
    share: Figure
    """Of the rise in loss."""
    columns: list[str]


class Cause(Record):
    kind: Fault
    cost: Figure
    interval: tuple[Figure, Figure]
    evidence: list[str]
    parts: list[Part] = []  # noqa: RUF012


class Finding(Record):
    code: str
    severity: Literal["info", "warning"]
    message: str
    columns: list[str] = []  # noqa: RUF012


class Measured(Record):
    before: Figure
    after: Figure
    gain_interval: tuple[Figure, Figure]


class Remedy(Record):
    title: str
    patch: Json | None
    measured: Measured | None = None
    evidence: list[str] = []  # noqa: RUF012


class ExperimentReport(Record):
    question: str
    patch: Json
    train: Figure
    validation: Figure
    rows: int
    seconds: float


class Step(Record):
    """Of `auto`: what was wrong with a model, and the change that it kept."""

    fault: Fault
    proved: bool
    """It was large enough to be a verdict, and not just which way the model leaned."""
    evidence: str
    change: str
    patch: Json
    before: Figure
    after: Figure
    rows: int
    folds: int
    seconds: float


class Split(Record):
    """Of a squared error."""

    total: Figure
    variance: Figure
    bias_and_noise: Figure


class Decomposition(Split):
    rows: int
    """That each model was trained on."""
    noise_at_most: Figure
    bias_at_least: Figure
    by_epoch: dict[int, Split]


class Shifted(Record):
    """A column's shares of the training rows and of the test rows."""

    column: str
    description: str
    is_binned: bool
    values: list[float | str | None]
    """The middles of bins, or the commonest categories. Null is missing."""
    training: list[float]
    test: list[float]


class Curves(Record):
    learning: Json = {}  # noqa: RUF012
    complexity: Json = {}  # noqa: RUF012
    epochs: Json = {}  # noqa: RUF012
    coefficients: Json = {}  # noqa: RUF012
    periods: Json = {}  # noqa: RUF012
    calibration: Json = {}  # noqa: RUF012
    fragility: Json = {}  # noqa: RUF012
    bias_variance: Decomposition | None = None
    shifts: list[Shifted] = []  # noqa: RUF012


class Diagnosis(Record):
    verdict: Verdict
    confidence: Confidence
    summary: str
    metric: str
    higher_is_better: bool
    scores: Scores
    causes: list[Cause]
    findings: list[Finding]
    remedies: list[Remedy]
    experiments: list[ExperimentReport]
    curves: Curves
    trail: list[Step] = []  # noqa: RUF012
