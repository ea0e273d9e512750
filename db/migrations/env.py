"""Runs migrations on the connection that `Database.migrate` has opened and locked."""

from alembic import context

from db.tables import Base

context.configure(context.config.attributes["connection"], target_metadata=Base.metadata, render_as_batch=True)
with context.begin_transaction():
    context.run_migrations()
