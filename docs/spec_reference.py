"""Writes spec_reference.md from the spec's own classes: python docs/spec_reference.py"""

import json
from pathlib import Path

from whyfit.spec.fields import Spec

SCHEMA = Spec.model_json_schema()
WORDS = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "`true` or `false`",
    "object": "an object",
}
BOUNDS = {"minimum": "≥", "exclusiveMinimum": ">", "maximum": "≤", "exclusiveMaximum": "<"}
OPENING = """# Spec reference

Every field, with its values and its default. `python docs/spec_reference.py` writes this page from the code.
[The spec](spec.md), [preprocessing](preprocessing.md) and [networks](networks.md) explain them.
"""


def definition(reference):
    return SCHEMA["$defs"][reference.rpartition("/")[2]]


def values(field):
    if "$ref" in field:
        return f"an object with {', '.join(f'`{name}`' for name in definition(field['$ref'])['properties'])}"
    if "discriminator" in field:
        return f"an object, by its `{field['discriminator']['propertyName']}`"
    if "anyOf" in field:
        return "; or ".join(values(each) for each in field["anyOf"] if each.get("type") != "null")
    if choices := field.get("enum") or ("const" in field and [field["const"]]):
        return ", ".join(f"`{each}`" for each in choices)
    if field["type"] == "array":
        return f"a list, each {values(field['items'])}"
    limits = " and ".join(f"{sign} {field[name]:,.10g}" for name, sign in BOUNDS.items() if name in field)
    return f"{WORDS[field['type']]} {limits}".strip()


def parts(path, model, kind=None):
    fields = {name: field for name, field in model["properties"].items() if name != kind}
    lines, inner = [], []
    for name, field in fields.items():
        default, inside = field.get("default"), f"{path}.{name}".lstrip(".")
        told = "" if default is None or isinstance(default, dict) else f"`{json.dumps(default)}`"
        has_own_table = "$ref" in field or "discriminator" in field
        lines.append(
            f"| `{name}` | {'below' if has_own_table else values(field)} | {told} | {field.get('description', '')} |"
        )
        if "$ref" in field:
            inner += [f"## `{inside}`\n", *parts(inside, definition(field["$ref"]))]
        elif choice := field.get("discriminator"):
            by = choice["propertyName"]
            inner.append(f"## `{inside}`\n\nIts `{by}` says which of these it is, and is `{default[by]}` by default.\n")
            for value, reference in choice["mapping"].items():
                inner += [f"### `{value}`\n", *parts(inside, definition(reference), by)]
    table = "\n".join(["| Field | Values | Default | What |", "|---|---|---|---|", *lines, ""])
    return [table if lines else "It has no other fields.\n", *inner]


def page():
    return "\n".join([OPENING, *parts("", SCHEMA)])


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), encoding="utf-8")
