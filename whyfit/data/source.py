"""From a stored file to UTF-8 lines."""

import gzip
import io
import re
import zlib
from pathlib import Path

import charset_normalizer

from whyfit.data import limits
from whyfit.errors import DataError

_FORMATS = "Send CSV (or other delimited text) or libsvm, plain or gzipped."
_OTHER_FORMATS = {
    "a Parquet file": rb"PAR1[\x00-\x08\x15]",
    "an xlsx workbook or a zip archive": rb"PK\x03\x04",
    "an xls workbook": rb"\xd0\xcf\x11\xe0",
    "a PDF": rb"%PDF-\d",
    "JSON": rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*("[^"\n]*"\s*:|\})|\s*\[\s*(\[\s*["\d-]|\]\s*$)',
    "HTML or XML": rb"(?i)\s*<(!doctype|html|\?xml)",
}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x19]")
_MARKDOWN_FENCE = re.compile(rb"```\w*\n(.*\n)```\s*", re.DOTALL)
_CHUNK = 2**24


def load(source: Path | str | bytes) -> bytes:
    """The file's bytes, decompressed."""
    if not isinstance(source, bytes):
        try:
            limits.check_bytes(Path(source).stat().st_size)
            source = Path(source).read_bytes()
        except (OSError, ValueError) as error:
            raise DataError(f"The file cannot be opened: {error}.") from None
    limits.check_bytes(len(source))
    data = _gunzip(source) if source.startswith(b"\x1f\x8b") else source
    for name, start in _OTHER_FORMATS.items():
        if re.match(start, data[:1000]):
            raise DataError(f"The file is {name}, which is not read. {_FORMATS}")
    return data


def _gunzip(packed: bytes) -> bytes:
    plain = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while chunk := stream.read(_CHUNK):
                limits.check_bytes(plain.tell() + len(chunk))
                plain.write(chunk)
    except (OSError, EOFError, zlib.error):
        raise DataError("The gzip file is cut short or damaged. Compress it and send it again.") from None
    return plain.getvalue()


def to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """The text in UTF-8, with no byte-order mark and with line feeds for line ends."""
    if encoding is None:
        match = charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
        if match is None:
            raise DataError(f"The file is not UTF-8, UTF-16 or Windows-1252 text. Set `encoding`. {_FORMATS}")
        encoding = match.encoding
        if encoding == "cp1252":
            notes.append("Read as Windows-1252 text. If letters look wrong, set `encoding`.")
    try:
        if not (encoding == "utf_8" and data.isascii()):
            data = data.decode(encoding).removeprefix("\ufeff").encode()
    except ValueError as error:
        raise DataError(f"The file is not {encoding} text ({error}). Set another `encoding`.") from None
    if b"\0" in data or len(_CONTROL.findall(data[:1000])) > len(data[:1000]) / 20 + 1:
        raise DataError(f"The file holds binary data. {_FORMATS} If it is text, set `encoding`, such as utf-16-le.")
    if b"\r" in data:
        data = data.replace(b"\r\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if fenced := _MARKDOWN_FENCE.fullmatch(data):
        return b"\n" + fenced[1]
    # Ctrl-Z ends a file on DOS.
    return data.removesuffix(b"\x1a")
