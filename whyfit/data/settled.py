"""The columns whose type is known before their values are seen."""

from collections import Counter
from collections.abc import Collection, Sequence

from whyfit.data.options import ReadOptions
from whyfit.data.table import Column
from whyfit.errors import DataError, suggest


def stated_columns(names: Sequence[str], options: ReadOptions) -> dict[int, Column]:
    """By their place among the names."""
    stated = options.stated_types()
    if unknown := sorted(stated.keys() - set(names)):
        raise DataError(f'`types` names "{unknown[0]}", which is not a column. {suggest(unknown[0], names)}')
    return {at: Column(name, stated[name]) for at, name in enumerate(names) if name in stated}


def trained_columns(names: Collection[str], like: Sequence[Column]) -> dict[int, Column]:
    """By their place among the names, in training's order. Letter case counts only where it tells columns apart."""
    places = {name: at for at, name in enumerate(names)}
    found = {places[column.name]: column for column in like if column.name in places}
    if len(found) in (len(places), len(like)):
        return found
    spare = [name for name, at in places.items() if at not in found and name.lower() != name.upper()]
    if not spare:
        return found
    counts = Counter(map(str.casefold, spare))
    folded = {name.casefold(): places[name] for name in spare if counts[name.casefold()] == 1}
    alike = [column.name for column in like if column.name not in places and column.name.casefold() in folded]
    counts = Counter(map(str.casefold, alike))
    places |= {name: folded[name.casefold()] for name in alike if counts[name.casefold()] == 1}
    return {places[column.name]: column for column in like if column.name in places}
