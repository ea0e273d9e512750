"""The profile and the levels of category and text columns."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence

import numpy as np
import polars as pl

from whyfit.arrays import Ints
from whyfit.data.spelling import UNSPACED
from whyfit.data.table import Column, ColumnType
from whyfit.errors import quoted

MOST_SPELLINGS = 200
_TOP = 5
_TOP_LENGTH = 200
_FEW_ROWS = 500  # Below this, Python counts values in less time than a Polars query takes to start.
_RUN_ROWS = 2**20
_PROSE = 4  # words in a value
_SHORT_WORDS = ("no", "ok", "on", "up", "ja", "si", "sí")

Parts = Callable[[], Iterator[pl.Series]]
"""Goes through a column anew each time that it is called."""


def profile_words(name: str, stated: ColumnType | None, parts: Parts, rows: int, notes: list[str]) -> Column:
    counts, distinct, present = _count(parts, rows)
    words = _words(parts(), present) if distinct > 1 else 0.0
    kind, spellings = stated or kind_of_words(distinct, present, words), tuple[str, ...]()
    if stated is None and kind is ColumnType.CATEGORY and distinct <= MOST_SPELLINGS:
        groups = defaultdict(list)
        for value in _by_count(counts):
            groups[_folded(value)].append(value)
        alike = [group for group in groups.values() if len(group) > 1]
        if alike and _is_case_meant(alike):
            notes.append(f'In "{name}", values that differ only in letter case are kept apart: {quoted(alike[0])}.')
        else:
            counts = {group[0]: sum(counts[value] for value in group) for group in groups.values()}
            distinct, spellings = len(counts), tuple(sorted(counts))
            if alike:
                notes.append(
                    f'In "{name}", values that differ only in letter case or spacing are one, such as '
                    f"{quoted(alike[0])}. To keep them apart, set `types` to {name}:category."
                )
    top = tuple(value[:_TOP_LENGTH] for value in _by_count(counts)[:_TOP])
    return Column(name, kind, rows - present, distinct, top=top, words=words, spellings=spellings)


def kind_of_words(distinct: int, present: int, words: float) -> ColumnType:
    is_text = distinct > 50 and distinct > (0.2 if words >= _PROSE else 0.9) * present
    return ColumnType.TEXT if is_text else ColumnType.CATEGORY


def encode(text: pl.Series, column: Column) -> pl.Series:
    """As an Enum of the sorted values."""
    text = respell(text, column.spellings)
    if len(text) < _FEW_ROWS:
        values = text.to_list()
        return pl.Series(values, dtype=pl.Enum(sorted(set(values) - {None})))
    return text.cast(pl.Enum(column.spellings or text.drop_nulls().unique().sort()))


def respell(text: pl.Series, spellings: Sequence[str]) -> pl.Series:
    """With each value in the known spelling that differs from it only in letter case or spacing."""
    if not spellings:
        return text
    if not (others := set((text if len(text) < _FEW_ROWS else text.unique()).to_list()) - {None, *spellings}):
        return text
    known = {_folded(value): value for value in spellings}
    changes = {value: known[folded] for value in others if (folded := _folded(value)) in known}
    return text.replace(changes) if changes else text


def _folded(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).casefold().split())


def _is_case_meant(alike: list[list[str]]) -> bool:
    """As in the genotypes Aa and aa, the units mW and MW, or the ids xQ3f and Xq3F, and unlike Yes, yes and YES."""
    for group in alike:
        if len({" ".join(unicodedata.normalize("NFC", value).split()) for value in group}) > 1:
            odd = sum(value not in (value.lower(), value.upper(), value.title(), value.capitalize()) for value in group)
            if odd > 1 or (len(group[0]) < 3 and group[0].lower() not in _SHORT_WORDS):
                return True
    return False


def _by_count(counts: Mapping[str, int]) -> list[str]:
    return sorted(counts, key=lambda value: (-counts[value], value))


def _count(parts: Parts, rows: int) -> tuple[Mapping[str, int], int, int]:
    """Counts that include the commonest values, or all of a few; and how many values are distinct and present."""
    if rows < _FEW_ROWS:
        counts = Counter(value for part in parts() for value in part.to_list() if value is not None)
        return counts, len(counts), counts.total()
    # Hashes take less memory than ids or prose. Two among fifty million are the same once in 10,000 columns.
    hashes, present = np.empty(rows, np.uint64), 0
    for part in map(pl.Series.drop_nulls, parts()):
        hashes[present : (present := present + len(part))] = part.hash().to_numpy()
    hashes = hashes[:present]
    hashes.sort()
    distinct, repeated, times = _runs(hashes)
    del hashes
    wanted = distinct if distinct <= MOST_SPELLINGS else _TOP
    least = int(np.sort(times)[-wanted]) if 0 < wanted <= len(times) else 1
    return _commonest(parts(), repeated, times, least, wanted, distinct), distinct, present


def _runs(hashes: Ints) -> tuple[int, Ints, Ints]:
    """How many of the sorted hashes are distinct, and the counts of those that may be among the most repeated."""
    distinct, repeated, times = 0, [], []
    for part in np.split(hashes, hashes.searchsorted(hashes[_RUN_ROWS::_RUN_ROWS])):
        starts = np.flatnonzero(np.append(len(part) > 0, part[1:] != part[:-1]))
        lengths = np.diff(starts, append=len(part))
        kept = lengths >= max(2, np.sort(lengths)[-MOST_SPELLINGS] if len(lengths) > MOST_SPELLINGS else 0)
        distinct += len(starts)
        repeated.append(part[starts[kept]])
        times.append(lengths[kept])
    return distinct, np.concatenate(repeated), np.concatenate(times)


def _commonest(
    parts: Iterable[pl.Series], repeated: Ints, times: Ints, least: int, wanted: int, distinct: int
) -> dict[str, int]:
    """The values that stand more than `least` times, and the first in order of those that stand just so often."""
    often = dict(zip(repeated[times > least].tolist(), times[times > least].tolist(), strict=True))
    tied = pl.Series(repeated[times == least]).implode()
    counts: dict[str, int] = {}
    for part in parts:
        part = part.drop_nulls()
        if often:
            found = part.filter(part.hash().is_in(pl.Series(list(often), dtype=pl.UInt64).implode())).unique()
            counts |= {value: often.pop(key) for value, key in zip(found, found.hash(), strict=True)}
        lowest = part.filter(part.hash().is_in(tied)) if least > 1 else part
        if len(counts) >= 2 * wanted:
            lowest = lowest.filter(lowest < max(counts))
        counts = dict.fromkeys(lowest.unique().bottom_k(2 * wanted).to_list(), least) | counts
        counts = {value: counts[value] for value in _by_count(counts)[: 2 * wanted]}
        if len(counts) == distinct:
            break
    return counts


def _words(parts: Iterable[pl.Series], present: int) -> float:
    """In a value, on average. An id such as a-1-b has no spaces, and is one."""
    step, above, some = present // 2000 + 1, 0, []
    for part in parts:
        known = part.drop_nulls()
        some += known.gather_every(step, -above % step).to_list() if len(known) > -above % step else []
        above += len(known)
    return round(float(pl.Series(some).str.count_matches(rf"[{UNSPACED}]|[^\s{UNSPACED}]+").to_numpy().mean()), 2)
