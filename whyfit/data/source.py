"""A file's bytes, which can be gone through more than once."""

import gzip
import io
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from whyfit.data import limits
from whyfit.errors import DataError

BLOCK_BYTES = 2**22


class Stream:
    def __init__(self, given: Path | str | bytes) -> None:
        self.given = given
        with self._open() as file:
            self.is_gzipped = file.read(2) == b"\x1f\x8b"
            limits.check_bytes(file.seek(0, io.SEEK_END))
        self.start = next(self.blocks(1000), b"")

    def blocks(self, size: int | None = None) -> Iterator[bytes]:
        """Decompressed."""
        total = 0
        with self._open() as file, gzip.open(file) if self.is_gzipped else file as stream:
            try:
                while block := stream.read(size or BLOCK_BYTES):
                    limits.check_bytes(total := total + len(block))
                    yield block
            except (gzip.BadGzipFile, EOFError, zlib.error):
                raise DataError("The gzip file is cut short or damaged. Compress it and send it again.") from None

    @contextmanager
    def seekable(self) -> Iterator[IO[bytes]]:
        """Decompressed, for the formats that are read from their end."""
        with tempfile.TemporaryFile() if self.is_gzipped else self._open() as file:
            if self.is_gzipped:
                file.writelines(self.blocks())
                file.seek(0)
            yield file

    def _open(self) -> IO[bytes]:
        try:
            return io.BytesIO(self.given) if isinstance(self.given, bytes) else Path(self.given).open("rb")
        except (OSError, ValueError) as error:
            raise DataError(f"The file cannot be opened: {error}.") from None
