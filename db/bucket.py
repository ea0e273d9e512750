"""Blobs in an S3 bucket, for workers on other machines. A blob never changes, so copies are cached on the disk."""

import errno
import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from db.blobs import ORIGINAL, Blobs

IN_USE_SECONDS = 900
"""A copy used this lately is kept whatever its size: it may be about to be opened, or not yet be flushed."""
UNUSED_SECONDS = 86400
"""A copy unused this long goes, so that what was deleted leaves every machine."""

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class BucketBlobs(Blobs):
    client: Any
    bucket: str
    prefix: str
    most_cached: int

    @classmethod
    def open(cls, url: str, cache: Path, most_cached: int) -> "BucketBlobs":
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        config = Config(
            connect_timeout=3,
            read_timeout=20,
            retries={"mode": "standard", "total_max_attempts": 3},
            request_checksum_calculation="when_required",  # servers other than Amazon's often lack the newer ones
        )
        with _as_os_error():
            client = boto3.Session().client("s3", config=config)
        return cls(cache, client, bucket, f"{prefix.strip('/')}/".lstrip("/"), most_cached)

    def flush(self, folder: Path) -> None:
        super().flush(folder)  # a copy cut short by a power cut would pass for the blob
        with _as_os_error():
            for file in folder.iterdir():
                self.client.upload_file(str(file), self.bucket, self._key(file))

    def fetch(self, file: Path) -> Path:
        try:
            os.utime(file)
        except FileNotFoundError:
            file.parent.mkdir(parents=True, exist_ok=True)
            draft = file.with_name(f"{file.name}.{os.urandom(8).hex()}")
            try:
                with _as_os_error(), draft.open("wb") as copy:
                    self.client.download_fileobj(self.bucket, self._key(file), copy)
                    copy.flush()
                    os.fsync(copy.fileno())
                draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)
        return file

    def fetch_table(self, dataset_id: str) -> Path:
        folder = self.dataset(dataset_id)
        for name in {each["Key"].rpartition("/")[2] for each in self._listed(folder)} - {ORIGINAL, ""}:
            self.fetch(folder / name)
        return folder

    def remove(self, folder: Path) -> None:
        self.discard(folder)
        try:
            with _as_os_error():
                for each in self._listed(folder):
                    self.client.delete_object(Bucket=self.bucket, Key=each["Key"])
        except OSError as error:
            log.warning("%s stays in the bucket until orphans are next removed: %s", self._key(folder), error.strerror)

    def folders_in(self, folder: Path) -> list[str]:
        return [each["Prefix"].split("/")[-2] for each in self._listed(folder, "CommonPrefixes", Delimiter="/")]

    def written_at(self, folder: Path) -> float:
        return max((each["LastModified"].timestamp() for each in self._listed(folder)), default=0.0)

    def trim(self) -> None:
        copies = []
        for file in (*self.root.glob("datasets/*/*"), *self.root.glob("runs/*/*/*"), *self.root.glob("runs/*/*/*/*")):
            with suppress(FileNotFoundError):
                if file.is_file():
                    copies.append((time.time() - (status := file.stat()).st_mtime, status.st_size, file))
        kept = 0
        for age, size, file in sorted(copies):
            kept += size
            is_draft = ".drafts/" in file.relative_to(self.root).as_posix()  # its run may need it for up to a week
            if age > 8 * UNUSED_SECONDS if is_draft else self._is_spare(age, kept):
                with suppress(OSError):
                    file.unlink()
                    file.parent.rmdir()

    def _is_spare(self, age: float, kept: int) -> bool:
        return age > UNUSED_SECONDS or (kept > self.most_cached and age > IN_USE_SECONDS)

    def _key(self, path: Path) -> str:
        return self.prefix + path.relative_to(self.root).as_posix()

    def _listed(self, folder: Path, part: str = "Contents", **options: str) -> list[Any]:
        with _as_os_error():
            listing = self.client.get_paginator("list_objects_v2")
            pages = listing.paginate(Bucket=self.bucket, Prefix=f"{self._key(folder)}/", **options)
            return [each for page in pages for each in page.get(part, ())]


@contextmanager
def _as_os_error() -> Iterator[None]:
    """So that callers treat a bucket's failure as they do a disk's."""
    try:
        yield
    except ClientError as error:
        code = error.response.get("Error", {}).get("Code")
        raise OSError(errno.ENOENT if code in ("404", "NoSuchKey") else errno.EIO, f"S3 answered {code}") from error
    except (BotoCoreError, Boto3Error, ValueError) as error:
        raise OSError(errno.EIO, f"S3 failed with {type(error).__name__}") from error
