"""Finding a run's reruns."""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_index("ix_runs_parent", "runs", ["parent", "number"])
