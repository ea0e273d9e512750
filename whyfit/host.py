"""What the machine that trains has to offer."""

import time
from dataclasses import dataclass, field
from pathlib import Path

from whyfit.record import Record
from whyfit.threads import cores


@dataclass(frozen=True)
class Host:
    gpu: bool = False
    """Networks train on it."""
    checkpoints: Path | None = None
    began: float = field(default_factory=time.monotonic)


class Hardware(Record):
    cores: int
    gpu: str | None = None
    gpu_memory: int | None = None
    """In bytes."""


def hardware() -> Hardware:
    import torch

    if not torch.cuda.is_available():
        return Hardware(cores=cores())
    card = torch.cuda.get_device_properties(0)
    return Hardware(cores=cores(), gpu=card.name, gpu_memory=card.total_memory)
