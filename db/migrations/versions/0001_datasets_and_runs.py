"""Datasets, runs, their tags and their folds' metrics."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

MOMENT = sa.DateTime(timezone=True)
ID = sa.String(24)


def required(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False)


def listed() -> list[sa.Column[Any]]:
    number = sa.Column("number", sa.Integer, primary_key=True)
    return [number, sa.Column("id", ID, nullable=False, unique=True), required("created_at", MOMENT)]


def run_number() -> sa.Column[Any]:
    return sa.Column("run_number", sa.Integer, sa.ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.create_table(
        "datasets",
        *listed(),
        sa.Column("name", sa.String),
        required("rows", sa.Integer),
        required("format", sa.String),
        required("options", sa.JSON),
        required("columns", sa.JSON),
        required("preview", sa.JSON),
        required("notes", sa.JSON),
    )
    op.create_table(
        "runs",
        *listed(),
        required("dataset_id", ID),
        sa.Column("test_dataset_id", ID),
        sa.Column("parent", ID),
        required("spec", sa.JSON),
        required("resolved", sa.JSON),
        required("status", sa.String),
        required("stage", sa.String),
        required("fraction", sa.Double),
        required("attempt", sa.Integer),
        required("lost_leases", sa.Integer),
        sa.Column("lease_until", MOMENT),
        required("enqueued_at", MOMENT),
        sa.Column("started_at", MOMENT),
        sa.Column("finished_at", MOMENT),
        sa.Column("verdict", sa.String),
        sa.Column("scores", sa.JSON),
        sa.Column("error", sa.JSON),
        required("warnings", sa.JSON),
        required("timings", sa.JSON),
        sa.Column("metrics", sa.JSON),
        sa.Column("diagnosis", sa.JSON),
    )
    for column in ("status", "dataset_id", "verdict"):
        op.create_index(f"ix_runs_{column}", "runs", [column, "number"])
    op.create_table("run_tags", run_number(), sa.Column("tag", sa.String, primary_key=True, index=True))
    op.create_table(
        "fold_metrics",
        run_number(),
        sa.Column("repeat", sa.Integer, primary_key=True),
        sa.Column("fold", sa.Integer, primary_key=True),
        required("train_rows", sa.Integer),
        required("validation_rows", sa.Integer),
        sa.Column("train", sa.Double),
        sa.Column("validation", sa.Double),
    )
