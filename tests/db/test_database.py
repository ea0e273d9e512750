from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, Table

from db import events, runs
from db.tables import Base, now


def test_the_migrations_build_exactly_the_declared_tables(database):
    database.migrate()  # a second time changes nothing
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_a_run_stored_in_the_first_schema_is_whole_after_the_migrations(empty_database):
    empty_database.migrate("0001")
    stored = {"id": "a" * 24, "spec": {"target": "y"}, "resolved": {}, "status": "succeeded"}
    stored |= {"stage": "finished", "fraction": 1, "attempt": 1, "lost_leases": 0, "warnings": [], "timings": {}}
    with empty_database.write() as session:
        first = Table("runs", MetaData(), autoload_with=session.connection())
        session.execute(first.insert().values(**stored, dataset_id="d", created_at=now(), enqueued_at=now()))
    empty_database.migrate()
    with empty_database.read() as session:
        run, ((event,), more) = runs.get(session, stored["id"]), events.after(session, stored["id"], 0)
        assert runs.page(session, 9, None, None, "d") == ([run], None)
    assert {name: getattr(run, name) for name in stored} == stored
    assert (run.queue, event.data, more) == ("cpu", {"status": "succeeded"}, False)
