"""Dates and times, held as days since 1970."""

import re
from datetime import UTC, datetime, timedelta
from math import nan

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data import spelling
from whyfit.errors import DataError

_EPOCH = datetime(1970, 1, 1)
_DAY = timedelta(days=1)
_FIRST, _LAST = (datetime.min - _EPOCH) / _DAY, (datetime(9999, 12, 31, 23, 59, 59) - _EPOCH) / _DAY
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_DATETIME = re.compile(spelling.DATETIME)
_PART = re.compile(rf"[0-9]+|{'|'.join(_MONTHS)}")
_YEAR_LAST = re.compile(r"(?:[A-Za-z]+,? )?[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.]")


def read_dates(name: str, text: pl.Series, order: str | None, stated: bool) -> tuple[Floats, str | None]:
    """A column's days, NaN where there is no date, and the order of day and month if it has a bearing.

    A `stated` order holds for every value. Any other only settles the values that could be read both ways."""
    values: list[str | None] = text.to_list()
    distinct = [value for value in dict.fromkeys(values) if value]
    year_last = [value for value in distinct if _YEAR_LAST.match(value)]
    if year_last and not stated:
        order = _order(name, values, year_last, order)
    days = {value: to_days(value, order == "month_first") for value in distinct}
    if not stated:
        days |= {value: to_days(value, order != "month_first") for value in year_last if np.isnan(days[value])}
    return np.array([days[value] if value else nan for value in values]), order if year_last else None


def _order(name: str, values: list[str | None], year_last: list[str], known: str | None) -> str | None:
    day_first, month_first = (np.array([to_days(value, swap) for value in year_last]) for swap in (False, True))
    fits = {"day_first": ~np.isnan(day_first), "month_first": ~np.isnan(month_first)}
    both = fits["day_first"] & fits["month_first"]
    shown = [order for order, fit in fits.items() if (fit & ~both).any()]
    ambiguous = both & (day_first != month_first)
    if len(shown) == 1 and known in (None, shown[0]):
        return shown[0]
    if not ambiguous.any() or (known and not shown):
        return known
    example = year_last[ambiguous.argmax()]
    # No country writes the month first with dots.
    if not shown and "." in example[:3]:
        return "day_first"
    raise DataError(
        f'Column "{name}", row {values.index(example) + 1}: "{example}" may have the day or the month first. '
        "Set `date_order` to day_first or month_first, or write dates as 2024-12-31."
    )


def to_days(text: str, month_first: bool = False) -> float:
    try:
        days = _iso(text) if text[:4].isdigit() else _spelt(text, month_first)
    except (ValueError, OverflowError):
        return nan
    return days if _FIRST <= days <= _LAST else nan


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
