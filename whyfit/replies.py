"""The replies that the service sends and its client reads."""

from datetime import datetime
from typing import Generic, Literal, TypeAlias, TypeVar

from whyfit.diagnosis.records import Diagnosis, Verdict
from whyfit.figures import Scores
from whyfit.record import Json, Label, Record

T = TypeVar("T")

Status: TypeAlias = Literal["queued", "running", "succeeded", "failed", "cancelled"]


class Page(Record, Generic[T]):
    items: list[T]
    next: str | None


class DatasetReply(Record):
    id: str
    name: str | None
    format: str
    rows: int
    columns: list[Json]
    preview: list[Json]
    notes: list[str]
    created_at: datetime


class Progress(Record):
    stage: str
    fraction: float


class Failure(Record):
    code: str
    message: str


class RunReply(Record):
    id: str
    name: str | None
    tags: list[str]
    status: Status
    progress: Progress
    spec: Json
    resolved: Json
    scores: Scores | None
    verdict: Verdict | None
    error: Failure | None
    warnings: list[str]
    parent: str | None
    timings: dict[str, float]
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None

    @property
    def score(self) -> float | None:
        """The one that a list shows: on held-out rows or, for a check, on the new rows."""
        if self.scores is None:
            return None
        return self.scores.test if "check" in self.resolved else self.scores.validation


class DiagnosisReply(Diagnosis):
    run_id: str


class Predictions(Record):
    predictions: list[Label]
    classes: list[Label] | None = None
    probabilities: list[list[float]] | None = None
    intervals: list[list[float]] | None = None
    """For each row, its low end and its high end."""
    bases: list[float] | None = None
    """The answer for a typical row: a number, or the probability of the class that was predicted."""
    contributions: list[dict[str, float]] | None = None
    """By column. They add up to this row's answer, less the base."""
    warnings: list[str]
