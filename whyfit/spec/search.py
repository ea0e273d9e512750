"""From a spec's `search` to one patch for each candidate."""

import math
from functools import reduce
from itertools import product

from pydantic import ValidationError

from whyfit.errors import SpecError, quoted
from whyfit.families.registry import PARAMS
from whyfit.record import Choice, Json
from whyfit.spec import patch
from whyfit.spec.fields import Recipe
from whyfit.spec.parsing import pointer

MOST_CANDIDATES = 2000


class Range(Choice):
    low: int | float
    high: int | float
    log: bool = False


def patches(search: Json | list[Json] | None, model: Json) -> list[Json]:
    if not search:
        return [{}]
    if isinstance(search, list):
        _check_count(len(search))
        for at, candidate in enumerate(search):
            for name in candidate:
                _check_searchable(name, pointer("search", at, name))
        return search
    for path, values in search.items():
        _check_searchable(path.partition(".")[0], pointer("search", path))
        if path.count(".") > 1:
            raise SpecError(f'No field "{path[:80]}". A path looks like "model.alpha".', pointer("search", path))
        if not (values and isinstance(values, list | dict)):
            detail = (
                f'Give "{path}" a list such as [1, 5, 10], or a range such as {{"low": 1, "high": 10, "log": true}}.'
            )
            raise SpecError(detail, pointer("search", path))
    if has_ranges(search):  # to check it: each list's values and each range's ends, with the others at their first
        ends = {path: values if isinstance(values, list) else _ends(path, values) for path, values in search.items()}
        _check_count(sum(map(len, ends.values())))
        first = {path: values[0] for path, values in ends.items()}
        return [patch_of(first | {path: value}, model) for path, values in ends.items() for value in values]
    _check_count(math.prod(map(len, search.values())))
    return [patch_of(dict(zip(search, values, strict=True)), model) for values in product(*search.values())]


def has_ranges(search: Json | list[Json] | None) -> bool:
    return isinstance(search, dict) and any(isinstance(values, dict) for values in search.values())


def patch_of(point: Json, model: Json) -> Json:
    """Of a value for each path. The family comes first, since changing it starts the model afresh."""
    paths = sorted(point, key=lambda path: path not in ("model", "model.family"))
    changes = (_as_family(point[p], model) if p == "model.family" else patch.nested(p, point[p]) for p in paths)
    return reduce(patch.compose, changes, {})


def _ends(path: str, values: Json) -> list[float]:
    try:
        span = Range.model_validate(values)
    except ValidationError:
        detail = f'A range has the numbers "low" and "high", and may have "log": true. "{path}" has {quoted(values)}.'
        raise SpecError(detail, pointer("search", path)) from None
    if not (0 if span.log else -math.inf) < span.low < span.high:
        above = ", and with log both must be above 0" if span.log else ""
        raise SpecError(f'In "{path}", low must be below high{above}.', pointer("search", path))
    return [span.low, span.high]


def locate(search: Json | list[Json], at: int, inside: str) -> str:
    """The pointer to the part of a search that put a fault at `inside` in one of its candidates."""
    if isinstance(search, list):
        return pointer("search", at) + inside
    path = ".".join(inside.split("/")[1:3])
    return next((pointer("search", key) for key in (path, path.partition(".")[0]) if key in search), inside)


def _as_family(name: object, model: Json) -> Json:
    """In a grid, each family gets those of the spec's parameters that it has, so that they compete on equal terms."""
    known = PARAMS[name].model_fields if isinstance(name, str) and name in PARAMS else ()
    return {"model": {field: value for field, value in model.items() if field in known} | {"family": name}}


def _check_searchable(name: str, where: str) -> None:
    if name not in Recipe.model_fields:
        detail = f'"{name}" cannot be searched.'
        raise SpecError(f"{detail} Search within {quoted(Recipe.model_fields)}, as in 'model.alpha'.", where)


def _check_count(count: int) -> None:
    if count > MOST_CANDIDATES:
        shown = f"{count:,}" if count < 10**12 else "over a trillion"
        raise SpecError(f"The search has {shown} candidates; the limit is {MOST_CANDIDATES:,}. Try fewer.", "/search")
