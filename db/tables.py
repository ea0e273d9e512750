"""The tables. Alembic owns the schema: a change here needs a migration."""

import secrets
from datetime import UTC, datetime
from typing import Any, ClassVar

from sqlalchemy import (
    JSON,
    BigInteger,
    DateTime,
    Dialect,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    TypeDecorator,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

UNFINISHED = ("queued", "running")
ID = "[0-9a-f]{24}"
CPU, GPU = "cpu", "gpu"
"""The queues."""


def new_id() -> str:
    return secrets.token_hex(12)


def now() -> datetime:
    return datetime.now(UTC)


class Moment(TypeDecorator[datetime]):
    """Always in UTC. SQLite keeps no zone, and PostgreSQL answers in the session's."""

    impl = DateTime(timezone=True)
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC))


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar = {
        dict[str, Any]: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
        datetime: Moment,
        float: Double,
    }


class Listed(Base):
    __abstract__ = True

    number: Mapped[int] = mapped_column(primary_key=True)
    """The order of creation, and a list's cursor."""
    id: Mapped[str] = mapped_column(String(24), unique=True)
    created_at: Mapped[datetime] = mapped_column(default=now)


class Dataset(Listed):
    __tablename__ = "datasets"

    name: Mapped[str | None]
    rows: Mapped[int]
    format: Mapped[str]
    options: Mapped[dict[str, Any]]
    columns: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="profile")
    preview: Mapped[list[Any]] = mapped_column(deferred=True, deferred_group="profile")
    notes: Mapped[list[Any]]


class Run(Listed):
    __tablename__ = "runs"
    __table_args__ = tuple(Index(None, column, "number") for column in ("status", "verdict", "parent"))

    # No foreign keys: a finished run outlives its datasets and its parent.
    test_dataset_id: Mapped[str | None] = mapped_column(String(24))
    parent: Mapped[str | None] = mapped_column(String(24))
    spec: Mapped[dict[str, Any]]
    resolved: Mapped[dict[str, Any]]

    queue: Mapped[str] = mapped_column(server_default=CPU)
    status: Mapped[str] = mapped_column(default="queued")
    stage: Mapped[str] = mapped_column(default="queued")
    fraction: Mapped[float] = mapped_column(default=0.0)
    attempt: Mapped[int] = mapped_column(default=0)
    """Counts claims. A worker's writes hold only while this is the one that it was given, and it keys the blobs."""
    lost_leases: Mapped[int] = mapped_column(default=0)
    lease_until: Mapped[datetime | None]
    enqueued_at: Mapped[datetime] = mapped_column(default=now)
    started_at: Mapped[datetime | None]
    finished_at: Mapped[datetime | None]

    verdict: Mapped[str | None]
    scores: Mapped[dict[str, Any] | None]
    error: Mapped[dict[str, Any] | None]
    warnings: Mapped[list[Any]] = mapped_column(default=list)
    timings: Mapped[dict[str, Any]] = mapped_column(default=dict)
    metrics: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)
    """All but the folds', which have a table."""
    diagnosis: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)


class OfRun(Base):
    __abstract__ = True

    run_number: Mapped[int] = mapped_column(
        ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True, sort_order=-1
    )


class Tag(OfRun):
    __tablename__ = "run_tags"
    __table_args__ = (Index(None, "tag", "run_number"),)

    tag: Mapped[str] = mapped_column(primary_key=True)


class RunDataset(OfRun):
    """One that the run trains on."""

    __tablename__ = "run_datasets"
    __table_args__ = (Index(None, "dataset_id", "run_number"),)

    dataset_id: Mapped[str] = mapped_column(String(24), primary_key=True)


class FoldMetric(OfRun):
    __tablename__ = "fold_metrics"

    repeat: Mapped[int] = mapped_column(primary_key=True)
    fold: Mapped[int] = mapped_column(primary_key=True)
    train_rows: Mapped[int]
    validation_rows: Mapped[int]
    train: Mapped[float | None]
    validation: Mapped[float | None]


class Event(Base):
    """Written only with the run's row locked, so that one run's events are committed in the order of their numbers."""

    __tablename__ = "run_events"
    __table_args__ = (Index(None, "run_number", "number"),)

    number: Mapped[int] = mapped_column(BigInteger().with_variant(Integer, "sqlite"), primary_key=True)
    run_number: Mapped[int] = mapped_column(ForeignKey("runs.number", ondelete="CASCADE"))
    type: Mapped[str]
    data: Mapped[dict[str, Any]]


class Worker(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(String(24), primary_key=True)
    host: Mapped[str]
    queues: Mapped[list[Any]]
    cores: Mapped[int]
    memory: Mapped[int | None] = mapped_column(BigInteger)
    gpu: Mapped[str | None]
    gpu_memory: Mapped[int | None] = mapped_column(BigInteger)
    started_at: Mapped[datetime]
    alive_until: Mapped[datetime]


class Delivery(OfRun):
    """A webhook that its receiver has not yet taken."""

    __tablename__ = "deliveries"

    tries: Mapped[int] = mapped_column(default=0)
    due_at: Mapped[datetime | None] = mapped_column(index=True)
    """None until the run ends."""


class Receipt(Base):
    __tablename__ = "receipts"

    key: Mapped[str] = mapped_column(String(64), primary_key=True)
    """A digest of the path and the idempotency key."""
    request: Mapped[str] = mapped_column(String(64))
    """A digest of what was asked."""
    made: Mapped[str] = mapped_column(String(24))
    created_at: Mapped[datetime] = mapped_column(default=now, index=True)


class Installation(Base):
    """One row, which tells this database from any other."""

    __tablename__ = "installation"

    id: Mapped[str] = mapped_column(String(24), primary_key=True)
