"""A file as UTF-8, with no byte-order mark and with line feeds for line ends."""

import codecs
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate, chain, islice, pairwise
from typing import TypeVar

import charset_normalizer

from whyfit.data import limits
from whyfit.data.source import Stream
from whyfit.errors import DataError

FORMATS = "Send CSV (or other delimited text), JSON, JSON Lines, Parquet, xlsx or libsvm, plain or gzipped."
_CONTROL = re.compile(rb"\x00+|[\x01-\x08\x0e-\x19]")
_MARKDOWN_FENCE = re.compile(rb"```\w*\n(.*\n)```\s*", re.DOTALL)
_HIGH_BYTES = bytes(range(128, 256))

T = TypeVar("T")


def with_last(items: Iterable[T]) -> Iterator[tuple[T, bool]]:
    """Each item, and whether it is the last."""
    for item, following in pairwise(chain(items, [None])):
        assert item is not None
        yield item, following is None


class Text:
    def __init__(self, source: Stream, encoding: str | None, notes: list[str]) -> None:
        self.source, self.encoding, self.notes = source, encoding, notes
        first = list(islice(self._decode(), 2))
        self.start = b"".join(first)
        self.is_short = len(first) < 2
        _check_not_binary(self.start)
        if self.is_short and (fenced := _MARKDOWN_FENCE.fullmatch(self.start)):
            self.start = b"\n" + fenced[1]

    def blocks(self) -> Iterator[bytes]:
        return iter([self.start]) if self.is_short else self._decode()

    def lines(self, offset: int = 0) -> Iterator[bytes]:
        """Blocks of whole lines, from a byte on."""
        held = b""
        for block, is_last in with_last(self.blocks()):
            block, offset = block[offset:], max(0, offset - len(block))
            if end := len(block) if is_last else block.rfind(b"\n") + 1:
                yield held + memoryview(block)[:end]
                held = b""
            held += block[end:]
            limits.check_held(len(held), limits.MAX_ROW_BYTES, "A line", "Put each row on a line of its own.")
        if held:
            yield held

    def whole(self, most: int, what: str, way_out: str) -> bytes:
        """Measured first, so that a file past the limit is never held."""
        for size in accumulate(map(len, self.blocks())):
            limits.check_held(size, most, what, way_out)
        return b"".join(self.blocks())

    def _decode(self) -> Iterator[bytes]:
        for at, block in enumerate(self._converted()):
            if (place := block.find(b"\0")) >= 0:
                _check_not_binary(b"" if at else block)
                # The lines are counted only now, so that a sound file does not pay for it.
                line = 1 + sum(each.count(b"\n") for each in chain(islice(self._converted(), at), [block[:place]]))
                raise DataError(
                    f"Line {line} holds a NUL byte, so the file is damaged or is not text. Remove it, or set "
                    "`encoding`, such as utf-16-le."
                )
            yield block

    def _converted(self) -> Iterator[bytes]:
        decoder, held = None, b""
        for at, (block, following) in enumerate(pairwise(chain(self.source.blocks(), [b""]))):
            is_last = not following
            # The encodings that need no name agree on ASCII, so the first block with other bytes decides.
            if decoder is None and (self.encoding or not block.isascii() or b"\0" in block):
                self.encoding = self.encoding or self._detect(block, following)
                decoder = codecs.getincrementaldecoder(self.encoding)()
            if decoder is not None:
                try:
                    block = decoder.decode(block, is_last).encode().removeprefix(b"" if at else codecs.BOM_UTF8)
                except ValueError as error:
                    raise DataError(
                        f"The file is not {self.encoding} text ({error}). Set another `encoding`."
                    ) from None
            if b"\r" in (block := held + block):
                end = len(block) if is_last else max(len(block) - 2, len(block.rstrip(b"\r")))
                block, held = block[:end].replace(b"\r\n", b"\n"), block[end:]
                if b"\r" in block:
                    block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            # Ctrl-Z ends a file on DOS.
            yield block.removesuffix(b"\x1a") if is_last else block

    def _detect(self, block: bytes, following: bytes) -> str:
        # A block may end inside a UTF-8 character, whose bytes are all high ones.
        rest = following[: len(following) - len(following.lstrip(_HIGH_BYTES))]
        sample = block if b"\0" in block else block + rest
        # No text is too messy: a column of lone accented letters is a table all the same.
        found = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100)
        # Other text is almost never valid UTF-8 by chance, while symbols such as ✓ pass for letters in Windows-1252.
        match = min(found, key=lambda each: each.encoding != "utf_8", default=None)
        if match is None:
            raise DataError(f"The file is not UTF-8, UTF-16 or Windows-1252 text. Set `encoding`. {FORMATS}")
        if match.encoding == "cp1252":
            self.notes.insert(0, "Read as Windows-1252 text. If letters look wrong, set `encoding`.")
        return match.encoding


def _check_not_binary(block: bytes) -> None:
    if len(_CONTROL.findall(block[:1000])) > len(block[:1000]) / 20 + 1:
        raise DataError(f"The file holds binary data. {FORMATS} If it is text, set `encoding`, such as utf-16-le.")
