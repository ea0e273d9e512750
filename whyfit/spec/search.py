"""From a spec's `search` to one patch for each candidate."""

import math
from functools import reduce
from itertools import product

from whyfit.errors import SpecError, quoted
from whyfit.families.registry import PARAMS
from whyfit.record import Json
from whyfit.spec import patch
from whyfit.spec.fields import Recipe
from whyfit.spec.parsing import pointer

MOST_CANDIDATES = 2000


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
        if not isinstance(values, list) or not values:
            raise SpecError(f'Give "{path}" a list of the values to try, such as [1, 5, 10].', pointer("search", path))
    _check_count(math.prod(map(len, search.values())))
    # The family comes first, since changing it starts the model afresh.
    paths = sorted(search, key=lambda path: path not in ("model", "model.family"))
    axes = [[patch.nested(path, value) for value in search[path]] for path in paths]
    if "model.family" in search:
        axes[paths.index("model.family")] = [_as_family(name, model) for name in search["model.family"]]
    return [reduce(patch.compose, combination, {}) for combination in product(*axes)]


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
