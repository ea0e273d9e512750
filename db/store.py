"""The database and the blobs, opened together."""

from dataclasses import dataclass

from db import orphans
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
        blobs = _blobs(settings)
        orphans.mark(database, blobs)
        return cls(settings, database, blobs)


def _blobs(settings: Settings) -> Blobs:
    if settings.storage_url is None:
        return Blobs(settings.data_dir / "blobs")
    from db.bucket import BucketBlobs

    # Not in blobs/, which may hold the only copies of what was stored before there was a bucket.
    return BucketBlobs.open(settings.storage_url, settings.data_dir / "cache", settings.cache_size)
