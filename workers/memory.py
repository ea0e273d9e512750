"""How much memory this worker may use."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

_LIMITS = {"": ("", "memory.max"), "memory": ("memory", "memory.limit_in_bytes")}
"""Where each version of control groups keeps the limit, by the controller's name."""


def available(root: Path = Path("/")) -> int:
    """The machine's, or less if a container or any group above it is held to less."""
    return min([psutil.virtual_memory().total, *_limits(root)])


def _limits(root: Path) -> Iterator[int]:
    groups = root / "proc/self/cgroup"
    for line in groups.read_text().splitlines() if groups.exists() else ():
        _, controller, group = line.split(":", 2)
        if controller in _LIMITS:
            mount, name = _LIMITS[controller]
            for each in (own := Path(group.lstrip("/")), *own.parents):
                with suppress(OSError, ValueError):  # not in this container's view, or "max"
                    yield int((root / "sys/fs/cgroup" / mount / each / name).read_text())
