"""Merge patches (RFC 7396) on specs."""

from collections.abc import Iterator
from typing import Any

from whyfit.record import Json
from whyfit.spec.fields import KINDS


def apply(spec: Json, patch: Json) -> Json:
    """A patch that changes an object's kind replaces that object, and what a patch sets is no longer searched."""
    replaced = _replaced(spec, patch)
    kept = {name: value for name, value in spec.items() if name not in replaced}
    if kept.get("search"):
        settled = [*((name,) for name in replaced), *_paths(patch)]
        kept["search"] = _without(kept["search"], settled)
        if not kept["search"]:
            del kept["search"]
    return _merge(kept, patch)


def compose(first: Json, second: Json) -> Json:
    """One patch that makes the changes of both."""
    replaced = _replaced(first, second)
    return _merge({name: value for name, value in first.items() if name not in replaced}, second, keep_nulls=True)


def between(old: Json, new: Json) -> Json:
    """The patch that makes one spec of another."""
    return _difference({name: value for name, value in old.items() if name not in _replaced(old, new)}, new)


def _difference(old: Any, new: Any) -> Any:
    if not isinstance(old, dict) or not isinstance(new, dict):
        return new
    return {name: _difference(old.get(name), new.get(name)) for name in old | new if old.get(name) != new.get(name)}


def nested(path: str, value: object) -> Json:
    """The patch that sets a dotted path."""
    name, _, rest = path.partition(".")
    return {name: nested(rest, value) if rest else value}


def _merge(target: Any, patch: Any, keep_nulls: bool = False) -> Any:
    if not isinstance(patch, dict):
        return patch
    merged = dict(target) if isinstance(target, dict) else {}
    for name, value in patch.items():
        if value is None and not keep_nulls:
            merged.pop(name, None)
        else:
            merged[name] = _merge(merged.get(name), value, keep_nulls)
    return merged


def _replaced(spec: Json, patch: Json) -> list[str]:
    return [
        name
        for name, (field, default) in KINDS.items()
        if isinstance(patch.get(name), dict)
        and field in patch[name]
        and isinstance(old := spec.get(name, {}), dict)
        and (patch[name][field] or default) != old.get(field, default)
    ]


def _paths(patch: Json) -> Iterator[tuple[str, ...]]:
    for name, value in patch.items():
        if isinstance(value, dict):
            yield from ((name, *path) for path in _paths(value))
        else:
            yield (name,)


def _without(search: Json | list[Json], settled: list[tuple[str, ...]]) -> Json | list[Json]:
    def is_open(path: tuple[str, ...]) -> bool:
        return not any(path[: len(done)] == done[: len(path)] for done in settled)

    if isinstance(search, dict):
        return {path: values for path, values in search.items() if is_open(tuple(path.split(".")))}
    candidates: list[Json] = []
    for candidate in search:
        pruned: Json = {}
        for name, value in candidate.items():
            # The parameters of another family mean nothing once the family is settled.
            whole = not isinstance(value, dict) or ("family" in value and not is_open((name, "family")))
            if whole and is_open((name,)):
                pruned[name] = value
            elif not whole and (rest := {key: each for key, each in value.items() if is_open((name, key))}):
                pruned[name] = rest
        if pruned not in candidates:
            candidates.append(pruned)
    return candidates if any(candidates) else []
