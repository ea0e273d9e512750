"""Files that can be read only once."""

from pathlib import Path


def rereadable(file: Path) -> Path | bytes:
    """A pipe's bytes, since a reader goes through a file several times, and a client may have to send it again."""
    return file if file.is_file() else file.read_bytes()
