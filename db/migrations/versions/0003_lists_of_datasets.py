"""A run may train on several datasets."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "run_datasets",
        sa.Column("run_number", sa.Integer, sa.ForeignKey("runs.number", ondelete="CASCADE"), primary_key=True),
        sa.Column("dataset_id", sa.String(24), primary_key=True),
    )
    op.execute("INSERT INTO run_datasets (run_number, dataset_id) SELECT number, dataset_id FROM runs")
    op.create_index("ix_run_datasets_dataset_id", "run_datasets", ["dataset_id", "run_number"])
    op.drop_index("ix_runs_dataset_id", "runs")
    op.drop_column("runs", "dataset_id")  # in place: to copy the table, SQLite would delete the rows that refer to it
    op.drop_index("ix_run_tags_tag", "run_tags")
    op.create_index("ix_run_tags_tag", "run_tags", ["tag", "run_number"])
