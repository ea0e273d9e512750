"""Runs' events and queues, and the workers."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("runs", sa.Column("queue", sa.String, nullable=False, server_default="cpu"))
    events = op.create_table(
        "run_events",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column("run_number", sa.Integer, sa.ForeignKey("runs.number", ondelete="CASCADE"), nullable=False),
        sa.Column("type", sa.String, nullable=False),
        sa.Column("data", sa.JSON, nullable=False),
    )
    op.create_index("ix_run_events_run_number", "run_events", ["run_number", "number"])
    runs = op.get_bind().execute(sa.text("SELECT number, status FROM runs ORDER BY number"))
    op.bulk_insert(events, [{"run_number": run, "type": "status", "data": {"status": status}} for run, status in runs])
    op.create_table(
        "workers",
        sa.Column("id", sa.String(24), primary_key=True),
        sa.Column("host", sa.String, nullable=False),
        sa.Column("queues", sa.JSON, nullable=False),
        sa.Column("cores", sa.Integer, nullable=False),
        sa.Column("gpu", sa.String),
        sa.Column("gpu_memory", sa.BigInteger),
        sa.Column("started_at", MOMENT, nullable=False),
        sa.Column("alive_until", MOMENT, nullable=False),
    )
