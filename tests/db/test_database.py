from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from db.tables import Base


def test_the_migrations_build_exactly_the_declared_tables(database):
    database.migrate()  # a second time changes nothing
    with database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []
