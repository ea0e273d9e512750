"""What values look like. Each pattern means the same to Python and to Polars."""

import re

_INFINITE = r"[+-]?(?:inf|infinity|∞)"
_SPREADSHEET_ERROR = r"#(?:n/a|na|div/0!|value!|ref!|num!|null!|name\?)"
MISSING = (
    r"(?i)^(?:n/?a|n\.a\.?|-?nan|nat|null|none|nil|missing|<na>|\(null\)|\(blank\)|\\n|\?+|-+|–|—|\.+|"
    rf"{_SPREADSHEET_ERROR}|{_INFINITE})$"
)
INFINITE = rf"(?i)^{_INFINITE}$"
BOOLEAN = r"(?i)^(?:true|false)$"
LARGEST_WHOLE = 2.0**53
"""From here on a float cannot tell neighbouring whole numbers apart."""
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
"""Thai, Japanese and Chinese are written without spaces, so each of their characters counts as a word."""

_CURRENCY = r"(?:(?:US|R|C|A|NZ|HK)?\$|[€£¥₹₩₽₺₪¢]|USD|EUR|GBP|CHF|JPY|CAD|AUD|zł|kr|Kč)"
_GAP = "[ \u00a0\u202f\u2009]"


def _number(decimal: str, group: str) -> str:
    mark = f"(?:{group}|{_GAP}|['’])"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{mark}[0-9]{{3}})+|[1-9][0-9]?(?:{group}[0-9]{{2}})+{group}[0-9]{{3}}"
    digits = rf"(?:(?:{grouped}|[0-9]+)(?:{decimal}[0-9]*)?|{decimal}[0-9]+)(?:[eE][+−-]?[0-9]+)?"
    amount = rf"(?:{_CURRENCY}{_GAP}?)?{digits}(?:{_GAP}?(?:%|{_CURRENCY}))?"
    return rf"^(?:[+−–-]?{amount}|{amount}-|{_CURRENCY}{_GAP}?[+−–-]{digits}|(?:{_CURRENCY}{_GAP}?)?\({amount}\))$"


POINT_NUMBER = _number(r"\.", ",")
COMMA_NUMBER = _number(",", r"\.")
ORNAMENT = rf"{_CURRENCY}|{_GAP}|['’%)]"

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_DAY = r"[0-9]{1,2}(?:st|nd|rd|th)?"
_YEAR = r"(?:[0-9]{4}|[0-9]{2})"
_DATES = (
    r"[0-9]{4}[-/.][0-9]{1,2}[-/.][0-9]{1,2}",
    rf"[0-9]{{1,2}}[-/][0-9]{{1,2}}[-/]{_YEAR}",
    r"[0-9]{1,2}\. ?[0-9]{1,2}\. ?[0-9]{4}",
    r"[0-9]{2}\.[0-9]{2}\.[0-9]{2}",
    rf"{_DAY}\.?[-/ ]?{_MONTH},?[-/ ]?{_YEAR}",
    rf"{_MONTH}[- ]{_DAY},?[- ]{_YEAR}",
    rf"{_MONTH}[- ][0-9]{{4}}",
    r"(?:19|20)[0-9]{2}-(?:0[1-9]|1[0-2])",
)
DATETIME = (
    rf"(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(?P<date>{'|'.join(_DATES)})"
    r"(?:(?:t|,? +)(?P<hour>[0-9]{1,2}):(?P<minute>[0-9]{2})(?::(?P<second>[0-9]{2}(?:[.,][0-9]+)?))?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?P<zone>[+-][0-9]{2}(?::?[0-9]{2})?)?)?$"
)
YEAR_LAST = r"^(?:[A-Za-z]+,? )?[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.]"
_IS_MISSING = re.compile(MISSING).match
_IS_VALUE = [re.compile(pattern).match for pattern in (POINT_NUMBER, COMMA_NUMBER, DATETIME, BOOLEAN)]


def is_missing(cell: str) -> bool:
    return not cell or _IS_MISSING(cell) is not None


def is_value(cell: str) -> bool:
    """Whether a cell is a number, a date or a boolean, and so is unlikely to be a name."""
    return any(match(cell) for match in _IS_VALUE)
