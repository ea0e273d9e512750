"""Dates and times, held as days since 1970."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from math import nan

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data import spelling

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_FIRST, _LAST = (datetime.min - _EPOCH) / _DAY, (datetime(9999, 12, 31, 23, 59, 59) - _EPOCH) / _DAY
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATETIME = re.compile(spelling.DATETIME)
_PART = re.compile(rf"[0-9]+|{'|'.join(_MONTHS)}")
_YEAR_LAST = re.compile(spelling.YEAR_LAST)
_COUNT = re.compile(r"[0-9]+(?:\.[0-9]+)?")
_FEW_VALUES, _MOST_PATTERNS = 100, 8


def in_both_orders(text: pl.Series) -> Floats:
    """The days of values that have the shape of dates: a row with the day first, and one with the month first."""
    days, left = np.full((2, len(text)), nan), np.arange(len(text))
    for attempt in range(_MOST_PATTERNS):
        if len(left) < _FEW_VALUES:
            break
        some = text.gather(left) if attempt else text
        if patterns := _patterns(some[attempt * len(some) // _MOST_PATTERNS]):
            found = np.array([_by_pattern(some, pattern) for pattern in patterns])
            days[:, left if attempt else slice(None)] = found
            left = left[np.isnan(found).all(axis=0)]
    values = text.gather(left).to_list()
    known = {v: (to_days(v), to_days(v, True)) if _YEAR_LAST.match(v) else (to_days(v),) * 2 for v in set(values)}
    days[:, left] = np.array([known[value] for value in values]).reshape(-1, 2).T
    return days


def _patterns(example: str) -> list[str]:
    """For Polars, which reads dates that are spelt like this one a hundred times faster than `to_days`."""
    match = _DATETIME.match(example)
    if not match or not (date := re.fullmatch(r"(\d+)([-/.])\d+\2(\d+)", example[: match.end("date")])):
        return []
    time = ""
    if match["hour"]:
        tail = re.sub(r"[+-].*", "%#z", example[match.end("second" if match["second"] else "minute") :])
        seconds = len(match["second"] or "")
        clock = ("%I" if match["half"] else "%H") + ":%M" + ":%S" * (seconds > 0) + "%.f" * (seconds > 2)
        time = example[match.end("date") : match.start("hour")] + clock + re.sub("(?i)[ap]m", "%p", tail)
    year = "%Y" if len(date[3]) == 4 else "%y"
    orders = [("%Y", "%m", "%d")] if len(date[1]) == 4 else [("%d", "%m", year), ("%m", "%d", year)]
    return [date[2].join(order) + time for order in orders]


def _by_pattern(text: pl.Series, pattern: str) -> Floats:
    parsed = text.str.to_datetime(pattern, time_unit="us", strict=False, cache=False)
    days = parsed.to_physical().to_numpy() / 86_400e6
    # Polars takes 24 for a year of four digits and 69 for 2069, and far from 1970 this division rounds twice.
    return np.where((days > -80_000) & (days < 36_160), days, nan)


def may_start_with_the_year(column: Iterable[pl.Series]) -> bool:
    """Whether dates such as 24-01-15 make more sense as days of a few years than as a few days of many years."""
    firsts, lasts = set[int](), set[int]()
    for text in column:
        parts = text.unique().str.extract_groups(r"^\s*(\d\d)-\d\d-(\d\d)\b").struct.unnest().drop_nulls()
        for seen, each in zip((firsts, lasts), parts, strict=True):
            seen.update(map(int, each.unique()))
        if text.count() and not 0 < max(lasts, default=0) <= 31:  # no later piece can make them days
            return False
    return len(firsts) < len(lasts) and 0 < min(lasts) <= max(lasts) <= 31 and not firsts <= {1, 15, 28, 29, 30, 31}


def to_days(text: str, month_first: bool = False) -> float:
    try:
        if _COUNT.fullmatch(text) and not (len(text) == 8 and text.isdigit()):
            days = _counted(float(text))
        else:
            days = _iso(text) if text[:4].isdigit() else _spelt(text, month_first)
    except (ValueError, OverflowError):
        return nan
    return days if _FIRST <= days <= _LAST else nan


def _counted(count: float) -> float:
    """A spreadsheet's days since 1900, or Unix time in seconds or milliseconds. Their sizes tell them apart."""
    if 1e4 <= count < 1e5:
        return count - 25_569
    return count / 86_400 if 1e8 <= count < 1e10 else count / 86_400_000 if 1e11 <= count < 1e13 else nan


def _iso(text: str) -> float:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _spelt(text, month_first=False)
    return ((moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment) - _EPOCH) / _DAY


def _spelt(text: str, month_first: bool) -> float:
    if not (match := _DATETIME.match(text)):
        return nan
    year, month, day = _year_month_day(_PART.findall(match["date"].lower()), month_first)
    hour, second = int(match["hour"] or 0), float((match["second"] or "0").replace(",", "."))
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].lower() == "pm")
    moment = datetime(year, month, day, hour, int(match["minute"] or 0)) + timedelta(seconds=second)
    if zone := match["zone"]:
        moment -= timedelta(hours=int(zone[:3]), minutes=int(zone[0] + (zone[3:].lstrip(":") or "0")))
    return (moment - _EPOCH) / _DAY


def _year_month_day(parts: list[str], month_first: bool) -> tuple[int, int, int]:
    if len(parts[0]) == 4:
        year, month, day = [*parts, "1"][:3]
    elif len(parts) == 2:
        month, year, day = *parts, "1"
    elif parts[0] in _MONTHS or (month_first and parts[1] not in _MONTHS):
        month, day, year = parts
    else:
        day, month, year = parts
    century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000  # as in POSIX
    return century + int(year), _MONTHS.index(month) + 1 if month in _MONTHS else int(month), int(day)


def to_iso(days: float) -> str:
    """A date alone at midnight, else with its time to the millisecond, which is what a float of days can hold."""
    moment = _EPOCH + timedelta(milliseconds=round(days * 86_400_000))
    return moment.isoformat(timespec="milliseconds" if moment.microsecond else "seconds").removesuffix("T00:00:00")
