import pytest
from sqlalchemy import create_engine, text

from db.database import Database
from db.settings import Settings


@pytest.fixture(params=["sqlite", "postgresql"])
def empty_database(request, tmp_path):
    url = Settings(data_dir=tmp_path, database_url=None).database
    if request.param == "postgresql":
        url = Settings(database_url=request.getfixturevalue("postgres")).database
        server = create_engine(url, isolation_level="AUTOCOMMIT")
        with server.connect() as connection:
            connection.execute(text(f'CREATE DATABASE "{tmp_path.name}"'))
        server.dispose()
        url = url.set(database=tmp_path.name)
    database = Database(url)
    yield database
    database.engine.dispose()


@pytest.fixture
def database(empty_database):
    empty_database.migrate()
    return empty_database
