"""Values that a format gives as Python objects."""

import json
from collections.abc import Mapping
from datetime import date, time, timedelta
from decimal import Decimal
from uuid import UUID

import numpy as np

from whyfit.data import limits
from whyfit.data.cells import Exact


def is_absent(value: object) -> bool:
    """pandas has two marks of its own."""
    return value is None or type(value).__name__ in ("NAType", "NaTType")


def as_text(value: object) -> str | None:
    """As it would stand in a CSV file."""
    match value:
        case str():
            return str(value) or None
        case _ if is_absent(value):
            return None
        case bool() | np.bool_():
            return "true" if value else "false"
        case float() | np.floating() | Decimal():
            # This spelling keeps every bit.
            return None if value != value else Exact(value)
        case int() | np.integer() | date() | time() | UUID() | np.datetime64():
            return str(value)
        case timedelta():
            return Exact(value.total_seconds())
        case bytes():
            return value.decode()
        case list() | tuple() | Mapping():
            _check_depth(value, 2)
            return json.dumps(value, ensure_ascii=False, default=str)
    raise TypeError(f"a {type(value).__name__} is not a number, a string, a boolean or a date")


def _check_depth(value: object, depth: int) -> None:
    if isinstance(value, list | tuple | Mapping):
        limits.check_nesting(depth)
        for item in value.values() if isinstance(value, Mapping) else value:
            _check_depth(item, depth + 1)
