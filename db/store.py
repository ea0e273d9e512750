"""The database and the blobs, opened together."""

from dataclasses import dataclass

from db.blobs import Blobs
from db.database import Database
from db.settings import Settings


@dataclass(frozen=True)
class Store:
    settings: Settings
    database: Database
    blobs: Blobs

    @classmethod
    def open(cls, settings: Settings) -> "Store":
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        database = Database(settings.database)
        database.migrate()
        return cls(settings, database, Blobs(settings.data_dir / "blobs"))
