"""Idempotency keys, webhooks, workers' memory, and the database's own identity."""

import secrets

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

MOMENT = sa.DateTime(timezone=True)


def upgrade() -> None:
    op.add_column("workers", sa.Column("memory", sa.BigInteger))
    installation = op.create_table("installation", sa.Column("id", sa.String(24), primary_key=True))
    op.bulk_insert(installation, [{"id": secrets.token_hex(12)}])
    op.create_table(
        "receipts",
        sa.Column("key", sa.String(64), primary_key=True),
        sa.Column("request", sa.String(64), nullable=False),
        sa.Column("made", sa.String(24), nullable=False),
        sa.Column("created_at", MOMENT, nullable=False, index=True),
    )
    op.create_table(
        "deliveries",
        sa.Column("run_number", sa.Integer, sa.ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("tries", sa.Integer, nullable=False),
        sa.Column("due_at", MOMENT, index=True),
    )
