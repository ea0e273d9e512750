"""Files too large for a row. They are written and flushed before the transaction that names them."""

import errno
import os
import re
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ORIGINAL = "original"
MODEL = "model.zip"
HELD_OUT = "held_out.safetensors"
KEEPSAKE = "keepsake.safetensors"
RESULTS = (MODEL, HELD_OUT, KEEPSAKE)


@dataclass(frozen=True)
class Blobs:
    """Kept in a folder. Everything is named by its path here, also when `bucket.BucketBlobs` keeps it elsewhere."""

    root: Path

    @property
    def owners(self) -> Path:
        """Has a folder for each database that these blobs were opened with: see `orphans`."""
        return self.root / "owners"

    def dataset(self, dataset_id: str) -> Path:
        return self.root / "datasets" / dataset_id

    def run(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def attempt(self, run_id: str, attempt: int) -> Path:
        """Each attempt has its own folder, so a worker that lost its lease cannot overwrite the result."""
        return self.run(run_id) / str(attempt)

    def checkpoints(self, run_id: str) -> Path:
        """Shared by a run's attempts, and removed once it has ended. They are never flushed."""
        return self.root / "checkpoints" / run_id

    def checkpointed(self) -> list[str]:
        return [folder.name for folder in self.root.glob("checkpoints/*")]

    def flush(self, folder: Path) -> None:
        """Its files then outlast this machine's death."""
        for path in (*folder.iterdir(), folder, *(up for up in folder.parents if up.is_relative_to(self.root))):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def fetch(self, file: Path) -> Path:
        """A flushed file, ready to be opened."""
        return file

    def fetch_table(self, dataset_id: str) -> Path:
        """A dataset's folder, with all but the original ready to be opened."""
        return self.dataset(dataset_id)

    def discard(self, folder: Path) -> None:
        """Of what was never flushed."""
        shutil.rmtree(folder, ignore_errors=True)

    def remove(self, folder: Path) -> None:
        """It does not fail: what it leaves is an orphan."""
        self.discard(folder)

    def folders_in(self, folder: Path) -> list[str]:
        return [entry.name for entry in os.scandir(folder) if entry.is_dir()] if folder.exists() else []

    def written_at(self, folder: Path) -> float:
        """When anything in it last was, in seconds since 1970."""
        latest = 0.0
        for path in (folder, *folder.rglob("*")):
            with suppress(FileNotFoundError):
                latest = max(latest, path.stat().st_mtime)
        return latest

    def trim(self) -> None:
        """Drops copies that are no longer worth their room. Here nothing is a copy."""


def is_full(error: OSError) -> bool:
    if error.errno is None:  # NumPy and the libraries written in Rust say so only in words
        return bool(re.search(f"requested and [0-9]+ written|os error {errno.ENOSPC}", str(error)))
    return error.errno in (errno.ENOSPC, errno.EDQUOT)


def explain(error: OSError) -> str:
    """Without the path, which is not the caller's business."""
    if is_full(error):
        return "The service's disk is full. Free some room, for instance by deleting datasets or runs, and try again."
    return f"The service's files could not be read or written ({error.strerror or error}). Check its storage."
