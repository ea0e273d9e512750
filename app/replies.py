"""Replies from stored rows, and the shapes of those that the client does not read."""

from datetime import datetime
from typing import Literal

from db.tables import Dataset, Run
from whyfit.host import Hardware
from whyfit.record import Json, Record
from whyfit.replies import DatasetReply, Progress, RunReply
from whyfit.spec.cost import Cost


def of_dataset(dataset: Dataset) -> DatasetReply:
    return DatasetReply.model_validate(dataset, from_attributes=True)


def of_run(run: Run) -> RunReply:
    derived = {
        "name": run.resolved["name"],
        "tags": run.resolved["tags"],
        "progress": Progress(stage=run.stage, fraction=run.fraction),
    }
    return RunReply(**{name: getattr(run, name) for name in RunReply.model_fields if name not in derived}, **derived)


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
