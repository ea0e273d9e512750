"""The shapes of replies."""

from datetime import datetime
from typing import Generic, Literal, TypeAlias, TypeVar

from db.tables import Dataset, Run
from whyfit.diagnosis.records import Diagnosis, Verdict
from whyfit.figures import Scores
from whyfit.host import Hardware
from whyfit.record import Json, Record
from whyfit.spec.cost import Cost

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

    @classmethod
    def of(cls, dataset: Dataset) -> "DatasetReply":
        return cls.model_validate(dataset, from_attributes=True)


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

    @classmethod
    def of(cls, run: Run) -> "RunReply":
        derived = {
            "name": run.resolved["name"],
            "tags": run.resolved["tags"],
            "progress": Progress(stage=run.stage, fraction=run.fraction),
        }
        return cls(**{name: getattr(run, name) for name in cls.model_fields if name not in derived}, **derived)


class WorkerReply(Hardware):
    id: str
    host: str
    queues: list[str]
    memory: int | None
    """In bytes."""
    started_at: datetime


class Health(Record):
    status: Literal["ok"] = "ok"


class DryRunReply(Record):
    spec: Json
    resolved: Json
    estimate: Cost | None


class DiagnosisReply(Diagnosis):
    run_id: str
