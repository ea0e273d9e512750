"""A file in, a typed table out."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from whyfit.data.delimited import read_delimited
from whyfit.data.libsvm import is_libsvm, read_libsvm
from whyfit.data.options import ReadOptions
from whyfit.data.source import load, to_utf8
from whyfit.data.table import Column, Table


def read_table(
    source: Path | str | bytes, options: ReadOptions | None = None, like: Sequence[Column] | None = None
) -> Table:
    """Reads delimited text or libsvm, plain or gzipped. A `str` is a path.

    `like` is a training table's columns. The result then has those of them that the file holds, in that order,
    read by their types and notations."""
    options = options or ReadOptions()
    notes: list[str] = []
    data = to_utf8(load(source), options.encoding, notes)
    if options.format == "libsvm" or (options.format is None and is_libsvm(data)):
        return replace(read_libsvm(data, options, like, notes), format="libsvm")
    return read_delimited(data, options, like, notes)
