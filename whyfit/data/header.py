"""Where a table starts, and whether its first row holds names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

from whyfit.data.spelling import is_missing, is_value

Rows = Sequence[Sequence[str]]

_ROWS_JUDGED = 20
_EDGE_COLUMNS = 50
_SURE_UNIT = re.compile(r"[(\[].{1,20}[)\]]|[^\s0-9]{0,4}[%°µ²³$€£][^\s0-9]{0,4}")
_UNIT = re.compile(
    rf"(?i){_SURE_UNIT.pattern}|\D{{1,4}}[0-9]?|\S{{1,8}}/\S{{1,8}}|deg\w* ?\w*|"
    r"(year|month|week|hour|minute|second|dollar|euro|met(er|re)|mile|inche|pound|gram|point|unit|count|percent)s?"
)


def find_start(rows: Rows, separator: str) -> int:
    """How many of these non-empty rows are titles: sparse lines above what is clearly a header."""
    filled = [sum(map(bool, row)) for row in rows]
    extents = [max((at + 1 for at, cell in enumerate(row) if cell), default=0) for row in rows]
    usual = Counter(reversed(extents)).most_common(1)[0][0]
    start = next((at for at, n in enumerate(filled) if extents[at] >= usual and 2 * n > max(filled)), 0)
    if start == 0 or any(is_value(row[0]) for row in rows[:1] if len(row) > 1):
        return 0
    if all(row[0].startswith("#") for row in rows[:start]):
        return start
    verdict = is_header(rows[start:])
    lone = separator != " " and max(filled[:start]) == 1 and len(rows) > start + 1
    return start if verdict or (verdict is None and lone) else 0


def find_named(rows: Rows, names: set[str]) -> int | None:
    """The row that holds the most of the names that a model was trained on, if it can be a header.

    The names come in folded case."""
    rows = [[cell.casefold() for cell in row] for row in rows]
    shared = [names.intersection(row) for row in rows]
    at = max(range(len(rows)), key=lambda at: sum(not is_value(name) for name in shared[at]))
    row = rows[at]
    if any(not is_value(name) for name in shared[at]):
        return at if 2 * len(shared[at]) > len(row) or not any(map(is_value, set(row) - names)) else None
    return at if len(shared[at]) == len(row) > 1 else None


def is_header(rows: Rows) -> bool | None:
    """Whether the first row holds names, or None when every column is words and nothing tells."""
    first, body = rows[0], rows[1 : _ROWS_JUDGED + 1]
    judged = [at for at in range(len(first)) if min(at, len(first) - 1 - at) < _EDGE_COLUMNS]
    below = {at: [row[at] for row in body if at < len(row) and not is_missing(row[at])] for at in judged}
    typed = [at for at in judged if 2 * sum(map(is_value, below[at])) > len(below[at])]
    if any(not is_missing(first[at]) and not is_value(first[at]) for at in typed):
        return True
    if _are_labels([first[at] for at in typed if first[at]], [cell for at in typed if first[at] for cell in below[at]]):
        return True
    if any(is_value(first[at]) for at in (typed if body else judged)):
        return False
    return False if 2 * sum(first[at] in below[at] for at in judged) > len(judged) else None


def has_units(rows: Rows) -> bool:
    """Whether the first of the rows below a header holds units such as kg and [m/s], above numbers."""
    if len(rows) < 3 or any(map(is_value, rows[0])):
        return False
    given = {at: cell for at, cell in enumerate(rows[0]) if not is_missing(cell)}
    below = ([row[at] for row in rows[1:_ROWS_JUDGED] if at < len(row) and not is_missing(row[at])] for at in given)
    # Above words, a short word is a value.
    patterns = (_UNIT if values and all(map(is_value, values)) else _SURE_UNIT for values in below)
    fits = [pattern.fullmatch(cell) for pattern, cell in zip(patterns, given.values(), strict=True)]
    is_clear = len(set(given.values())) > 1 or any(map(_SURE_UNIT.fullmatch, given.values()))
    return is_clear and all(fits) and any(match and match.re is _UNIT for match in fits)


def starts_with_dashes(rows: Rows) -> bool:
    """Whether the first row is dashes, for no unit. Where other rows have such dashes, they are missing values."""
    filled = [*filter(None, rows[0])] if len(rows) > 2 else []
    return len(filled) > 1 and not "".join(filled).strip("-–—") and set(filled).isdisjoint(chain(*rows[1:]))


def _are_labels(cells: list[str], below: list[str]) -> bool:
    """Whether numbers name the columns: a run of years, or pandas' 0, 1, 2, over values of another kind."""
    if len(cells) < 2 or not all(cell.isdecimal() and len(cell) < 6 for cell in cells):
        return False
    numbers = [int(cell) for cell in cells]
    if numbers[:_EDGE_COLUMNS] == list(range(len(numbers)))[:_EDGE_COLUMNS]:
        return 2 * sum(not cell.isdecimal() for cell in below) > len(below)
    rising_years = all(1800 < a < b < 2200 for a, b in pairwise(numbers))
    return rising_years and 2 * sum(len(cell) == 4 and "1800" < cell < "2200" for cell in below) < len(below)


def name_columns(header: Sequence[str]) -> tuple[list[str], list[str]]:
    """Distinct names for the columns, and what to say of each one that had to be made up."""
    taken, used, seen = set(header), set[str](), Counter[str]()
    names, changes = [], []
    for at, given in enumerate(header, 1):
        name, stem = given, given or f"column_{at}"
        seen[stem] += 1
        if not given or given in used:
            name = stem if seen[stem] == 1 else f"{stem}_{seen[stem]}"
            while name in taken:
                seen[stem] += 1
                name = f"{stem}_{seen[stem]}"
            taken.add(name)
            cause = f'repeats the name "{given}"' if given else "has no name"
            changes.append(f'Column {at} {cause}, and is called "{name}".')
        used.add(name)
        names.append(name)
    return names, changes
