"""Errors that are the caller's to fix. Each has a stable code, and a message with the cause and the way out."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


class WhyfitError(Exception):
    code = "invalid_input"


class DataError(WhyfitError):
    """A file or a row cannot be read or used."""

    code = "invalid_data"


class TooLargeError(WhyfitError):
    """The input is past a stated limit."""

    code = "too_large"


class OutOfMemoryError(WhyfitError):
    code = "out_of_memory"


@dataclass(frozen=True)
class Fault:
    detail: str
    pointer: str


class SpecError(WhyfitError):
    """A spec asks for something that cannot be done. Each fault has the JSON pointer of its field."""

    code = "invalid_spec"

    def __init__(self, detail: str, pointer: str = "", *others: Fault) -> None:
        self.faults = (Fault(detail, pointer), *others)
        super().__init__(" ".join(fault.detail for fault in self.faults))


def suggest(name: str, known: Iterable[str], most: int = 12) -> str:
    """The way out of a misspelt name: the nearest known one, or else the first few."""
    by_folded = {option.casefold(): option for option in known}
    if near := difflib.get_close_matches(name[:200].casefold(), by_folded, n=1):
        return f'Did you mean "{by_folded[near[0]]}"?'
    return f"Choose from {quoted(by_folded.values(), most)}."


def quoted(names: Iterable[object], most: int = 5) -> str:
    """Names for a message, cut short when there are many."""
    listed = list(names)
    shown = ", ".join(f'"{name}"' for name in listed[:most])
    return shown if len(listed) <= most else f"{shown} and {len(listed) - most} more"
