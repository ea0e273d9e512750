"""Files too large for a row. They are written and flushed before the transaction that names them."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

ORIGINAL = "original"
MODEL = "model.zip"
HELD_OUT = "held_out.safetensors"


@dataclass(frozen=True)
class Blobs:
    root: Path

    def dataset(self, dataset_id: str) -> Path:
        return self.root / "datasets" / dataset_id

    def run(self, run_id: str) -> Path:
        return self.root / "runs" / run_id

    def attempt(self, run_id: str, attempt: int) -> Path:
        """Each attempt has its own folder, so a worker that lost its lease cannot overwrite the result."""
        return self.run(run_id) / str(attempt)

    def checkpoints(self, run_id: str) -> Path:
        """Shared by a run's attempts, and removed once it has ended."""
        return self.root / "checkpoints" / run_id

    def checkpointed(self) -> list[str]:
        return [folder.name for folder in self.root.glob("checkpoints/*")]

    def flush(self, folder: Path) -> None:
        for path in (*folder.iterdir(), folder, *(up for up in folder.parents if up.is_relative_to(self.root))):
            descriptor = os.open(path, os.O_RDONLY)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)

    def remove(self, folder: Path) -> None:
        shutil.rmtree(folder, ignore_errors=True)
