"""Secrets that live in files, so that none need be written in a compose file or shown in a process's environment."""

import os
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from whyfit.errors import WhyfitError


def make(path: Path) -> None:
    """A random secret that only its owner can read, unless the file exists. Of several processes, one wins."""
    if path.exists():
        return
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(secrets.token_hex(32), file=draft, flush=True)
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    except OSError as error:
        raise WhyfitError(f"The secret {path} cannot be written: {error.strerror}.") from None


def read(path: Path) -> str:
    try:
        secret = path.read_text(errors="replace").strip()
    except OSError as error:
        raise WhyfitError(f"The secret {path} cannot be read: {error.strerror}.") from None
    if not secret:
        raise WhyfitError(f"The secret {path} is empty. Write one there, or remove the file.")
    return secret
