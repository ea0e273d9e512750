"""The diagnosis, as it is stored and sent."""

from typing import Literal, TypeAlias

from whyfit.figures import Figure, Scores
from whyfit.record import Json, Record

Fault: TypeAlias = Literal["underfit", "optimization", "overfit", "mismatch", "leakage", "no_signal"]
Verdict: TypeAlias = Literal[Fault, "healthy", "inconclusive"]
Confidence: TypeAlias = Literal["high", "medium", "low"]


class Cause(Record):
    kind: Fault
    cost: Figure
    interval: tuple[Figure, Figure]
    evidence: list[str]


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


class Curves(Record):
    learning: Json = {}  # noqa: RUF012
    complexity: Json = {}  # noqa: RUF012
    epochs: Json = {}  # noqa: RUF012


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
