"""pandas periods, which Arrow holds as counts from 1970. They are dated here, since pandas may not be installed."""

import json
from typing import Any

import numpy as np
import pyarrow as pa

_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_RENAMED = {"A": "Y", "H": "h", "T": "min", "S": "s", "L": "ms", "U": "us", "N": "ns"}
"""As pandas wrote them before its version 2.2."""
_SECONDS = {"D": 86_400, "h": 3600, "min": 60}


def frequency(field: Any) -> str | None:
    """Of a column of periods. Arrow knows their type only once pandas has told it, and else keeps it as metadata."""
    if getattr(field.type, "extension_name", None) == "pandas.period":
        return field.type.freq
    marks = field.metadata or {}
    if marks.get(b"ARROW:extension:name") == b"pandas.period":
        return str(json.loads(marks[b"ARROW:extension:metadata"])["freq"])
    return None


def first_moments(column: Any, frequency: str) -> Any:
    """A multiple, as in 2M, does not change what is counted. A suffix, as in Q-MAR, ends the year or the week."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    unit, column = _RENAMED.get(unit, unit), column.cast(pa.int64())
    if unit in ("s", "ms", "us", "ns"):
        return column.cast(pa.timestamp(unit))
    counts = column.fill_null(0).to_numpy()
    if unit in ("Y", "Q", "M"):
        months = counts * {"Y": 12, "Q": 3, "M": 1}[unit] + _MONTHS.index(end or "DEC") - 11
        moments = months.astype("datetime64[M]")
    elif unit == "W":  # week 0 ends between Sunday 28 December 1969 and the Saturday after
        moments = (7 * counts + _WEEKDAYS.index(end or "SUN") - 10).astype("datetime64[D]")
    elif unit == "B":
        moments = np.busday_offset("1970-01-01", counts, roll="forward")
    elif unit in _SECONDS:
        moments = counts * _SECONDS[unit]
    else:
        raise ValueError(f"periods of {frequency} are not known")
    return pa.array(moments.astype("datetime64[s]"), mask=column.is_null().to_numpy())
