"""What the machine that trains has to offer."""

import ctypes
import sys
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
    if not _has_a_driver():
        return Hardware(cores=cores())
    import torch

    if not torch.cuda.is_available():
        return Hardware(cores=cores())
    card = torch.cuda.get_device_properties(0)
    return Hardware(cores=cores(), gpu=card.name, gpu_memory=card.total_memory)


def _has_a_driver() -> bool:
    """PyTorch takes over a second to load, and can find no GPU without NVIDIA's or AMD's."""
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return sys.platform == "win32" or any(Path("/dev", device).exists() for device in ("kfd", "dxg"))
    return True
