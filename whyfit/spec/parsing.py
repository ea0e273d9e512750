"""From JSON to a typed spec, with errors that say where and how to fix it."""

import json
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from whyfit.errors import Fault, SpecError, suggest
from whyfit.families.registry import PARAMS
from whyfit.spec.fields import KINDS, Validation

R = TypeVar("R", bound=BaseModel)

MOST_FAULTS = 20

_BY_KIND: dict[str, dict[str, Any]] = {
    "model": PARAMS,
    "validation": {scheme.model_fields["scheme"].default: scheme for scheme in get_args(Validation)},
}


def parse(kind: type[R], document: object) -> R:
    try:
        return kind.model_validate(document)
    except ValidationError as error:
        by_pointer: dict[str, list[str]] = {}
        for details in error.errors()[:MOST_FAULTS]:
            fault = _fault(kind, details)
            by_pointer.setdefault(fault.pointer, []).append(fault.detail)
        first, *others = (Fault(" Or: ".join(details), pointer) for pointer, details in by_pointer.items())
        raise SpecError(first.detail, first.pointer, *others) from None


def pointer(*path: object) -> str:
    return "".join("/" + str(step).replace("~", "~0").replace("/", "~1") for step in path)


def _fault(root: type[BaseModel], error: ErrorDetails) -> Fault:
    owner, path = _locate(root, error["loc"])
    dotted, value = ".".join(map(str, path)), _shown(error["input"])
    if error["type"] == "union_tag_invalid":
        field = KINDS[dotted][0]
        name = str(error["input"][field])
        return Fault(f'No {field} "{name[:80]}". {suggest(name, _BY_KIND[dotted])}', pointer(*path, field))
    if error["type"] == "extra_forbidden":
        name, tag = str(path[-1]), KINDS.get(str(path[0]), ("",))[0]
        known = [field for field in owner.model_fields if field != tag]
        if len(path) == 2 and tag:
            place = f'The {tag} "{owner.model_fields[tag].default}" has no parameter "{name}".'
            advice = suggest(name, known, most=30) if known else f"It takes none: set {path[0]}.{tag} to one that does."
            return Fault(f"{place} {advice}", pointer(*path))
        return Fault(f'No field "{dotted}". {suggest(name, known, most=30)}', pointer(*path))
    if error["type"] == "missing":
        return Fault(f'"{dotted}" is required.', pointer(*path))
    if error["type"] in ("model_type", "model_attributes_type", "dict_type"):
        return Fault(f"{dotted or 'The spec'} must be a JSON object, not {value}.", pointer(*path))
    if error["type"] == "string_pattern_mismatch":
        return Fault(f"{dotted} must not hold control characters.", pointer(*path))
    described = owner.model_fields.get(str(path[-1]))
    hint = f" {described.description}" if described and described.description else ""
    hint = "" if hint.startswith(" Left out") else hint
    return Fault(f"{dotted} {error['msg'].removeprefix('Input ')}, not {value}.{hint}", pointer(*path))


def _locate(root: type[BaseModel], location: tuple[int | str, ...]) -> tuple[type[BaseModel], list[int | str]]:
    """The object that holds the faulty field, and the field's path without the steps that name a union's branch."""
    if len(location) < 2:
        return root, list(location)
    name, *rest = location
    if name in _BY_KIND:
        return _BY_KIND[str(name)][str(rest[0])], [name, *rest[1:2]]
    inner = root.model_fields[str(name)].annotation
    if isinstance(inner, type) and issubclass(inner, BaseModel):
        return _locate_within(inner, name, rest)
    return root, [name, *(step for step in rest if isinstance(step, int))]


def _locate_within(
    owner: type[BaseModel], name: int | str, rest: list[int | str]
) -> tuple[type[BaseModel], list[int | str]]:
    field = owner.model_fields.get(str(rest[0]))
    for kind in get_args(field.annotation) if field and rest[1:] else ():
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind, [name, *rest[:2]]
    return owner, [name, rest[0]]


def _shown(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= 60 else f"{text[:57]}..."
